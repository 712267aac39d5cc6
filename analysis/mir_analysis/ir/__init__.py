"""Functions and their registers, put together from syntax and a target."""

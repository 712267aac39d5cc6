"""Makes one function into a file of its own, as the start of a regression test."""

"""The checks behind the diagnostics, one file for each family."""

"""Stepping through one run of a function, forwards and backwards. Its modules load NumPy."""

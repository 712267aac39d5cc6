"""Runs a machine function, lane by lane. Importing any module here but `launch` loads NumPy."""

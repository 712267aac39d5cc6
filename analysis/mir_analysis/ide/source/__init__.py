"""Registers in the terms of the program that was compiled: its variables and its lines."""

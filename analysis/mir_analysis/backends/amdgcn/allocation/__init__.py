"""Budgets, occupancy, frames and spill code."""

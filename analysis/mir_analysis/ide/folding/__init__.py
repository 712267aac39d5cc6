"""Peephole folds as hints and actions."""

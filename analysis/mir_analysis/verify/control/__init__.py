"""Blocks and the ways between them, and the liveness of physical registers."""

from mir_analysis.verify.rules import Rules

RULES = Rules()

"""Generic instructions' type rules, the copy-like pseudo-instructions, and memory operands."""

from mir_analysis.verify.rules import Rules

RULES = Rules()

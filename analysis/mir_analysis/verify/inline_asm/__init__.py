"""The operand groups of inline assembly."""

from mir_analysis.verify.rules import Rules

RULES = Rules()

"""The YAML fields, and what the parser checks beyond names and register operands."""

from mir_analysis.verify.rules import Rules

RULES = Rules()

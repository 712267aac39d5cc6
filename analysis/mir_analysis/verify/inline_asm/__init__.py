"""The operand groups of inline assembly."""

from mir_analysis.verify.inline_asm.comments import check_comments
from mir_analysis.verify.inline_asm.groups import check_groups, check_symbolic_flags
from mir_analysis.verify.rules import Rules, Stage

RULES = Rules(
    parser=Stage(instruction=[check_symbolic_flags]),
    verifier=Stage(instruction=[check_groups, check_comments]),
)

"""Generic instructions' type rules, the copy-like pseudo-instructions, and memory operands."""

from mir_analysis.verify.generic.copies import check_copies
from mir_analysis.verify.generic.marks import check_marks
from mir_analysis.verify.generic.memory import check_bundle_effects, check_effects
from mir_analysis.verify.generic.numbers import check_unique_numbers
from mir_analysis.verify.generic.order import check_generic
from mir_analysis.verify.generic.statepoints import check_statepoint
from mir_analysis.verify.generic.targetless import check_without_target
from mir_analysis.verify.generic.unspillable import check_unspillable
from mir_analysis.verify.rules import Rules, Stage

RULES = Rules(
    verifier=Stage(
        instruction=[check_marks, check_effects, check_generic, check_copies, check_statepoint],
        function=[
            check_without_target,
            check_bundle_effects,
            check_unspillable,
            check_unique_numbers,
        ],
    )
)

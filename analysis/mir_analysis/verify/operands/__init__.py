"""Each operand against its opcode's description, and each register against its declaration."""

from mir_analysis.verify.operands import classes, declarations, flags, implicit, shape, ties
from mir_analysis.verify.operands.properties import check_properties
from mir_analysis.verify.rules import Rules, Stage

RULES = Rules(
    parser=Stage(
        instruction=[
            flags.check_spelling,
            declarations.check_annotations,
            implicit.check_implicit_operands,
            ties.check_tied_defs,
        ],
        function=[check_properties, declarations.check_conflicts_without_target],
        header=[declarations.check_declared_classes],
    ),
    verifier=Stage(
        instruction=[
            shape.check_count,
            shape.check_kinds,
            ties.check_ties,
            flags.check_flags,
            classes.check_registers,
        ]
    ),
)

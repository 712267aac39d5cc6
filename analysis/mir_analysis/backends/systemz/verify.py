"""SystemZ: which parts of an address are registers."""

from collections.abc import Iterator

from mir_analysis.problems import Problem
from mir_analysis.syntax.nodes import Kind
from mir_analysis.verify.checked import CheckedInstr
from mir_analysis.verify.operands.shape import OPERAND_KIND
from mir_analysis.verify.rules import Rules, Stage


def _check_address(mi: CheckedInstr) -> Iterator[Problem]:
    """Only the first wrong operand is reported: one misplaced operand shifts the others."""
    for operand in mi.operands:
        expected = operand.expected
        if expected is None or expected.type_name != "MEMORY":
            continue
        if expected.register_class:
            is_met = operand.kind in (Kind.REGISTER, Kind.FRAME_INDEX)
            need = "a register or a stack object"
        else:
            is_met, need = operand.is_immediate, "an immediate"
        if not is_met:
            message = f"{operand.label} of `{mi.opcode.name}`, in its address, must be {need}"
            yield OPERAND_KIND.at(operand.span, message)
            return


RULES = Rules(verifier=Stage(instruction=[_check_address]))

"""MIPS: the bit fields of inserts and extracts, and jumps that lack a hazard barrier."""

from collections.abc import Iterator
from typing import NamedTuple

from mir_analysis.problems import Code, Problem
from mir_analysis.verify.checked import CheckedInstr
from mir_analysis.verify.intervals import between, check_range
from mir_analysis.verify.operands.shape import OPERAND_KIND
from mir_analysis.verify.rules import Rules, Stage

UNGUARDED_JUMP = Code(
    "unguarded-jump",
    "With MIPS's `use-indirect-jump-hazard`, an indirect jump has no hazard barrier.",
    "bb.0:\n  JR undef $ra\n",
    flags="-mtriple=mips -mcpu=mips32r2 -mattr=+use-indirect-jump-hazard",
)


class _BitField(NamedTuple):
    """Each is the least and the greatest value. `end` is the position plus the size."""

    position: tuple[int, int]
    size: tuple[int, int]
    end: tuple[int, int]


_FIELDS = {
    **dict.fromkeys(
        ("EXT", "EXT_MM", "INS", "INS_MM", "DINS"), _BitField((0, 31), (1, 32), (1, 32))
    ),
    **dict.fromkeys(("DEXTU", "DINSU"), _BitField((32, 63), (1, 32), (33, 64))),
    "DEXT": _BitField((0, 31), (1, 32), (1, 63)),
    "DEXTM": _BitField((0, 31), (33, 64), (33, 64)),
    "DINSM": _BitField((0, 31), (2, 64), (33, 64)),
}
_JUMPS = frozenset(
    ["TAILCALLREG", "PseudoIndirectBranch", "JR", "JR64", "JALR", "JALR64", "JALRPseudo"]
)


def _check_field(mi: CheckedInstr) -> Iterator[Problem]:
    field = _FIELDS.get(mi.opcode.name)
    if field is None:
        return
    position, size = mi.operands[2:4]
    if other := next((operand for operand in (position, size) if not operand.is_immediate), None):
        message = f"the position and size of `{mi.opcode.name}` must be immediates"
        yield OPERAND_KIND.at(other.span, message)
    elif (start := position.value or 0) not in (positions := between(*field.position)):
        yield from check_range(mi, position, positions, "the position")
    else:
        least = max(field.size[0], field.end[0] - start)
        most = min(field.size[1], field.end[1] - start)
        yield from check_range(mi, size, between(least, most), f"at position {start}, the size")


def _check_jump(mi: CheckedInstr) -> Iterator[Problem]:
    if mi.opcode.name in _JUMPS and mi.target.has_feature("use-indirect-jump-hazard"):
        message = f"`use-indirect-jump-hazard` needs the form of `{mi.opcode.name}` with a barrier"
        yield UNGUARDED_JUMP.at(mi.span, message)


RULES = Rules(verifier=Stage(instruction=[_check_field, _check_jump]))

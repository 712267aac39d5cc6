"""ARM: Thumb's offsets and register lists, and opcodes that may not appear."""

import re
from collections.abc import Iterator

from mir_analysis.problems import Code, Problem
from mir_analysis.verify.checked import CheckedInstr
from mir_analysis.verify.intervals import between, check_range, one_of, unsigned
from mir_analysis.verify.operands.classes import WRONG_CLASS
from mir_analysis.verify.rules import Rules, Stage

SELECTION_ONLY = Code(
    "selection-only-opcode",
    "An ARM opcode that sets flags exists only during instruction selection.",
    "bb.0:\n  $r0 = ADDSri undef $r0, 1, 14, $noreg, implicit-def $cpsr\n",
    flags="-mtriple=armv7",
)

_SETS_FLAGS = re.compile(
    r"(t2)?(ADD|SUB|RSB)S(ri|rr|rs[ir]?)|t(ADD|SUB)S(i3|i8|rr)|t(ADC|SBC|RSB)S|tLSLSri"
)
# ARMII::AddrModeMask, and the offsets of the Thumb-2 and MVE modes that LLVM checks.
_ADDRESS_MODE = 31
_OFFSETS = {
    11: unsigned(12),
    12: between(-255, 255),
    13: unsigned(8),
    14: between(-255, -1),
    17: between(-1020, 1020, 4),
    21: between(-508, 508, 4),
    22: between(-254, 254, 2),
    23: between(-127, 127),
}
_LOW_REGISTERS = frozenset(f"$r{number}" for number in range(8))
#: The registers that a push or a pop may list besides the low ones.
_LISTS = {"tPUSH": ["$lr"], "tPOP": [], "tPOP_RET": ["$pc"]}


def _check_opcode(mi: CheckedInstr) -> Iterator[Problem]:
    name = mi.opcode.name
    if _SETS_FLAGS.fullmatch(name):
        message = f"`{name}` does not outlive selection; use the plain opcode, and define `$cpsr`"
        yield SELECTION_ONLY.at(mi.span, message)


def _check_move(mi: CheckedInstr) -> Iterator[Problem]:
    if mi.opcode.name != "tMOVr" or mi.is_guess or mi.target.has_feature("v6"):
        return
    if all(operand.name in _LOW_REGISTERS or operand.is_virtual for operand in mi.operands[:2]):
        message = "before ARMv6, one register of `tMOVr` must be `$r8` or above"
        yield WRONG_CLASS.at(mi.operands[1].span, message)


def _check_list(mi: CheckedInstr) -> Iterator[Problem]:
    extra = _LISTS.get(mi.opcode.name)
    if extra is None:
        return
    for operand in mi.explicit[2:]:
        if operand.is_register and operand.name not in {*_LOW_REGISTERS, *extra}:
            allowed = " and ".join(["`$r0` to `$r7`", *(f"`{name}`" for name in extra)])
            yield WRONG_CLASS.at(operand.span, f"`{mi.opcode.name}` takes only {allowed}")


def _check_lanes(mi: CheckedInstr) -> Iterator[Problem]:
    if mi.opcode.name == "MVE_VMOV_q_rr":
        upper, lower = mi.operands[4:6]
        yield from check_range(mi, upper, one_of(2, 3), "the upper lane")
        if upper.value in (2, 3):
            yield from check_range(mi, lower, one_of(upper.value - 2), "the lower lane")


def _check_offset(mi: CheckedInstr) -> Iterator[Problem]:
    if values := _OFFSETS.get(mi.opcode.ts_flags & _ADDRESS_MODE):
        offset = next((operand for operand in mi.operands if operand.is_immediate), None)
        if offset:
            yield from check_range(mi, offset, values, "the offset", bits=32)


RULES = Rules(
    verifier=Stage(
        instruction=[_check_opcode, _check_move, _check_list, _check_lanes, _check_offset]
    )
)

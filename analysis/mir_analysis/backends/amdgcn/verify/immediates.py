"""Operands that are not registers, each on its own."""

import re
import struct
from collections.abc import Iterator

from mir_analysis.backends.amdgcn.constants import is_inline_constant, takes_only_inline_constants
from mir_analysis.backends.amdgcn.encoding import SOPK
from mir_analysis.backends.amdgcn.verify.reading import knows_cpu, number
from mir_analysis.problems import Code, Fix, Problem, change_to
from mir_analysis.syntax.nodes import Kind, wrapped
from mir_analysis.target.records import OperandInfo
from mir_analysis.verify.checked import CheckedInstr, CheckedOperand
from mir_analysis.verify.operands.shape import OPERAND_KIND

IMMEDIATE_RANGE = Code(
    "immediate-range",
    "An operand cannot encode this immediate.",
    "bb.0:\n  $sgpr0 = S_MOVK_I32 70000\n",
)

INLINE_CONSTANTS = "an inline constant (-16 to 64, or the bits of a float such as 1.0)"

_PLAIN_TYPES = frozenset({"IMMEDIATE", "KIMM32", "KIMM64", "INLINE_C_AV64_PSEUDO"})
_UNSIGNED_SOPK = re.compile(r"S_CMPK_.._U32|S_GETREG_B32(_const)?")


def check_kinds(mi: CheckedInstr) -> Iterator[Problem]:
    if mi.target.is_shared(mi.opcode):
        return
    for operand in mi.operands:
        if operand.expected and (problem := _check_kind(mi, operand, operand.expected)):
            yield problem
            return


def _check_kind(mi: CheckedInstr, operand: CheckedOperand, expected: OperandInfo) -> Problem | None:
    if operand.kind is Kind.FLOAT:
        need = "cannot be a float; write its bits as an integer"
        message = f"{operand.label} of `{mi.opcode.name}` {need}"
        return OPERAND_KIND.at(operand.span, message, fixes=_writing_bits(operand))
    if expected.type_name in _PLAIN_TYPES:
        if operand.is_immediate or operand.kind is Kind.FRAME_INDEX:
            return None
        code, need = OPERAND_KIND, "must be a plain number"
    elif expected.type_name == "INLINE_SPLIT_BARRIER_INT32":
        if _is_inline(mi, operand, expected):
            return None
        code, need = IMMEDIATE_RANGE, f"must be {INLINE_CONSTANTS}"
    elif takes_only_inline_constants(expected):
        if operand.is_register or _is_inline(mi, operand, expected):
            return None
        code, need = IMMEDIATE_RANGE, f"must be a register or {INLINE_CONSTANTS}"
    else:
        return None
    return code.at(operand.span, f"{operand.label} of `{mi.opcode.name}` {need}")


def _writing_bits(operand: CheckedOperand) -> list[Fix]:
    type_name, _, digits = operand.node.text.partition(" ")
    try:
        packed = struct.pack(
            {"half": ">e", "float": ">f", "double": ">d"}[type_name], float(digits)
        )
    except (KeyError, ValueError, OverflowError):
        return []
    return [change_to(operand.span, str(int.from_bytes(packed, signed=True)))]


def _is_inline(mi: CheckedInstr, operand: CheckedOperand, expected: OperandInfo) -> bool:
    if not operand.is_immediate:
        return False
    return not knows_cpu(mi) or is_inline_constant(mi.target, expected, number(operand))


def check_scalar_immediate(mi: CheckedInstr) -> Iterator[Problem]:
    opcode = mi.opcode
    if not opcode.ts_flags & SOPK or not (operand := mi.named("simm16")):
        return
    subject = f"`simm16` of `{opcode.name}`"
    if opcode.is_branch:
        if operand.kind is not Kind.BLOCK:
            yield OPERAND_KIND.at(operand.span, f"{subject} must be a block")
        return
    low = 0 if _UNSIGNED_SOPK.fullmatch(opcode.name) else -(1 << 15)
    value = number(operand)
    if not low <= value < low + (1 << 16):
        same_bits = wrapped(value, 16) if low else value % (1 << 16)
        fix = change_to(operand.span, str(same_bits))
        yield IMMEDIATE_RANGE.at(
            operand.span,
            f"{subject} must be from {low} to {low + 0xFFFF}",
            fixes=[fix] if -(1 << 15) <= value < 1 << 16 else [],
        )

"""The pseudo-instructions that move registers and their parts."""

import re
from collections.abc import Callable, Iterator

from mir_analysis.problems import Code, Edit, Fix, Problem
from mir_analysis.syntax.nodes import Kind, parse_number
from mir_analysis.target.backend import backend_of
from mir_analysis.target.records import Register
from mir_analysis.verify.checked import CheckedInstr, CheckedOperand
from mir_analysis.verify.generic.values import (
    TYPE_SIZE,
    TypedValue,
    differing,
    knows_sizes,
    mistyped,
    value_of,
)

WRONG_PARTS = Code(
    "register-parts",
    "A `REG_SEQUENCE`, `INSERT_SUBREG` or `COPY_LANEMASK` does not describe parts of a register.",
    "bb.0:\n  %0:sreg_32 = IMPLICIT_DEF\n  %1:sreg_64 = REG_SEQUENCE %0, %subreg.sub0, %0\n",
)


def check_copies(mi: CheckedInstr) -> Iterator[Problem]:
    rule = _RULES.get(mi.opcode.name)
    if rule and (problem := rule(mi)):
        yield problem


def _copy(mi: CheckedInstr) -> Problem | None:
    result, source = mi.operands[:2]
    written, read = value_of(mi, result), value_of(mi, source)
    if written and read:
        return differing(mi, "must keep the type", [read, written])
    if result.subreg or source.subreg or not knows_sizes(mi):
        return None
    if written:
        return _copied_size(mi, written, source)
    return _copied_size(mi, read, result) if read else None


def _copied_size(mi: CheckedInstr, value: TypedValue, other: CheckedOperand) -> Problem | None:
    if other.register:
        bits, fits = other.register.size_bits, _may_hold(mi, other.register, value)
    else:
        bits = other.register_class.size_bits if other.register_class else 0
        fits = value.size == (bits, False)
    if fits or not bits or not value.bits:
        return None
    message = f"`COPY` must keep the size, but {value} and {other.shown} has {bits} bits"
    return mistyped(TYPE_SIZE, mi, value.operand, message, [(value, bits)])


def _may_hold(mi: CheckedInstr, register: Register, value: TypedValue) -> bool:
    """llc takes a type of the register's size, or one that is legal in any of its classes."""
    backend, type_ = backend_of(mi.target), value.type
    if type_.is_scalable or not re.fullmatch(backend.typed_registers, register.name):
        return True
    if any(each.size_bits == value.bits for each in register.classes):
        return True
    return type_.is_scalar and backend.holds_narrow_scalar(register, value.bits)


def _copy_lanes(mi: CheckedInstr) -> Problem | None:
    result, source, mask = mi.operands[:3]
    if part := next((operand for operand in (result, source) if operand.subreg), None):
        message = "`COPY_LANEMASK` takes whole registers; its mask picks the lanes"
        return WRONG_PARTS.at(part.token_span("SUBREG"), message)
    if mask.kind is not Kind.LANE_MASK:
        return None
    lanes = parse_number(mask.node.word("INTEGER", "HEX"))
    own = source.register.minimal_class if source.register else source.register_class
    if not lanes:
        return WRONG_PARTS.at(mask.span, "the mask must have at least one lane")
    if own is None or lanes < own.lane_mask:
        return None
    if lanes > own.lane_mask:
        return WRONG_PARTS.at(mask.span, f"{source.shown} has only the lanes 0x{own.lane_mask:X}")
    edits = Edit(mi.span, "COPY"), Edit(mi.columns(source.span.end, mask.span.end), "")
    message = f"the mask has every lane of {source.shown}, which calls for `COPY`"
    return WRONG_PARTS.at(mask.span, message, fixes=[Fix("Change to `COPY`", edits)])


def _insert_subreg(mi: CheckedInstr) -> Problem | None:
    part, place = mi.operands[2:4]
    is_index = place.is_immediate and 0 < (place.value or 0) <= _index_count(mi)
    index = mi.target.subreg_index_by_id(place.value or 0) if is_index else None
    bits = _size_bits(mi, part)
    if index is None or index.size is None or bits <= index.size or not knows_sizes(mi):
        return None
    message = f"`{index.name}` holds {index.size} bits, but {part.shown} has {bits}"
    return WRONG_PARTS.at(part.span, message, subjects=[part.name] if part.is_virtual else [])


def _size_bits(mi: CheckedInstr, operand: CheckedOperand) -> int:
    """0 if it is not known."""
    if operand.subreg:
        return operand.subreg.size or 0
    if value := value_of(mi, operand):
        return value.bits
    measured = operand.register or operand.register_class
    return measured.size_bits if measured else 0


def _index_count(mi: CheckedInstr) -> int:
    return len(mi.target.fact("index_ranges"))


def _reg_sequence(mi: CheckedInstr) -> Problem | None:
    result, *inputs = mi.operands
    if result.register or result.subreg:
        message = "the result of `REG_SEQUENCE` must be a whole virtual register"
        return WRONG_PARTS.at(result.span, message)
    pairs = "`REG_SEQUENCE` takes pairs of a register and a subregister index"
    for register, index in zip(inputs[::2], inputs[1::2], strict=False):
        if not register.is_register:
            return WRONG_PARTS.at(register.span, f"{pairs}, so this must be a register")
        if not index.is_immediate:
            return WRONG_PARTS.at(index.span, f"{pairs}, so this must be a `%subreg.` index")
        if not index.value or index.value > _index_count(mi):
            return WRONG_PARTS.at(index.span, f"no subregister index has the number {index.value}")
    if len(inputs) % 2:
        return WRONG_PARTS.at(inputs[-1].span, f"{pairs}, and this operand has no partner")
    return None


_RULES: dict[str, Callable[[CheckedInstr], Problem | None]] = {
    "COPY": _copy,
    "COPY_LANEMASK": _copy_lanes,
    "INSERT_SUBREG": _insert_subreg,
    "REG_SEQUENCE": _reg_sequence,
}

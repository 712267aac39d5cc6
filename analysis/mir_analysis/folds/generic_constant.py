"""Works out a generic integer instruction whose inputs are all constants."""

import operator
from collections.abc import Callable

from mir_analysis.folds.draft import Draft, Fold
from mir_analysis.folds.lanes import may_move
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand
from mir_analysis.syntax.nodes import Kind, wrapped

_WIDEST = 1024


def _toward_zero(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_UNSIGNED: dict[str, Callable[..., int]] = {
    "G_ADD": operator.add,
    "G_SUB": operator.sub,
    "G_MUL": operator.mul,
    "G_AND": operator.and_,
    "G_OR": operator.or_,
    "G_XOR": operator.xor,
    "G_SHL": operator.lshift,
    "G_LSHR": operator.rshift,
    "G_UDIV": operator.floordiv,
    "G_UREM": operator.mod,
    "G_UMIN": min,
    "G_UMAX": max,
    "G_ZEXT": int,
    "G_TRUNC": int,
}
_SIGNED: dict[str, Callable[..., int]] = {
    "G_ASHR": operator.rshift,
    "G_SDIV": _toward_zero,
    "G_SREM": lambda a, b: a - b * _toward_zero(a, b),
    "G_SMIN": min,
    "G_SMAX": max,
    "G_SEXT": int,
}
_SHIFTS = ("G_SHL", "G_LSHR", "G_ASHR")
_DIVISIONS = ("G_UDIV", "G_UREM", "G_SDIV", "G_SREM")


def fold(draft: Draft, number: int, instruction: MachineInstr) -> Fold | None:
    name = instruction.opcode
    operation = _UNSIGNED.get(name) or _SIGNED.get(name)
    if (
        operation is None
        or not draft.is_ssa
        or any(op.flags.is_implicit for op in instruction.operands)
    ):
        return None
    result, *inputs = instruction.operands
    width = width_of(draft, result)
    known = [value for op in inputs if (value := constant_in(draft, number, op)) is not None]
    if width is None or len(known) < len(inputs):
        return None
    widths = [width_of(draft, op) or 0 for op in inputs]
    values = list(map(wrapped, known, widths)) if name in _SIGNED else known
    is_undefined = (name in _SHIFTS and not 0 <= values[1] < width) or (
        (name in _DIVISIONS and values[1] == 0) or values == [-1 << width - 1, -1]
    )
    # Past the legalizer, only a type that is already a constant's is known to be legal for one.
    if is_undefined or (draft.header.flag("legalized") and width not in widths):
        return None
    return as_constant(draft, number, instruction, operation(*values))


def width_of(draft: Draft, operand: MachineOperand) -> int | None:
    """Of a generic register that holds one integer."""
    info = draft.info(operand.name)
    is_mask = info.bank is not None and info.bank.name == draft.rules.lane_mask_bank
    if info.type is None or not info.type.is_scalar or info.type.is_float or is_mask:
        return None
    return info.type.number if 0 < info.type.number <= _WIDEST else None


def constant_in(draft: Draft, number: int, operand: MachineOperand) -> int | None:
    """The value, without a sign, that an operand of this instruction reads."""
    found, width = draft.definition(operand.name), width_of(draft, operand)
    if found is None or width is None or found[1].opcode != "G_CONSTANT":
        return None
    # Until it has a bank, a constant is in no register that lanes could miss.
    if draft.info(operand.name).bank and not may_move(draft, operand.name, found[0], number):
        return None
    value = found[1].operands[1].value
    return None if value is None else value % (1 << width)


def as_constant(draft: Draft, number: int, instruction: MachineInstr, value: int) -> Fold | None:
    result = instruction.operands[0]
    if (width := width_of(draft, result)) is None:
        return None
    value = wrapped(value, width) if width > 1 else value % 2
    shown = str(value) if width > 1 else ("false", "true")[value]
    constant = draft.operands.other(Kind.TYPED_IMMEDIATE, f"i{width} {shown}", value)
    new = instruction.with_operation("G_CONSTANT", [constant])
    return Fold(f"Set {result.name} to {shown} directly", {number: new})

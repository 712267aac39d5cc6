"""Simplifies a generic instruction whose result is one of its inputs, or zero: x + 0, x ^ x."""

from mir_analysis.folds.draft import Draft, Fold
from mir_analysis.folds.generic_constant import as_constant, constant_in, width_of
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand

# The right-hand constant that leaves the left-hand input as it is.
_NEUTRAL = {"G_MUL": 1, "G_UDIV": 1, "G_AND": -1} | dict.fromkeys(
    ("G_ADD", "G_SUB", "G_OR", "G_XOR", "G_SHL", "G_LSHR", "G_ASHR", "G_PTR_ADD"), 0
)
_ABSORBING = {"G_MUL": 0, "G_AND": 0, "G_OR": -1}
_COMMUTATIVE = ("G_ADD", "G_MUL", "G_AND", "G_OR", "G_XOR")


def fold(draft: Draft, number: int, instruction: MachineInstr) -> Fold | None:
    name, operands = instruction.opcode, instruction.operands
    if not draft.is_ssa or any(op.flags.is_implicit for op in operands):
        return None
    if name == "G_SELECT":
        _, condition, yes, no = operands
        known = constant_in(draft, number, condition) if width_of(draft, condition) == 1 else None
        chosen = yes if yes.name == no.name or known == 1 else no if known == 0 else None
        return _as_copy(draft, number, instruction, chosen) if chosen else None
    if name not in _NEUTRAL:
        return None
    _, left, right = operands
    may_be_constant = not draft.header.flag("legalized") or width_of(draft, left) in (32, 64)
    if left.name == right.name and name in ("G_AND", "G_OR"):
        return _as_copy(draft, number, instruction, left)
    if left.name == right.name and name in ("G_SUB", "G_XOR") and may_be_constant:
        return as_constant(draft, number, instruction, 0)
    orders = [(left, right), (right, left)] if name in _COMMUTATIVE else [(left, right)]
    for kept, other in orders:
        value, modulus = constant_in(draft, number, other), 1 << (width_of(draft, other) or 0)
        if value == _NEUTRAL[name] % modulus:
            return _as_copy(draft, number, instruction, kept)
        if name in _ABSORBING and value == _ABSORBING[name] % modulus:
            return as_constant(draft, number, instruction, value)
    return None


def _as_copy(
    draft: Draft, number: int, instruction: MachineInstr, source: MachineOperand
) -> Fold | None:
    result = instruction.operands[0]
    if draft.info(result.name).bank is not draft.info(source.name).bank:
        return None
    new = instruction.with_operation("COPY", [source])
    return Fold(f"Make {result.name} a copy of {source.name}", {number: new}, [source.name])

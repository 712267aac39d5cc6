"""Removes an instruction whose results nothing reads, if it does nothing else."""

from mir_analysis.folds.draft import Draft, Fold
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.syntax.nodes import Kind
from mir_analysis.target.records import Opcode

_EFFECTS = frozenset(
    {"may_store", "has_side_effects", "is_call", "is_terminator", "is_convergent", "is_barrier"}
)
_KEPT = ("INLINEASM", "INLINEASM_BR", "G_DYN_STACKALLOC", "G_VAARG", "G_READ_REGISTER")


def fold(draft: Draft, number: int, instruction: MachineInstr) -> Fold | None:
    results = [op for op in instruction.operands if op.flags.is_def]
    names = instruction.results
    if not (draft.is_ssa and names):
        return None
    if any(user != number for name in names for user in draft.users(name)):
        return None
    opcode = instruction.desc
    for operand in results:
        register = operand.register
        # A `dead` flag on EXEC or another reserved register does not mean that it is unread.
        if register and (not operand.flags.is_dead or register in draft.target.maybe_reserved):
            return None
    if opcode is None or _has_effect(opcode, instruction):
        return None
    return Fold(f"Remove the unused {' and '.join(names[:2])}", {number: None})


def _has_effect(opcode: Opcode, instruction: MachineInstr) -> bool:
    if not _EFFECTS.isdisjoint(opcode.flags) or opcode.name in _KEPT:
        return True
    if any(op.kind is Kind.REGISTER_MASK for op in instruction.operands):
        return True
    if opcode.may_raise_fp_exception and "nofpexcept" not in instruction.flags:
        return True
    is_ordered = any(
        access.token("ORDERING", "STORE") or "volatile" in access.words("MEMORY_FLAG")
        for access in instruction.memory
    )
    return is_ordered or (opcode.may_load and not instruction.memory)

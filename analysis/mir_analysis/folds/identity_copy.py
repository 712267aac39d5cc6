"""Removes a copy of a register to itself."""

from mir_analysis.folds.draft import Draft, Fold
from mir_analysis.ir.machine import MachineInstr


def fold(draft: Draft, number: int, instruction: MachineInstr) -> Fold | None:
    if instruction.opcode != "COPY" or len(instruction.operands) != 2:
        return None
    result, source = instruction.operands
    if (result.name, result.subreg) != (source.name, source.subreg):
        return None
    if result.flags.is_undef or source.flags.is_undef or (result.is_virtual and draft.is_ssa):
        return None
    # A copy of a partly written tuple counts as writing the rest, which later reads may rely on.
    units = result.register.units.bit_count() if result.register else 0
    if not result.is_virtual and not 0 < units <= draft.rules.units_per_register:
        return None
    return Fold(f"Remove the copy of {result.name} to itself", {number: None})

"""Removes a copy of a register to itself."""

from mir_analysis.folds.draft import Draft, Fold
from mir_analysis.syntax.nodes import Instruction


def fold(draft: Draft, number: int, instruction: Instruction) -> Fold | None:
    if instruction.opcode != "COPY" or len(instruction.operands) != 2:
        return None
    result, source = instruction.operands
    if (result.name, result.subreg) != (source.name, source.subreg):
        return None
    if result.flags.is_undef or source.flags.is_undef or (result.is_virtual and draft.is_ssa):
        return None
    # A copy of a partly written tuple counts as writing the rest, which later reads may rely on.
    register = None if result.is_virtual else draft.target.register(result.name[1:])
    if not result.is_virtual and not (register and _is_whole(draft, register.units.bit_count())):
        return None
    return Fold(f"Remove the copy of {result.name} to itself", {number: None})


def _is_whole(draft: Draft, units: int) -> bool:
    return units <= (2 if draft.target.backend == "amdgcn" else 1)

"""AMDGPU's save and restore pseudos, as they are before the frame is laid out."""

from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import operands_for
from mir_analysis.regalloc.machine_env import SpillAccess
from mir_analysis.syntax.nodes import Flags

_PLACEHOLDER = "$sp_reg"
_IMPLICIT = Flags(is_implicit=True)


def spill_pseudo(access: SpillAccess, kind: str, size: int, cause: MachineInstr) -> MachineInstr:
    """`kind` is the opcode's register file, such as "S" or "WWM_V", and `size` is in bits."""
    make, info = operands_for(cause.context.target), cause.context.header.machine_function_info
    pointer = info.get("stackPtrOffsetReg").text or _PLACEHOLDER
    mask = make.register("$exec", flags=_IMPLICIT)
    if kind == "S":
        rest = [mask, make.register(pointer, flags=_IMPLICIT)]
    elif pointer == _PLACEHOLDER:
        # Greedy writes the placeholder here too, and llc then refuses its own output.
        rest = [make.register("$sgpr32", flags=Flags(is_undef=True)), make.immediate(0), mask]
    else:
        rest = [make.register(pointer), make.immediate(0), mask]
    place = f"{access.slot.text}, {'align 4, ' if size > 32 else ''}addrspace 5"
    if access.register.flags.is_def:
        action, memory = "RESTORE", f"(load (s{size}) from {place})"
    else:
        action, memory = "SAVE", f"(store (s{size}) into {place})"
    operands = [access.register, access.slot, *rest]
    return cause.derive(f"SI_SPILL_{kind}{size}_{action}", operands, [memory])

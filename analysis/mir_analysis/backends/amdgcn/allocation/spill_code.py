"""How AMDGPU spells a save and a restore before its frame is laid out."""

from mir_analysis.ir.header import Header

_PLACEHOLDER = "$sp_reg"


def spill_text(
    header: Header, kind: str, size: int, register: str, slot: str, is_save: bool
) -> str:
    """`kind` is the opcode's register file, such as "S" or "WWM_V", and `size` is in bits."""
    pointer = header.machine_function_info.get("stackPtrOffsetReg").text or _PLACEHOLDER
    if kind == "S":
        rest = f"implicit $exec, implicit {pointer}"
    else:
        # Greedy writes the placeholder here too, and llc then refuses its own output.
        rest = f"{'undef $sgpr32' if pointer == _PLACEHOLDER else pointer}, 0, implicit $exec"
    opcode, place = f"SI_SPILL_{kind}{size}", f"{slot}, {'align 4, ' * (size > 32)}addrspace 5"
    if is_save:
        return f"{opcode}_SAVE {register}, {slot}, {rest} :: (store (s{size}) into {place})"
    return f"{register} = {opcode}_RESTORE {slot}, {rest} :: (load (s{size}) from {place})"

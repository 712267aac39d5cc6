"""What an instruction takes an operand to be. This decides only how a value is shown."""

import re

from mir_analysis.ir.machine import MachineInstr

_TYPE = re.compile(r"(?<![A-Z])(?:BF|FP|F|I|U)(?:8|16|24|32|64)\b|UBYTE")
_MOVES = re.compile(
    r"[SV]_MOV_B|AV_MOV|V_ACCVGPR|V_CNDMASK|S_CSELECT|V_(READ|WRITE)(FIRST)?LANE|V_SET_INACTIVE"
)
_MASK_PSEUDOS = ("SI_IF", "SI_ELSE", "SI_LOOP", "SI_END_CF")
_ADDRESSES = ("vaddr", "saddr", "sbase", "srsrc")


def operand_type(instr: MachineInstr, position: int, wave_size: int) -> str | None:
    operand, opcode = instr.operands[position], instr.opcode
    expected = instr.desc.operands if instr.desc else ()
    name = expected[position].name if position < len(expected) else None
    is_carry = opcode.startswith(("V_CNDMASK", "V_ADDC", "V_SUBB")) and name == "src2"
    is_vector_mask = opcode.startswith("V_") and (name == "sdst" or operand.name.startswith("$vcc"))
    if operand.name.startswith("$exec") or opcode.startswith(_MASK_PSEUDOS) or "SAVEEXEC" in opcode:
        return "int" if operand.name == "$scc" else "mask"
    if is_carry or (is_vector_mask and name not in ("src0", "src1", "vdst")):
        return "mask"
    if operand.flags.is_implicit:
        return None
    if name in _ADDRESSES:
        return "int"
    if _MOVES.match(opcode) or re.match(rf"S_(AND|OR|XOR|ANDN2|ORN2|NOT)_B{wave_size}", opcode):
        has_exec = any(each.name.startswith("$exec") for each in instr.explicit_operands)
        return "mask" if has_exec else "moved"
    if not opcode.startswith(("V_", "S_")):
        return None
    return _by_suffix(opcode, operand.flags.is_def, name)


def _by_suffix(opcode: str, is_result: bool, name: str | None) -> str | None:
    """An opcode with two types, such as `V_CVT_F32_I32`, names its result's first."""
    types = _TYPE.findall(opcode.replace("_", " "))
    if not types:
        return None
    is_accumulator = name == "src2" and re.match(r"V_(S?MFMA|S?WMMA|DOT)", opcode)
    chosen: str = types[0 if is_result or is_accumulator else -1].lower()
    is_integer_input = name == "src1" and ("LDEXP" in opcode or "CLASS" in opcode)
    return chosen if chosen in ("f16", "bf16", "f32", "f64") and not is_integer_input else "int"

"""What AArch64's condition codes, logical immediates, shifts and extends mean.

Most of these operands have no type of their own in the tables, or share it with others that are
encoded differently. They are therefore found by the opcode's family and their position.
"""

import re
from collections.abc import Callable

from mir_analysis.ide.hovering.operands import HoveredOperand
from mir_analysis.ide.markdown import code

# In the order of AArch64CC::CondCode. The meanings are those after a comparison of integers.
_CONDITIONS = {
    "eq": "equal",
    "ne": "not equal",
    "hs": "unsigned >=",
    "lo": "unsigned <",
    "mi": "negative",
    "pl": "not negative",
    "vs": "overflow",
    "vc": "no overflow",
    "hi": "unsigned >",
    "ls": "unsigned <=",
    "ge": "signed >=",
    "lt": "signed <",
    "gt": "signed >",
    "le": "signed <=",
    "al": "always",
    "nv": "always",
}
_SHIFTS = ("lsl", "lsr", "asr", "ror")
_EXTENDS = ("uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw", "sxtx")


def describe_operand(operand: HoveredOperand) -> str | None:
    if operand.value is None or operand.value < 0:
        return None
    for family, index, decode in _DECODERS:
        if index == operand.index and re.fullmatch(family, operand.opcode.name):
            return decode(operand, operand.value)
    return None


def _condition(_: HoveredOperand, value: int) -> str | None:
    if value >= len(_CONDITIONS):
        return None
    name = list(_CONDITIONS)[value]
    return f"Condition {code(name)}: {_CONDITIONS[name]}"


def _flags(_: HoveredOperand, value: int) -> str | None:
    if value > 15:
        return None
    flags = ", ".join(f"{flag}={bit}" for flag, bit in zip("NZCV", f"{value:04b}"))
    return f"The flags if the condition fails: {flags}"


def _logical_immediate(operand: HoveredOperand, value: int) -> str | None:
    """The fields N:immr:imms stand for a rotated run of ones, repeated to fill the register."""
    width = _width(operand)
    n, immr, imms = value >> 12, value >> 6 & 63, value & 63
    # Without N, each leading one of imms halves the element, starting from 32 bits.
    size = 64 if n else (1 << (imms ^ 63).bit_length()) // 2
    if n > 1 or not 2 <= size <= width:
        return None
    ones, rotation = imms % size + 1, immr % size
    if ones == size:
        return None
    set_bits = (bit for bit in range(width) if (bit + rotation) % size < ones)
    return f"Logical immediate {code(hex(sum(1 << bit for bit in set_bits)))}"


def _register_shift(operand: HoveredOperand, value: int) -> str | None:
    kind, amount = divmod(value, 64)
    can_rotate = not operand.opcode.name.startswith(("ADD", "SUB"))
    shifts = _SHIFTS if can_rotate else _SHIFTS[:-1]
    if kind >= len(shifts) or amount >= _width(operand):
        return None
    return f"Shift of the second input: {code(f'{shifts[kind]} #{amount}')}"


def _register_extend(_: HoveredOperand, value: int) -> str | None:
    kind, amount = divmod(value, 8)
    if kind >= len(_EXTENDS) or amount > 4:
        return None
    return f"Extension and left shift of the second input: {code(f'{_EXTENDS[kind]} #{amount}')}"


def _immediate_shift(operand: HoveredOperand, value: int) -> str | None:
    is_move = operand.opcode.name.startswith("MOV")
    if value not in (range(0, _width(operand), 16) if is_move else (0, 12)):
        return None
    shift = f"Shift of the immediate: {code(f'lsl #{value}')}"
    immediate = operand.value_at(operand.index - 1)
    return shift if immediate is None else f"{shift}, which gives {hex(immediate << value)}"


def _index_extend(operand: HoveredOperand, value: int) -> str | None:
    names = ("uxtw", "sxtw") if operand.opcode.name.endswith("W") else ("lsl", "sxtx")
    return f"Extension of the index: {code(names[value])}" if value < 2 else None


def _index_scale(_: HoveredOperand, value: int) -> str | None:
    meanings = {0: "The index counts bytes", 1: "The index is scaled by the size of the access"}
    return meanings.get(value)


def _bitfield_move(operand: HoveredOperand, _: int) -> str | None:
    """UBFM and SBFM are how MIR writes a shift by a constant, so both fields give the alias."""
    width, immr, imms = _width(operand), operand.value_at(2), operand.value_at(3)
    if immr is None or imms is None or not (0 <= immr < width and 0 <= imms < width):
        return None
    is_signed = operand.opcode.name.startswith("S")
    sign = "s" if is_signed else "u"
    if imms == width - 1:
        alias = f"{'asr' if is_signed else 'lsr'} #{immr}"
    elif imms >= immr:
        alias = f"{sign}bfx #{immr}, #{imms - immr + 1}"
    elif imms + 1 == immr and not is_signed:
        alias = f"lsl #{width - immr}"
    else:
        alias = f"{sign}bfiz #{width - immr}, #{imms + 1}"
    return f"The same as {code(alias)}"


def _width(operand: HoveredOperand) -> int:
    """The bits of the result. An SVE instruction encodes its immediate for 64-bit elements."""
    result = operand.opcode.operands[0].register_class
    return 32 if result and result.size_bits == 32 else 64


_CONDITIONAL_COMPARE = r"CCM[NP][WX][ir]|FCCMPE?[HSD]rr"
_REGISTER_OFFSET = r"(LDR|STR|PRFM)\w*ro[WX]"
#: A family of opcodes, the position of an operand, and the function that decodes it.
_DECODERS: tuple[tuple[str, int, Callable[[HoveredOperand, int], str | None]], ...] = (
    (r"BC?cc", 0, _condition),
    (r"CS(EL|INC|INV|NEG)[WX]r|FCSEL[HSD]rrr|F128CSEL", 3, _condition),
    (_CONDITIONAL_COMPARE, 2, _flags),
    (_CONDITIONAL_COMPARE, 3, _condition),
    (r"(ANDS?|ORR|EOR)([WX]ri|_ZI)", 2, _logical_immediate),
    (r"DUPM_ZI", 1, _logical_immediate),
    (r"(ADD|SUB|AND|BIC|ORR|ORN|EOR|EON)S?[WX]rs", 3, _register_shift),
    (r"(ADD|SUB)S?[WX]rx(64)?", 3, _register_extend),
    (r"(ADD|SUB)S?[WX]ri|MOVK[WX]i", 3, _immediate_shift),
    (r"MOV[NZ][WX]i", 2, _immediate_shift),
    (_REGISTER_OFFSET, 3, _index_extend),
    (_REGISTER_OFFSET, 4, _index_scale),
    (r"[SU]BFM[WX]ri", 2, _bitfield_move),
    (r"[SU]BFM[WX]ri", 3, _bitfield_move),
)

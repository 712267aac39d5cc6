"""Which immediates an AMDGPU operand can hold.

An *inline constant* is encoded in the operand's own field, and costs nothing. Any other value is a
*literal*, which takes an extra word after the instruction.
"""

import struct

from mir_analysis.backends.amdgcn.encoding import VOP3, generation
from mir_analysis.syntax.nodes import wrapped
from mir_analysis.target.records import Opcode, OperandInfo
from mir_analysis.target.tables import Target

_INTEGERS = range(-16, 65)


def _patterns(layout: str) -> frozenset[int]:
    floats = (sign * size for size in (0.5, 1.0, 2.0, 4.0) for sign in (1, -1))
    return frozenset(int.from_bytes(struct.pack(layout, number)) for number in floats)


# For each format its width, the bits of ±0.5, ±1, ±2 and ±4, and those of 1/2π.
_FORMATS = {
    "FP64": (64, _patterns(">d"), 0x3FC45F306DC9C882),
    "FP32": (32, _patterns(">f"), 0x3E22F983),
    "FP16": (16, _patterns(">e"), 0x3118),
    "BF16": (16, frozenset(pattern >> 16 for pattern in _patterns(">f")), 0x3E22),
}
_READ_AS = {
    **dict.fromkeys(("INT32", "V2INT32", "V2FP32"), "FP32"),
    **dict.fromkeys(("INT64", "V2INT64", "V2FP64"), "FP64"),
}
_PACKED = {"V2INT16": "FP32", "V2FP16": "FP16", "V2BF16": "BF16"}


def is_inline_constant(target: Target, operand: OperandInfo, value: int) -> bool:
    """As `SIInstrInfo::isInlineConstant`. A field that is no source holds any value for free."""
    name, value = operand.type_name or "", wrapped(value)
    if name in ("IMMEDIATE", "INPUT_MODS"):
        return True
    if "NOINLINE" in name:
        return False
    has_inverse = target.has_feature("inv-2pi-inline-imm")
    element = name.rpartition("_")[2]
    element = _READ_AS.get(element, element)
    if element == "INT16":
        return value in _INTEGERS
    if element in ("FP16", "BF16"):
        is_native = has_inverse and target.has_feature("16-bit-insts")
        return is_native and -(1 << 15) <= value < 1 << 16 and _is_in(element, value, True)
    if element in _FORMATS:
        return _is_in(element, value, has_inverse)
    if name == "INLINE_C_AV64_PSEUDO":
        return all(_is_in("FP32", half, has_inverse) for half in (value, value >> 32))
    if element == "SPLAT":
        return _is_splat(target, value % (1 << 32))
    return element in _PACKED and _is_packed(_PACKED[element], value)


def takes_only_inline_constants(operand: OperandInfo) -> bool:
    """Whether it takes a register or an inline constant, and never a literal."""
    return (operand.type_name or "").startswith("REG_INLINE_")


def encodes_literals(target: Target, opcode: Opcode) -> bool:
    """False for the 64-bit vector encodings before gfx10."""
    return not opcode.ts_flags & VOP3 or target.has_feature("vop3-literal")


def accepts_literal(target: Target, opcode: Opcode, operand: OperandInfo) -> bool:
    """Whether a source may be a literal, if the constant bus has room for it."""
    return (operand.type_name or "").startswith("REG_IMM_") and encodes_literals(target, opcode)


def _is_in(form: str, value: int, has_inverse: bool) -> bool:
    width, patterns, inverse = _FORMATS[form]
    low = value % (1 << width)
    return wrapped(value, width) in _INTEGERS or low in patterns or (has_inverse and low == inverse)


def _is_packed(form: str, value: int) -> bool:
    """The constant fills the low half, and the high half is zero or the integer's sign."""
    _, patterns, inverse = _FORMATS[form]
    return wrapped(value, 32) in _INTEGERS or value % (1 << 32) in (*patterns, inverse)


def _is_splat(target: Target, word: int) -> bool:
    """From gfx11, `V_PK_FMAC_F16` repeats the constant in both halves. Integers stay inline."""
    if generation(target) < 11:
        return _is_packed("FP16", word)
    high, low = divmod(word, 1 << 16)
    return wrapped(word, 32) in _INTEGERS or (high == low and _is_packed("FP16", low))

"""Reads a source through its modifiers: SDWA's selects, `op_sel`, `sext`, `abs` and `neg`."""

from mir_analysis.backends.amdgcn.encoding import (
    ABS,
    NEG,
    OP_SEL,
    OP_SEL_HI,
    VOP3P,
    sext_bit,
    takes_integer_modifiers,
)
from mir_analysis.backends.amdgcn.semantics.vector.instruction import VectorInstr
from mir_analysis.execution.numbers import NumberType
from mir_analysis.execution.places import ValueReader
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import Array, Value, bit_field, ones, with_bit_field

#: In a packed instruction, the bit of `abs` negates the high half.
NEG_HI = ABS
#: The offset and the width of BYTE_0 to BYTE_3, WORD_0, WORD_1 and DWORD.
_SDWA_FIELDS = dict(enumerate([(0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32)]))


def source_reader(vector: VectorInstr, name: str, kind: NumberType) -> ValueReader:
    if kind.width == 1:
        return vector.decoder.mask_reader(vector.operands.get(name) or vector.vcc)
    if f"{name}_sel" in vector.operands:
        return _sdwa_reader(vector, name, kind.width)
    modifiers = vector.modifiers(name)
    if _is_pair_of_halves(vector, name):
        return _pair_reader(vector, name, modifiers)
    if not modifiers:
        return vector.reader(name, kind.width)
    if modifiers & OP_SEL and kind.width == 16 and not vector.is_half_register(name):
        read = field_reader(vector.reader(name, 32), 16, 16)
    elif modifiers & OP_SEL and kind.width != 16:
        raise NotModelled(f"op_sel on {name} is not modelled for this opcode")
    else:
        read = vector.reader(name, kind.width)
    return with_sign(read, kind.width, modifiers)


def element_reader(vector: VectorInstr, name: str, width: int, is_high: bool) -> ValueReader:
    """What a packed instruction takes from a source for the low or high half of its result."""
    modifiers = vector.modifiers(name)
    selects_high = modifiers & (OP_SEL_HI if is_high else OP_SEL)
    if selects_high:
        read = field_reader(vector.reader(name, 2 * width), width, width)
    else:
        read = vector.reader(name, width)
    return with_sign(read, width, NEG if modifiers & (NEG_HI if is_high else NEG) else 0)


def field_reader(read: ValueReader, offset: int, width: int) -> ValueReader:
    return lambda wave: bit_field(read(wave), offset, width)


def with_sign(read: ValueReader, width: int, modifiers: int) -> ValueReader:
    """Applies `abs` and then `neg`, which touch nothing but the sign bit."""
    if not modifiers & (NEG | ABS):
        return read
    kept = ones(width - 1 if modifiers & ABS else width)
    flipped = 1 << width - 1 if modifiers & NEG else 0

    def change(value: Value) -> Value:
        bits, undefined = value
        return Value(bits & kept ^ flipped, None if undefined is None else undefined & kept)

    return lambda wave: change(read(wave))


def sdwa_field(select: int) -> tuple[int, int]:
    if select not in _SDWA_FIELDS:
        raise NotModelled(f"{select} selects no part of a register")
    return _SDWA_FIELDS[select]


def sign_extended(value: Value, width: int) -> Value:
    """From `width` bits to 32."""
    sign = 1 << width - 1

    def extend(array: Array) -> Array:
        return (array ^ sign) - sign

    return Value(extend(value.bits), None if value.undefined is None else extend(value.undefined))


def _sdwa_reader(vector: VectorInstr, name: str, width: int) -> ValueReader:
    offset, size = sdwa_field(vector.field(f"{name}_sel"))
    modifiers, sext = vector.modifiers(name), sext_bit(vector.instr.context.release)
    is_integer = sext != NEG or takes_integer_modifiers(vector.desc, name)
    extends = is_integer and modifiers & sext
    if size == 32:
        read = vector.reader(name, min(width, 32))
    else:
        read = field_reader(vector.reader(name, 32), offset, size)
    if not extends:
        return with_sign(read, width, modifiers)
    if size >= width:
        return read
    return lambda wave: bit_field(sign_extended(read(wave), size), 0, width)


def _is_pair_of_halves(vector: VectorInstr, name: str) -> bool:
    """Whether it is a factor of a V_DOT2 in the packed encoding."""
    return bool(vector.desc.ts_flags & VOP3P) and "DOT2_" in vector.base and name != "src2"


def _pair_reader(vector: VectorInstr, name: str, modifiers: int) -> ValueReader:
    if modifiers == OP_SEL_HI:
        return vector.reader(name, 32)
    low, high = (element_reader(vector, name, 16, is_high) for is_high in (False, True))
    return lambda wave: with_bit_field(low(wave), 16, 16, high(wave))

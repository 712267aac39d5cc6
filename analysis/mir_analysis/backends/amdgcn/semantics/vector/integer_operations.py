"""What the vector ALU's integer and bit operations compute, by base opcode."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, reduce
from itertools import product

import numpy as np

from mir_analysis.execution.numbers import FloatMode
from mir_analysis.execution.operation import Operation, moving_bits, operation
from mir_analysis.execution.undefined import (
    UndefinedRule,
    everywhere,
    in_place,
    of_and,
    of_or,
    upward,
)
from mir_analysis.execution.values import Array, Value, ones

_Compute = Callable[..., Array]
_ANY_MODE = FloatMode()

# Ways to make one operation from others


def swapped(base: Operation) -> Operation:
    """With its first two inputs exchanged, as in V_SUBREV."""
    first, second, *others = base.inputs
    return Operation(
        (second, first, *others),
        base.result,
        lambda a, b, *rest: base.compute(b, a, *rest),
        lambda values: base.undefined([values[1], values[0], *values[2:]]),
    )


def saturating(base: Operation) -> Operation:
    """Computes with room to spare, then gives the nearest number that the result can hold."""
    roomy = object if base.result.width == 64 else np.int64
    limits = np.iinfo(base.result.dtype)

    def compute(*numbers: Array) -> Array:
        exact = base.compute(*(each.astype(roomy) for each in numbers))
        return np.clip(exact, limits.min, limits.max)

    def undefined(values: Sequence[Value]) -> Array:
        return everywhere([Value(values[0].bits, base.undefined(values))])

    return replace(base, compute=compute, undefined=undefined)


def _then(first: Operation, second: Operation) -> Operation:
    """The result of `first` is the first input of `second`."""
    count = len(first.inputs)
    return Operation(
        first.inputs + second.inputs[1:],
        second.result,
        lambda *numbers: second.compute(first.compute(*numbers[:count]), *numbers[count:]),
        lambda values: second.undefined([first(_ANY_MODE, values[:count]), *values[count:]]),
    )


def _using(base: Operation, *widths: int) -> Operation:
    """Only so many low bits of each of the first inputs matter, so the rest may be undefined."""

    def undefined(values: Sequence[Value]) -> Array:
        cut = [
            Value(value.bits, value.undefined_bits & ones(width))
            for value, width in zip(values, widths)
        ]
        return base.undefined([*cut, *values[len(widths) :]])

    return replace(base, undefined=undefined)


def _uniform(
    kind: str, count: int, compute: _Compute, rule: UndefinedRule = everywhere
) -> Operation:
    """Its `count` inputs and its result all have one type."""
    return operation(f"{kind} " * count + f"-> {kind}", compute, rule)


# Bits


def _bitwise(kind: str, compute: _Compute) -> Operation:
    """Of three inputs. A bit is defined if it is the same whatever the undefined bits are."""

    def undefined(values: Sequence[Value]) -> Array:
        extremes = [(v.bits & ~v.undefined_bits, v.bits | v.undefined_bits) for v in values]
        first, *others = [compute(*choice) for choice in product(*extremes)]
        return reduce(np.bitwise_or, [first ^ other for other in others])

    return _uniform(kind, 3, compute, undefined)


@cache
def truth_table(table: int, width: int) -> Operation:
    """V_BITOP3: bit `4a + 2b + c` of `table` is the result for the input bits a, b and c."""
    rows = [row for row in range(8) if table >> row & 1]

    def compute(a: Array, b: Array, c: Array) -> Array:
        either = [(~each, each) for each in (a, b, c)]
        terms = [either[0][row >> 2] & either[1][row >> 1 & 1] & either[2][row & 1] for row in rows]
        return reduce(np.bitwise_or, terms, np.zeros(1, a.dtype))

    return _bitwise(f"u{width}", compute)


def _shift(kind: str, move: _Compute) -> Operation:
    """The amount comes first, as in V_LSHLREV."""
    width = int(kind[1:])
    signature = f"{kind[0]}{min(width, 32)} {kind} -> {kind}"
    shift = moving_bits(signature, lambda amount, a: move(a, amount & width - 1), 1)
    return _using(shift, (width - 1).bit_length())


def _low_bits(count: Array) -> Array:
    mask: Array = (1 << (count & 31)) - 1
    return mask


def _unsigned_field(a: Array, offset: Array, width: Array) -> Array:
    field: Array = a >> (offset & 31) & _low_bits(width)
    return field


def _signed_field(a: Array, offset: Array, width: Array) -> Array:
    sign = 1 << (width & 31).astype(np.int64) >> 1
    field: Array = (a >> (offset & 31) & _low_bits(width) ^ sign) - sign
    return field


def _aligned(high: Array, low: Array, amount: Array) -> Array:
    shifted: Array = (high.astype(np.uint64) << 32 | low) >> (amount & 31)
    return shifted


def _permuted(high: Array, low: Array, selectors: Array, filler: int = 0xFF) -> Array:
    """Selectors 0 to 7 take a byte, 8 to 11 the sign of a half, 12 zero and the rest `filler`."""
    source = high.astype(np.uint64) << 32 | low
    result: Array = np.zeros(1, np.uint64)
    for position in range(0, 32, 8):
        selector = selectors >> position & 0xFF
        byte = source >> 8 * (selector & 7) & 0xFF
        if selector.max() > 7:
            sign = (source >> 16 * (selector & 3) + 15 & 1) * 0xFF
            fixed = (selector > 12) * np.uint64(filler)
            byte = np.where(selector < 8, byte, np.where(selector < 12, sign, fixed))
        result = result | byte << position
    return result


def _undefined_when_permuted(values: Sequence[Value]) -> Array:
    high, low, selectors = values
    moved = _permuted(high.undefined_bits, low.undefined_bits, selectors.bits, filler=0)
    undefined: Array = moved | everywhere([selectors])
    return undefined


def _reversed(a: Array) -> Array:
    bits = np.unpackbits(a.byteswap().view(np.uint8))
    return np.packbits(bits, bitorder="little").view(np.uint32)


def _leading_zeros(a: Array) -> Array:
    """-1 for zero."""
    return np.where(a == 0, -1, 32 - np.frexp(a.astype(np.float64))[1])


def _trailing_zeros(a: Array) -> Array:
    """-1 for zero."""
    return np.frexp((a & -a).astype(np.float64))[1] - 1


# Arithmetic


def _u24(a: Array) -> Array:
    return a & 0xFFFFFF


def _i24(a: Array) -> Array:
    return (_u24(a) ^ 0x800000) - 0x800000


def _wide_product(a: Array, b: Array) -> Array:
    """Of two 32-bit numbers, in 64 bits unless they already have more room."""
    wide: Array = (a.astype(f"{a.dtype.kind}8") if a.itemsize < 8 else a) * b
    return wide


def _median(a: Array, b: Array, c: Array) -> Array:
    middle: Array = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    return middle


def _elements(word: Array, width: int, is_signed: bool = False) -> list[Array]:
    sign = 1 << width - 1 if is_signed else 0
    wide = word.astype(np.int64)
    return [(wide >> offset & ones(width) ^ sign) - sign for offset in range(0, 32, width)]


def _packed(width: int, *elements: Array) -> Array:
    placed = [(each.astype(np.int64) & ones(width)) << width * n for n, each in enumerate(elements)]
    return reduce(np.bitwise_or, placed)


@cache
def dot_product(width: int, is_first_signed: bool, is_second_signed: bool, total: str) -> Operation:
    """Of the `width`-bit elements of two words, added to a third input of type `total`."""

    def compute(a: Array, b: Array, c: Array) -> Array:
        pairs = zip(_elements(a, width, is_first_signed), _elements(b, width, is_second_signed))
        return sum((x * y for x, y in pairs), c)

    return operation(f"u32 u32 {total} -> {total}", compute)


def _sliding_differences(skips_zeros: bool) -> Operation:
    """V_QSAD: a V_SAD_U8 from each of the first four bytes of a pair, in 16 bits each."""
    differences = _differences(8, skips_zeros=skips_zeros).compute

    def compute(a: Array, b: Array, c: Array) -> Array:
        packed: Array = np.zeros(1, np.uint64)
        for n in range(4):
            window, addend = (a >> 8 * n).astype(np.uint32), (c >> 16 * n).astype(np.uint32)
            packed = packed | (differences(window, b, addend) & 0xFFFF).astype(np.uint64) << 16 * n
        return packed

    return operation("u64 u32 u64 -> u64", compute)


def _differences(width: int, shift: int = 0, skips_zeros: bool = False) -> Operation:
    """V_SAD: the sum of the absolute differences of elements, added to a third input."""

    def compute(a: Array, b: Array, c: Array) -> Array:
        pairs = zip(_elements(a, width), _elements(b, width))
        distances = (abs(x - y) * (y != 0) if skips_zeros else abs(x - y) for x, y in pairs)
        return sum((np.left_shift(distance, shift) for distance in distances), c)

    return _uniform("u32", 3, compute)


def _byte_averages(a: Array, b: Array, rounding: Array) -> Array:
    triples = zip(_elements(a, 8), _elements(b, 8), _elements(rounding, 8))
    return _packed(8, *(x + y + (up & 1) >> 1 for x, y, up in triples))


def _narrowed(kind: type[np.integer], *numbers: Array) -> Array:
    """Saturates each number to `kind`, and packs them."""
    limits = np.iinfo(kind)
    return _packed(limits.bits, *(np.clip(each, limits.min, limits.max) for each in numbers))


def _shifted_to_bytes(kind: type[np.integer]) -> Operation:
    return operation(
        "i32 i32 i32 -> u16", lambda a, b, n: _narrowed(kind, a >> (n & 31), b >> (n & 31))
    )


def _for_each_type() -> dict[str, Operation]:
    """Not every type has every one of these opcodes."""
    table: dict[str, Operation] = {}
    for kind in ("u16", "i16", "u32", "i32", "u64", "i64"):
        add = _uniform(kind, 2, np.add, upward)
        least, most = _uniform(kind, 2, np.minimum), _uniform(kind, 2, np.maximum)
        forms = {
            "ADD": add,
            "SUB": _uniform(kind, 2, np.subtract, upward),
            "SUBREV": _uniform(kind, 2, lambda a, b: b - a, upward),
            "MUL_LO": _uniform(kind, 2, np.multiply, upward),
            "MAD": _uniform(kind, 3, lambda a, b, c: a * b + c, upward),
            "MIN": least,
            "MAX": most,
            "MIN3": _then(least, least),
            "MAX3": _then(most, most),
            "MINMAX": _then(least, most),
            "MAXMIN": _then(most, least),
            "MED3": _uniform(kind, 3, _median),
        }
        table |= {f"V_{name}_{kind.upper()}": form for name, form in forms.items()}
    for width in (16, 32, 64):
        kind = f"u{width}"
        table |= {
            f"V_MOV_B{width}": _uniform(kind, 1, lambda a: a, in_place),
            f"V_NOT_B{width}": _uniform(kind, 1, np.invert, in_place),
            f"V_AND_B{width}": _uniform(kind, 2, np.bitwise_and, of_and),
            f"V_OR_B{width}": _uniform(kind, 2, np.bitwise_or, of_or),
            f"V_XOR_B{width}": _uniform(kind, 2, np.bitwise_xor, in_place),
            f"V_LSHLREV_B{width}": _shift(kind, operator.lshift),
            f"V_LSHRREV_B{width}": _shift(kind, operator.rshift),
            f"V_ASHRREV_I{width}": _shift(f"i{width}", operator.rshift),
        }
    return table


_TYPED = _for_each_type()
_ADD, _AND, _OR, _XOR = (
    _TYPED[f"V_{name}"] for name in ("ADD_U32", "AND_B32", "OR_B32", "XOR_B32")
)
_SHIFT_LEFT = swapped(_TYPED["V_LSHLREV_B32"])
_MUL_U24 = _using(_uniform("u32", 2, lambda a, b: _u24(a) * _u24(b), upward), 24, 24)
_MUL_I24 = _using(_uniform("i32", 2, lambda a, b: _i24(a) * _i24(b), upward), 24, 24)
_MUL_HI_U32 = _uniform("u32", 2, lambda a, b: _wide_product(a, b) >> 32)
_MUL_HI_I32 = _uniform("i32", 2, lambda a, b: _wide_product(a, b) >> 32)


def _multiply_add(factor: str, total: str) -> Operation:
    signature = f"{factor} {factor} {total} -> {total}"
    return operation(signature, lambda a, b, c: _wide_product(a, b) + c, upward)


INTEGER_OPERATIONS: dict[str, Operation] = {
    **_TYPED,
    "V_LSHL_B32": _SHIFT_LEFT,
    "V_LSHR_B32": swapped(_TYPED["V_LSHRREV_B32"]),
    "V_ASHR_I32": swapped(_TYPED["V_ASHRREV_I32"]),
    "V_LSHL_B64": swapped(_TYPED["V_LSHLREV_B64"]),
    "V_LSHR_B64": swapped(_TYPED["V_LSHRREV_B64"]),
    "V_ASHR_I64": swapped(_TYPED["V_ASHRREV_I64"]),
    "V_XNOR_B32": _then(_XOR, _TYPED["V_NOT_B32"]),
    "V_OR3_B32": _then(_OR, _OR),
    "V_XOR3_B32": _then(_XOR, _XOR),
    "V_AND_OR_B32": _then(_AND, _OR),
    "V_LSHL_OR_B32": _then(_SHIFT_LEFT, _OR),
    "V_ADD3_U32": _uniform("u32", 3, lambda a, b, c: a + b + c, upward),
    "V_XAD_U32": _then(_XOR, _ADD),
    "V_LSHL_ADD_U32": _then(_SHIFT_LEFT, _ADD),
    "V_ADD_LSHL_U32": _then(_ADD, _SHIFT_LEFT),
    "V_LSHL_ADD_U64": _then(
        _using(moving_bits("u64 u32 -> u64", lambda a, n: a << (n & 7), 0), 64, 3),
        _TYPED["V_ADD_U64"],
    ),
    "V_BFE_U32": _using(moving_bits("u32 u32 u32 -> u32", _unsigned_field, 0), 32, 5, 5),
    "V_BFE_I32": _using(moving_bits("i32 u32 u32 -> i32", _signed_field, 0), 32, 5, 5),
    "V_BFI_B32": _bitwise("u32", lambda mask, a, b: mask & a | ~mask & b),
    "V_BFM_B32": _using(_uniform("u32", 2, lambda size, at: _low_bits(size) << (at & 31)), 5, 5),
    "V_BFREV_B32": moving_bits("u32 -> u32", _reversed, 0),
    "V_ALIGNBIT_B32": _using(moving_bits("u32 u32 u16 -> u32", _aligned, 0, 1), 32, 32, 5),
    "V_ALIGNBYTE_B32": _using(
        moving_bits("u32 u32 u16 -> u32", lambda a, b, n: _aligned(a, b, 8 * n), 0, 1), 32, 32, 2
    ),
    "V_PERM_B32": _uniform("u32", 3, _permuted, _undefined_when_permuted),
    "V_BCNT_U32_B32": _uniform("u32", 2, lambda a, b: np.bitwise_count(a) + b),
    "V_FFBH_U32": _uniform("u32", 1, _leading_zeros),
    "V_FFBH_I32": _uniform("i32", 1, lambda a: _leading_zeros(a ^ a >> 31)),
    "V_FFBL_B32": _uniform("u32", 1, _trailing_zeros),
    "V_ADDC_U32": operation("u32 u32 bool -> u32", lambda a, b, carry: a + b + carry, upward),
    "V_SUBB_U32": operation("u32 u32 bool -> u32", lambda a, b, carry: a - b - carry, upward),
    "V_SUBBREV_U32": operation("u32 u32 bool -> u32", lambda a, b, carry: b - a - carry, upward),
    "V_MUL_HI_U32": _MUL_HI_U32,
    "V_MUL_HI_I32": _MUL_HI_I32,
    "V_MUL_U32_U24": _MUL_U24,
    "V_MUL_I32_I24": _MUL_I24,
    "V_MUL_HI_U32_U24": _using(
        _uniform("u32", 2, lambda a, b: _MUL_HI_U32.compute(_u24(a), _u24(b))), 24, 24
    ),
    "V_MUL_HI_I32_I24": _using(
        _uniform("i32", 2, lambda a, b: _MUL_HI_I32.compute(_i24(a), _i24(b))), 24, 24
    ),
    "V_MAD_U32_U24": _then(_MUL_U24, _ADD),
    "V_MAD_I32_I24": _then(_MUL_I24, _TYPED["V_ADD_I32"]),
    "V_MAD_U32_U16": _multiply_add("u16", "u32"),
    "V_MAD_I32_I16": _multiply_add("i16", "i32"),
    "V_MAD_U64_U32": _multiply_add("u32", "u64"),
    "V_MAD_I64_I32": _multiply_add("i32", "i64"),
    "V_SAD_U8": _differences(8),
    "V_SAD_HI_U8": _differences(8, shift=16),
    "V_MSAD_U8": _differences(8, skips_zeros=True),
    "V_QSAD_PK_U16_U8": _sliding_differences(skips_zeros=False),
    "V_MQSAD_PK_U16_U8": _sliding_differences(skips_zeros=True),
    "V_SAD_U16": _differences(16),
    "V_SAD_U32": _differences(32),
    "V_LERP_U8": _uniform("u32", 3, _byte_averages),
    "V_DOT2_U32_U16": dot_product(16, False, False, "u32"),
    "V_DOT2_I32_I16": dot_product(16, True, True, "i32"),
    "V_DOT4_U32_U8": dot_product(8, False, False, "u32"),
    "V_DOT4_I32_I8": dot_product(8, True, True, "i32"),
    "V_DOT8_U32_U4": dot_product(4, False, False, "u32"),
    "V_DOT8_I32_I4": dot_product(4, True, True, "i32"),
    "V_CVT_U32_U16": moving_bits("u16 -> u32", lambda a: a, 0),
    "V_CVT_I32_I16": moving_bits("i16 -> i32", lambda a: a, 0),
    "V_CVT_PK_U16_U32": _uniform("u32", 2, lambda a, b: _narrowed(np.uint16, a, b)),
    "V_CVT_PK_I16_I32": _uniform("i32", 2, lambda a, b: _narrowed(np.int16, a, b)),
    "V_SAT_PK_U8_I16": operation(
        "u32 -> u16", lambda a: _narrowed(np.uint8, *_elements(a, 16, is_signed=True))
    ),
    "V_ASHR_PK_I8_I32": _shifted_to_bytes(np.int8),
    "V_ASHR_PK_U8_I32": _shifted_to_bytes(np.uint8),
}


def _overflow(base: Operation) -> Operation:
    """Whether the exact result of a 32-bit sum or difference does not fit."""

    def compute(first: Array, *others: Array) -> Array:
        overflows: Array = base.compute(first.astype(np.int64), *others) >> 32 != 0
        return overflows

    return operation(" ".join(kind.name for kind in base.inputs) + " -> bool", compute)


def _bit_64_of_signed_sum(a: Array, b: Array, c: Array) -> Array:
    """The sign of the exact sum: that of its terms if they agree, or else of the 64-bit sum."""
    term = _wide_product(a, b)
    return np.where(term ^ c < 0, term + c, c) < 0


#: The bit that each lane writes to `sdst`, or to VCC, beside its result.
CARRIES: dict[str, Operation] = {
    "V_ADD_CO_U32": operation("u32 u32 -> bool", lambda a, b: a + b < a),
    "V_SUB_CO_U32": operation("u32 u32 -> bool", np.less),
    "V_SUBREV_CO_U32": operation("u32 u32 -> bool", np.greater),
    "V_ADDC_U32": _overflow(INTEGER_OPERATIONS["V_ADDC_U32"]),
    "V_SUBB_U32": _overflow(INTEGER_OPERATIONS["V_SUBB_U32"]),
    "V_SUBBREV_U32": _overflow(INTEGER_OPERATIONS["V_SUBBREV_U32"]),
    "V_MAD_U64_U32": operation("u32 u32 u64 -> bool", lambda a, b, c: _wide_product(a, b) + c < c),
    "V_MAD_I64_I32": operation("i32 i32 i64 -> bool", _bit_64_of_signed_sum),
}

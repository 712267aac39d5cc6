"""What the generic integer opcodes compute, on elements of any width.

Each function takes the width of its first input, and then the inputs. Flags such as `nsw` are
ignored: the result is the one that the instruction would have without them.
"""

import operator
from collections.abc import Callable, Sequence

import numpy as np

from mir_analysis.execution.generic.elements import (
    any_extended,
    element,
    fitted,
    moved,
    resized,
    sign_extended,
    spoilt,
)
from mir_analysis.execution.undefined import UndefinedRule, in_place, of_and, of_or
from mir_analysis.execution.values import Array, Value, ones

IntegerFunction = Callable[..., Value]
#: An `IntegerFunction` on the Python integers of one lane. None stands for poison.
LaneFunction = Callable[..., int | None]


def _wrapping(compute: Callable[..., Array], rule: UndefinedRule) -> IntegerFunction:
    def function(width: int, *inputs: Value) -> Value:
        bits = compute(*[each.bits for each in inputs])
        if all(each.undefined is None for each in inputs):
            return Value(bits)
        return Value(bits, rule(inputs))

    return function


def _upward(inputs: Sequence[Value]) -> Array:
    mask = in_place(inputs)
    spread: Array = mask | -mask
    return spread


def _undefined_lanes(inputs: Sequence[Value]) -> Array:
    lanes = np.zeros(1, np.bool_)
    for each in inputs:
        if each.undefined is not None:
            lanes = lanes | (each.undefined != 0)
    return lanes


def _in_each_lane(compute: LaneFunction, width: int, inputs: Sequence[Array]) -> Value:
    columns = [array.tolist() for array in np.broadcast_arrays(*inputs)]
    results = [compute(width, *numbers) for numbers in zip(*columns)]
    # A count or a three-way comparison may have a result that is wider than its inputs.
    held = max(width, 64)
    value = Value(fitted(np.array([each or 0 for each in results], object), held))
    return spoilt(value, np.array([each is None for each in results]), held)


def _unsigned(compute: LaneFunction) -> IntegerFunction:
    def function(width: int, *inputs: Value) -> Value:
        value = _in_each_lane(compute, width, [each.bits for each in inputs])
        return spoilt(value, _undefined_lanes(inputs), max(width, 64))

    return function


def as_signed(number: int, width: int) -> int:
    return number - (number >> width - 1 << width)


def _signed(compute: LaneFunction, count: int = 2) -> IntegerFunction:
    """The first `count` inputs are signed."""

    def in_lane(width: int, *numbers: int) -> int | None:
        return compute(width, *[as_signed(n, width) for n in numbers[:count]], *numbers[count:])

    return _unsigned(in_lane)


def _moving(compute: LaneFunction, count: int = 1) -> IntegerFunction:
    """It only moves the bits of the first `count` inputs, to where the others say."""

    def function(width: int, *inputs: Value) -> Value:
        data, controls = inputs[:count], inputs[count:]
        value = _in_each_lane(compute, width, [each.bits for each in inputs])
        if any(each.undefined is not None for each in data):
            masks = [each.undefined_bits for each in data] + [each.bits for each in controls]
            marks = _in_each_lane(compute, width, masks).bits
            value = Value(value.bits, marks | value.undefined_bits)
        return spoilt(value, _undefined_lanes(controls), max(width, 64))

    return function


def counting(compute: LaneFunction) -> IntegerFunction:
    """The count is defined if it is the same with all undefined bits clear as with all set."""

    def function(width: int, source: Value) -> Value:
        if source.undefined is None:
            return _in_each_lane(compute, width, [source.bits])
        clear = _in_each_lane(compute, width, [source.bits & ~source.undefined])
        set_ = _in_each_lane(compute, width, [source.bits | source.undefined])
        return spoilt(clear, clear.bits != set_.bits, max(width, 64))

    return function


def _shift(move: Callable[[int, Array, Array], Array]) -> IntegerFunction:
    def function(width: int, source: Value, amount: Value) -> Value:
        is_oversized = amount.bits >= width
        places = np.where(is_oversized, 0, amount.bits).astype(source.bits.dtype)
        value = moved(source, lambda bits: move(width, bits, places))
        return spoilt(value, is_oversized | _undefined_lanes([amount]), width)

    return function


def _arithmetic_shift(width: int, bits: Array, places: Array) -> Array:
    sign = element(1 << width - 1, width).bits >> places
    shifted: Array = (bits >> places ^ sign) - sign
    return shifted


def _funnel(compute: LaneFunction) -> IntegerFunction:
    shift = _moving(compute, 2)

    def function(width: int, high: Value, low: Value, amount: Value) -> Value:
        if width.bit_count() == 1:
            amount = resized(amount, width.bit_length() - 1)
        return shift(width, high, low, amount)

    return function


_funnel_left = _funnel(lambda w, high, low, n: (high << w | low) << n % w >> w)
_funnel_right = _funnel(lambda w, high, low, n: (high << w | low) >> n % w)


def _quotient(width: int, a: int, b: int) -> int | None:
    if b == 0 or (b == -1 and a == -(1 << width - 1)):
        return None
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _remainder(width: int, a: int, b: int) -> int | None:
    quotient = _quotient(width, a, b)
    return None if quotient is None else a - quotient * b


def _clamp_signed(width: int, number: int) -> int:
    return max(-(1 << width - 1), min(number, ones(width - 1)))


def _clamp_unsigned(width: int, number: int) -> int:
    return max(0, min(number, ones(width)))


def _trailing_zeros(number: int) -> int:
    return (number & -number).bit_length() - 1


def _unsigned_field(width: int, source: int, offset: int, size: int) -> int | None:
    return source >> offset & ones(size) if offset + size <= width else None


def _signed_field(width: int, source: int, offset: int, size: int) -> int | None:
    bits = _unsigned_field(width, source, offset, size)
    return as_signed(bits, size) if bits else bits


def _swapped_bytes(width: int, number: int) -> int | None:
    return None if width % 8 else int.from_bytes(number.to_bytes(width // 8, "little"), "big")


def _comparison(compare: Callable[[Array, Array], Array], is_signed: bool) -> IntegerFunction:
    def function(width: int, a: Value, b: Value) -> Value:
        sign = 1 << width - 1
        holds = compare(a.bits ^ sign, b.bits ^ sign) if is_signed else compare(a.bits, b.bits)
        if a.undefined is None and b.undefined is None:
            return Value(holds)
        return Value(holds, _undefined_lanes((a, b)))

    return function


def _equality(compare: Callable[[Array, Array], Array]) -> IntegerFunction:
    def function(width: int, a: Value, b: Value) -> Value:
        holds = compare(a.bits, b.bits)
        if a.undefined is None and b.undefined is None:
            return Value(holds)
        undefined = in_place((a, b))
        return Value(holds, (undefined != 0) & ((a.bits ^ b.bits) & ~undefined == 0))

    return function


_ORDERS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}
INTEGER_PREDICATES: dict[str, IntegerFunction] = {
    "eq": _equality(operator.eq),
    "ne": _equality(operator.ne),
    **{f"u{name}": _comparison(order, is_signed=False) for name, order in _ORDERS.items()},
    **{f"s{name}": _comparison(order, is_signed=True) for name, order in _ORDERS.items()},
}


def _choosing(predicate: str) -> IntegerFunction:
    def function(width: int, a: Value, b: Value) -> Value:
        holds = INTEGER_PREDICATES[predicate](width, a, b)
        return spoilt(Value(np.where(holds.bits, a.bits, b.bits)), holds.undefined_bits, width)

    return function


_add = _wrapping(operator.add, _upward)
_subtract = _wrapping(operator.sub, _upward)
_multiply = _wrapping(operator.mul, _upward)
_and = _wrapping(operator.and_, of_and)
_leading_zeros_of_nonzero = counting(lambda w, a: w - a.bit_length() if a else None)
_trailing_zeros_of_nonzero = counting(lambda w, a: _trailing_zeros(a) if a else None)

UNARY: dict[str, IntegerFunction] = {
    "G_ABS": _signed(lambda w, a: abs(a)),
    "G_CTPOP": counting(lambda w, a: a.bit_count()),
    "G_CTLZ": counting(lambda w, a: w - a.bit_length()),
    "G_CTTZ": counting(lambda w, a: _trailing_zeros(a | 1 << w)),
    "G_CTLZ_ZERO_UNDEF": _leading_zeros_of_nonzero,
    "G_CTLZ_ZERO_POISON": _leading_zeros_of_nonzero,
    "G_CTTZ_ZERO_UNDEF": _trailing_zeros_of_nonzero,
    "G_CTTZ_ZERO_POISON": _trailing_zeros_of_nonzero,
    "G_CTLS": _signed(lambda w, a: w - 1 - max(a, ~a).bit_length()),
    "G_BSWAP": _moving(_swapped_bytes),
    "G_BITREVERSE": _moving(lambda w, a: int(f"{a:0{w}b}"[::-1], 2)),
    "G_FNEG": lambda w, a: Value(a.bits ^ 1 << w - 1, a.undefined),
    "G_FABS": lambda w, a: moved(a, lambda bits: bits & ones(w - 1)),
}
BINARY: dict[str, IntegerFunction] = {
    "G_ADD": _add,
    "G_SUB": _subtract,
    "G_MUL": _multiply,
    "G_AND": _and,
    "G_OR": _wrapping(operator.or_, of_or),
    "G_XOR": _wrapping(operator.xor, in_place),
    "G_SHL": _shift(lambda w, bits, places: bits << places),
    "G_LSHR": _shift(lambda w, bits, places: bits >> places),
    "G_ASHR": _shift(_arithmetic_shift),
    "G_ROTL": lambda w, a, n: _funnel_left(w, a, a, n),
    "G_ROTR": lambda w, a, n: _funnel_right(w, a, a, n),
    "G_UDIV": _unsigned(_quotient),
    "G_SDIV": _signed(_quotient),
    "G_UREM": _unsigned(_remainder),
    "G_SREM": _signed(_remainder),
    "G_UMULH": _unsigned(lambda w, a, b: a * b >> w),
    "G_SMULH": _signed(lambda w, a, b: a * b >> w),
    "G_UMIN": _choosing("ult"),
    "G_UMAX": _choosing("ugt"),
    "G_SMIN": _choosing("slt"),
    "G_SMAX": _choosing("sgt"),
    "G_ABDU": _unsigned(lambda w, a, b: abs(a - b)),
    "G_ABDS": _signed(lambda w, a, b: abs(a - b)),
    "G_UAVGFLOOR": _unsigned(lambda w, a, b: a + b >> 1),
    "G_SAVGFLOOR": _signed(lambda w, a, b: a + b >> 1),
    "G_UAVGCEIL": _unsigned(lambda w, a, b: a + b + 1 >> 1),
    "G_SAVGCEIL": _signed(lambda w, a, b: a + b + 1 >> 1),
    "G_UCMP": _unsigned(lambda w, a, b: (a > b) - (a < b)),
    "G_SCMP": _signed(lambda w, a, b: (a > b) - (a < b)),
    "G_UADDSAT": _unsigned(lambda w, a, b: _clamp_unsigned(w, a + b)),
    "G_USUBSAT": _unsigned(lambda w, a, b: _clamp_unsigned(w, a - b)),
    "G_SADDSAT": _signed(lambda w, a, b: _clamp_signed(w, a + b)),
    "G_SSUBSAT": _signed(lambda w, a, b: _clamp_signed(w, a - b)),
    "G_USHLSAT": _unsigned(lambda w, a, n: _clamp_unsigned(w, a << n) if n < w else None),
    "G_SSHLSAT": _signed(lambda w, a, n: _clamp_signed(w, a << n) if n < w else None, 1),
}
TERNARY: dict[str, IntegerFunction] = {
    "G_FSHL": _funnel_left,
    "G_FSHR": _funnel_right,
    "G_UBFX": _moving(_unsigned_field),
    "G_SBFX": _moving(_signed_field),
}


def _overflows(compute: Callable[..., int], is_signed: bool) -> IntegerFunction:
    clamp = _clamp_signed if is_signed else _clamp_unsigned

    def in_lane(width: int, *numbers: int) -> int:
        exact = compute(*numbers)
        return int(clamp(width, exact) != exact)

    flag = _signed(in_lane) if is_signed else _unsigned(in_lane)
    return lambda width, *inputs: resized(flag(width, *inputs), 1)


def _with_carry(function: IntegerFunction) -> IntegerFunction:
    """Only bit 0 of a carry counts, however wide its register is."""
    return lambda w, a, b, carry: function(w, a, b, resized(resized(carry, 1), w))


def _sum(a: int, b: int, carry: int) -> int:
    return a + b + carry


def _difference(a: int, b: int, borrow: int) -> int:
    return a - b - borrow


_add_with_carry = _with_carry(lambda w, a, b, carry: _add(w, _add(w, a, b), carry))
_subtract_with_borrow = _with_carry(lambda w, a, b, c: _subtract(w, _subtract(w, a, b), c))

#: A function for each of two results.
BINARY_PAIRS: dict[str, tuple[IntegerFunction, IntegerFunction]] = {
    "G_UADDO": (_add, _overflows(operator.add, is_signed=False)),
    "G_SADDO": (_add, _overflows(operator.add, is_signed=True)),
    "G_USUBO": (_subtract, _overflows(operator.sub, is_signed=False)),
    "G_SSUBO": (_subtract, _overflows(operator.sub, is_signed=True)),
    "G_UMULO": (_multiply, _overflows(operator.mul, is_signed=False)),
    "G_SMULO": (_multiply, _overflows(operator.mul, is_signed=True)),
    "G_UDIVREM": (BINARY["G_UDIV"], BINARY["G_UREM"]),
    "G_SDIVREM": (BINARY["G_SDIV"], BINARY["G_SREM"]),
}
TERNARY_PAIRS: dict[str, tuple[IntegerFunction, IntegerFunction]] = {
    "G_UADDE": (_add_with_carry, _with_carry(_overflows(_sum, is_signed=False))),
    "G_SADDE": (_add_with_carry, _with_carry(_overflows(_sum, is_signed=True))),
    "G_USUBE": (_subtract_with_borrow, _with_carry(_overflows(_difference, is_signed=False))),
    "G_SSUBE": (_subtract_with_borrow, _with_carry(_overflows(_difference, is_signed=True))),
}


def _saturating_truncation(
    read: Callable[[LaneFunction], IntegerFunction], clamp: Callable[[int, int], int]
) -> Callable[[Value, int, int], Value]:
    return lambda value, width, new_width: read(lambda w, a: clamp(new_width, a))(width, value)


def _zero_extended(value: Value, width: int, new_width: int) -> Value:
    return resized(value, new_width)


#: Each takes an element, its width and the result's width.
CASTS: dict[str, Callable[[Value, int, int], Value]] = {
    "G_TRUNC": _zero_extended,
    "G_ZEXT": _zero_extended,
    "G_PTRTOINT": _zero_extended,
    "G_INTTOPTR": _zero_extended,
    "G_SEXT": sign_extended,
    "G_ANYEXT": any_extended,
    "G_TRUNC_SSAT_S": _saturating_truncation(_signed, _clamp_signed),
    "G_TRUNC_SSAT_U": _saturating_truncation(_signed, _clamp_unsigned),
    "G_TRUNC_USAT_U": _saturating_truncation(_unsigned, _clamp_unsigned),
}

"""A value of up to 64 bits in every lane of a wave, with the bits of it that are undefined.

Invariant: an array is never changed once it is in a `Value`, so registers, traces and saved states
share arrays freely.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

#: Over the lanes of a wave, or of length 1 for what is the same in all of them.
Array = NDArray[Any]
#: For each lane of a wave, whether it takes part.
LaneSet = NDArray[np.bool_]

_PIECE = 1 << 16


class Value(NamedTuple):
    """`bits` is uint32 for up to 32 bits and uint64 for more, and is zero above the value's width.

    `undefined` has the same type, and a one for each undefined bit; None means that there is none.
    Either array may have length 1 while the other covers the wave. What `bits` has in an undefined
    place means nothing.
    """

    bits: Array
    undefined: Array | None = None

    @property
    def is_scalar(self) -> bool:
        return len(self.bits) == 1 and (self.undefined is None or len(self.undefined) == 1)

    @property
    def undefined_bits(self) -> Array:
        return np.zeros(1, self.bits.dtype) if self.undefined is None else self.undefined

    def in_lane(self, lane: int) -> "Value":
        """One lane's value, as a scalar."""
        bits, undefined = self
        if len(bits) > 1:
            bits = bits[lane : lane + 1]
        if undefined is not None and len(undefined) > 1:
            undefined = undefined[lane : lane + 1]
        return Value(bits, undefined if undefined is not None and undefined[0] else None)

    def from_lanes(self, sources: Array) -> "Value":
        """Lane i gets what lane `sources[i]` has."""
        bits, undefined = self
        if undefined is not None and len(undefined) > 1:
            undefined = undefined[sources]
        return Value(bits[sources] if len(bits) > 1 else bits, undefined)


#: A value of any width as 32-bit words, lowest first.
Words = Sequence[Value]


def storage_type(width: int) -> type[np.uint32] | type[np.uint64]:
    return np.uint32 if width <= 32 else np.uint64


def ones(width: int) -> int:
    return (1 << width) - 1


def constant(number: int, width: int = 32) -> Value:
    return Value(np.array([number & ones(width)], storage_type(width)))


def undefined_value(width: int = 32) -> Value:
    return Value(constant(0, width).bits, constant(-1, width).bits)


def constant_words(number: int, count: int) -> list[Value]:
    return [constant(number >> 32 * index) for index in range(count)]


ZERO = constant(0)
UNDEFINED = undefined_value()


def tabulated(count: int, dtype: DTypeLike, at: Callable[[Array], Array]) -> Array:
    """`at(np.arange(count))` in pieces, since its temporaries may be many times the result."""
    table = np.empty(count, dtype)
    for start in range(0, count, _PIECE):
        table[start : start + _PIECE] = at(np.arange(start, min(start + _PIECE, count)))
    return table


def merged(lanes: LaneSet, new: Value, old: Value) -> Value:
    """`new` in these lanes, and `old` in the others."""
    bits = np.where(lanes, new.bits, old.bits)
    if new.undefined is None:
        return Value(bits, None if old.undefined is None else old.undefined * ~lanes)
    if old.undefined is None:
        return Value(bits, new.undefined * lanes)
    return Value(bits, np.where(lanes, new.undefined, old.undefined))


def joined(low: Value, high: Value) -> Value:
    """Two 32-bit words as one 64-bit value."""
    bits = high.bits.astype(np.uint64) << 32 | low.bits
    if low.undefined is None and high.undefined is None:
        return Value(bits)
    return Value(bits, high.undefined_bits.astype(np.uint64) << 32 | low.undefined_bits)


def words_of(value: Value) -> list[Value]:
    bits, undefined = value
    if bits.itemsize == 4:
        return [value]
    low, high = bits.astype(np.uint32), (bits >> 32).astype(np.uint32)
    if undefined is None:
        return [Value(low), Value(high)]
    return [
        Value(low, undefined.astype(np.uint32)),
        Value(high, (undefined >> 32).astype(np.uint32)),
    ]


def bit_field(value: Value, offset: int, width: int) -> Value:
    """Some bits of a value, with zeros above them. `width` may reach past the value's own."""
    kind, mask = storage_type(width), ones(width)

    def cut(array: Array) -> Array:
        narrowed: Array = (array >> offset if offset else array).astype(kind, copy=False)
        return narrowed & mask

    return Value(cut(value.bits), None if value.undefined is None else cut(value.undefined))


def with_bit_field(whole: Value, offset: int, width: int, part: Value) -> Value:
    """`whole` with `width` bits from `offset` replaced by the low bits of `part`."""
    kind = whole.bits.dtype
    mask = kind.type(ones(width) << offset)

    def put(old: Array, new: Array) -> Array:
        replaced: Array = old & ~mask | new.astype(kind, copy=False) << offset & mask
        return replaced

    if whole.undefined is None and part.undefined is None:
        return Value(put(whole.bits, part.bits))
    return Value(put(whole.bits, part.bits), put(whole.undefined_bits, part.undefined_bits))


def lane_bits(mask: Value, wave_size: int) -> Value:
    """A scalar lane mask as a 0 or 1 in each lane."""

    def spread(array: Array) -> Array:
        octets = array.view(np.uint8)
        return np.unpackbits(octets, count=wave_size, bitorder="little").astype(np.uint32)

    return Value(spread(mask.bits), None if mask.undefined is None else spread(mask.undefined))


def lane_mask(flags: Value, lanes: LaneSet) -> Value:
    """A 0 or 1 in each lane as a scalar lane mask, which is zero outside `lanes`."""
    kind = storage_type(len(lanes))

    def gathered(array: Array) -> Array:
        return np.packbits(np.logical_and(array & 1, lanes), bitorder="little").view(kind)

    undefined = None if flags.undefined is None else gathered(flags.undefined)
    return Value(
        gathered(flags.bits), undefined if undefined is not None and undefined[0] else None
    )

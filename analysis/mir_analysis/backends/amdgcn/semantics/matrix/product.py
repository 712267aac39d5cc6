"""D = A * B + C over a whole wave. Matrix instructions ignore EXEC.

The ISA does not say how products of narrow floats are summed. Here the sum is made in float64 and
rounded once. An undefined element spoils just the row or column that it takes part in.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mir_analysis.backends.amdgcn.semantics.matrix.elements import MatrixElement, stacked, unstacked
from mir_analysis.execution import floats
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.places import WordsReader
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import Array, Value, Words
from mir_analysis.execution.wave import Wave, WaveAction
from mir_analysis.ir.operands import MachineOperand

Arithmetic = Callable[[Array, Array, Array], Array]


class MatrixValue(NamedTuple):
    """Elements may be undefined. Both arrays are indexed by block, row and column."""

    numbers: Array
    is_undefined: Array | None

    @property
    def transposed(self) -> "MatrixValue":
        return MatrixValue(
            self.numbers.mT, None if self.is_undefined is None else self.is_undefined.mT
        )


@dataclass(frozen=True)
class MatrixOperand:
    """Each register is ANDed with `kept` and XORed with `flipped`, as source modifiers ask."""

    read: WordsReader
    element: MatrixElement
    layout: Array
    kept: int = 0xFFFFFFFF
    flipped: int = 0

    def __call__(self, wave: Wave) -> MatrixValue:
        words = self.read(wave)
        registers = stacked([word.bits for word in words], wave.size) & self.kept ^ self.flipped
        numbers = self.element.bits(registers)[self.layout].view(self.element.dtype)
        if all(word.undefined is None for word in words):
            return MatrixValue(numbers, None)
        undefined = stacked([word.undefined_bits for word in words], wave.size)
        return MatrixValue(numbers, self.element.bits(undefined)[self.layout] != 0)


def register_count(operand: MachineOperand, decoder: Decoder) -> int:
    return len(decoder.place(operand).cells)


def matrix_operand(
    operand: MachineOperand, element: MatrixElement, layout: Array, count: int, decoder: Decoder
) -> MatrixOperand:
    """For an operand that must be `count` registers, or an inline constant."""
    if not operand.is_register:
        words = element.splat(decoder.number(operand), count)
        return MatrixOperand(lambda wave: words, element, layout)
    if register_count(operand, decoder) != count:
        raise NotModelled(f"{operand.text} is not {32 * count} bits wide")
    return MatrixOperand(decoder.words_reader(operand), element, layout)


def product(
    a: Callable[[Wave], MatrixValue],
    b: Callable[[Wave], MatrixValue],
    c: MatrixOperand,
    arithmetic: Arithmetic,
) -> WordsReader:
    """Gives the registers of D."""
    order = np.argsort(c.layout, axis=None)

    def multiply(wave: Wave) -> Words:
        left, right, addend = a(wave), b(wave), c(wave)
        numbers = arithmetic(left.numbers, right.numbers, addend.numbers).ravel()[order]
        bits = unstacked(numbers, wave.size)
        spoilt = _undefined_results(left, right, addend)
        if spoilt is None:
            return [Value(word) for word in bits]
        masks = -spoilt.ravel()[order].astype(f"u{numbers.itemsize}")
        return [Value(*word) for word in zip(bits, unstacked(masks, wave.size))]

    return multiply


def writing_all_lanes(result: MachineOperand, compute: WordsReader, decoder: Decoder) -> WaveAction:
    place = decoder.place(result)
    return lambda wave: place.write_words(wave, compute(wave), wave.all_lanes)


def _undefined_results(a: MatrixValue, b: MatrixValue, c: MatrixValue) -> Array | None:
    spoilt = np.zeros(c.numbers.shape, np.bool_)
    if a.is_undefined is not None:
        spoilt |= a.is_undefined.any(axis=2, keepdims=True)
    if b.is_undefined is not None:
        spoilt |= b.is_undefined.any(axis=1, keepdims=True)
    if c.is_undefined is not None:
        spoilt |= c.is_undefined
    return spoilt if spoilt.any() else None


# The kinds of `Arithmetic`


def _wide_sum(a: Array, b: Array, c: Array) -> Array:
    """A * B + C in float64, which for integers is exact."""
    total: Array = a.astype(np.float64) @ b.astype(np.float64) + c.astype(np.float64)
    return total


def rounded_once(a: Array, b: Array, c: Array) -> Array:
    return floats.rounded(_wide_sum(a, b, c), c.dtype)


def without_denormals(a: Array, b: Array, c: Array) -> Array:
    return floats.flushed(rounded_once(floats.flushed(a), floats.flushed(b), floats.flushed(c)))


def fused_in_turn(a: Array, b: Array, c: Array) -> Array:
    for k in range(a.shape[2]):
        left, right = np.broadcast_arrays(a[:, :, k : k + 1], b[:, k : k + 1])
        c = floats.fused_multiply_add(left.ravel(), right.ravel(), c.ravel()).reshape(c.shape)
    return c


def wrapping(a: Array, b: Array, c: Array) -> Array:
    return _wide_sum(a, b, c).astype(np.int64).astype(np.int32)


def saturating(a: Array, b: Array, c: Array) -> Array:
    return floats.saturated_integer(_wide_sum(a, b, c), 32, is_signed=True).astype(np.int32)

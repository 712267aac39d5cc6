"""A generic register as a list of elements, which are packed in its words from bit 0.

A scalar or a pointer is one element. An element of more than 64 bits is a `Value` whose arrays
hold Python integers. A lane mask is one element of one bit.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mir_analysis.execution.decoder import WIDEST_REGISTER, Decoder
from mir_analysis.execution.places import WordsReader
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import (
    Array,
    Value,
    Words,
    bit_field,
    joined,
    lane_mask,
    ones,
    storage_type,
    words_of,
)
from mir_analysis.execution.wave import Wave, WaveAction
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand
from mir_analysis.syntax.nodes import Kind

InstrDecoder = Callable[[MachineInstr, Decoder], WaveAction]
ElementsReader = Callable[[Wave], Sequence[Value]]
ElementsWriter = Callable[[Wave, Sequence[Value]], None]
#: Takes the wave, then one element of each input. Its result is cut or zero-extended to fit.
ElementFunction = Callable[..., Value]


class ElementLayout(NamedTuple):
    width: int
    length: int = 1
    is_bfloat: bool = False

    @property
    def size(self) -> int:
        return self.width * self.length


def layout_of(operand: MachineOperand, decoder: Decoder) -> ElementLayout:
    if operand.kind is Kind.IMMEDIATE:
        return ElementLayout(64)
    place = decoder.place(operand)
    type_ = decoder.function.registers[operand.name].type if operand.is_virtual else None
    if type_ is None or operand.subreg:
        return ElementLayout(1 if place.is_lane_mask else place.width)
    if type_.is_scalable:
        raise NotModelled("scalable vectors are not modelled")
    width = type_.element.size_bits(decoder.target.pointer_size)
    layout = ElementLayout(width, max(1, type_.length), type_.letters == "bf")
    if not 0 < layout.size <= WIDEST_REGISTER:
        raise NotModelled(f"the type of {operand.name} must have 1 to {WIDEST_REGISTER:,} bits")
    return layout


def operands_of(instr: MachineInstr, count: int) -> list[MachineOperand]:
    """The explicit operands but for an intrinsic's name, of which there must be `count`."""
    operands = [op for op in instr.explicit_operands if op.kind is not Kind.INTRINSIC]
    if len(operands) != count:
        raise NotModelled(f"it has {len(operands)} operands, and needs {count}")
    return operands


def elementwise(
    result: MachineOperand,
    inputs: Sequence[MachineOperand],
    function: ElementFunction,
    decoder: Decoder,
    whole_mask: bool = False,
) -> WaveAction:
    """An input that is no vector goes with each element of those that are."""
    width, length, _ = layout_of(result, decoder)
    if any(layout_of(each, decoder).length not in (1, length) for each in inputs):
        raise NotModelled("its vectors differ in length")
    readers = [elements_reader(each, decoder) for each in inputs]
    write = elements_writer(result, decoder, whole_mask)

    def on_scalars(wave: Wave) -> None:
        write(wave, [resized(function(wave, *[read(wave)[0] for read in readers]), width)])

    def on_vectors(wave: Wave) -> None:
        vectors = [read(wave) for read in readers]
        rows = [[vector[index % len(vector)] for vector in vectors] for index in range(length)]
        write(wave, [resized(function(wave, *row), width) for row in rows])

    return on_scalars if length == 1 else on_vectors


# Registers


def bits_reader(operand: MachineOperand, decoder: Decoder) -> WordsReader:
    """All of an operand as words. A lane mask gives each lane its own bit."""
    if operand.is_register and decoder.place(operand).is_lane_mask:
        flags = decoder.mask_reader(operand)
        return lambda wave: [flags(wave)]
    return decoder.words_reader(operand, 2)


def bits_writer(
    operand: MachineOperand, decoder: Decoder, whole_mask: bool = False
) -> Callable[[Wave, Words], None]:
    """A lane mask is cleared in the inactive lanes, unless `whole_mask` is set."""
    write = decoder.words_writer(operand)
    if not decoder.place(operand).is_lane_mask:
        return write

    def write_mask(wave: Wave, words: Words) -> None:
        write(wave, words_of(lane_mask(words[0], wave.all_lanes if whole_mask else wave.lanes)))

    return write_mask


def elements_reader(operand: MachineOperand, decoder: Decoder) -> ElementsReader:
    layout, read = layout_of(operand, decoder), bits_reader(operand, decoder)
    if operand.is_register and layout.size > decoder.place(operand).width:
        raise NotModelled(f"the type of {operand.name} is wider than its class")
    if layout.width == 32:
        return lambda wave: read(wave)[: layout.length]
    return lambda wave: unpacked(read(wave), layout)


def elements_writer(
    operand: MachineOperand, decoder: Decoder, whole_mask: bool = False
) -> ElementsWriter:
    width, write = layout_of(operand, decoder).width, bits_writer(operand, decoder, whole_mask)
    if width == 32:
        return write
    return lambda wave, elements: write(wave, packed((each, width) for each in elements))


# Elements


def fitted(numbers: Array, width: int) -> Array:
    """The low `width` bits of integers of any type, as an element holds them."""
    if width > 64:
        wide: Array = numbers.astype(object) & ones(width)
        return wide
    if numbers.dtype == object:
        numbers = numbers & ones(width)
    held: Array = numbers.astype(storage_type(width), copy=False)
    return held if width in (32, 64) else held & ones(width)


def resized(value: Value, width: int) -> Value:
    """Cut, or extended with zeros."""
    bits, undefined = value
    return Value(fitted(bits, width), None if undefined is None else fitted(undefined, width))


def element(number: int, width: int) -> Value:
    return Value(fitted(np.array([number], object), width))


def undefined_element(width: int) -> Value:
    return Value(element(0, width).bits, element(-1, width).bits)


def spoilt(value: Value, lanes: Array, width: int) -> Value:
    """All undefined in the lanes where `lanes` is not zero."""
    if not lanes.any():
        return value
    mask = element(-1, width).bits * (lanes != 0)
    return Value(value.bits, mask | fitted(value.undefined_bits, width))


def moved(value: Value, move: Callable[[Array], Array]) -> Value:
    """Moves the bits of a value, and the marks of its undefined ones with them."""
    return Value(move(value.bits), None if value.undefined is None else move(value.undefined))


def sign_extended(value: Value, width: int, new_width: int) -> Value:
    sign = 1 << width - 1
    wide = resized(resized(value, width), max(width, new_width))
    return resized(moved(wide, lambda bits: (bits ^ sign) - sign), new_width)


def any_extended(value: Value, width: int, new_width: int) -> Value:
    wide = resized(value, new_width)
    return Value(wide.bits, wide.undefined_bits | ones(new_width) & ~ones(width))


def unpacked(words: Words, layout: ElementLayout) -> list[Value]:
    return [field(words, offset, layout.width) for offset in range(0, layout.size, layout.width)]


def field(words: Words, offset: int, width: int) -> Value:
    """`width` bits from `offset`, as an element."""
    covering, shift = words[offset // 32 : (offset + width + 31) // 32], offset % 32
    if len(covering) <= 2:
        whole = covering[0] if len(covering) == 1 else joined(*covering)
        return whole if width == 32 * len(covering) else bit_field(whole, shift, width)

    def gathered(arrays: Iterable[Array]) -> Array:
        total = sum(array.astype(object) << 32 * index for index, array in enumerate(arrays))
        return fitted(np.asarray(total) >> shift, width)

    bits = gathered(word.bits for word in covering)
    if all(word.undefined is None for word in covering):
        return Value(bits)
    return Value(bits, gathered(word.undefined_bits for word in covering))


def packed(parts: Iterable[tuple[Value, int]]) -> list[Value]:
    """Elements, each with its width, one after the other from bit 0."""
    words: list[Value] = []
    size = 0
    for value, width in parts:
        for index, piece in enumerate(_pieces(value, width)):
            shift = size % 32
            size += min(32, width - 32 * index)
            if not shift:
                words.append(piece)
                continue
            low, high = words_of(_shifted_left(resized(piece, 64), shift))
            words[-1] = _overlaid(words[-1], low)
            if size > 32 * len(words):
                words.append(high)
    return words


def _pieces(value: Value, width: int) -> list[Value]:
    if width <= 64:
        return words_of(value)
    return [_word_at(value, offset) for offset in range(0, width, 32)]


def _word_at(value: Value, offset: int) -> Value:
    return moved(value, lambda bits: fitted(bits >> offset, 32))


def _shifted_left(value: Value, shift: int) -> Value:
    return moved(value, lambda bits: bits << shift)


def _overlaid(one: Value, other: Value) -> Value:
    if one.undefined is None and other.undefined is None:
        return Value(one.bits | other.bits)
    return Value(one.bits | other.bits, one.undefined_bits | other.undefined_bits)

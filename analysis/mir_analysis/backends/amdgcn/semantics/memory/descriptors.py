"""Buffer descriptors: the addresses that they give, and which accesses they let through.

An access that is out of range reads zero and writes nothing. Each dword is judged on its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mir_analysis.backends.amdgcn.semantics import address_spaces
from mir_analysis.backends.amdgcn.semantics.address_spaces import GLOBAL, LANE_NUMBERS, PRIVATE
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.memory import MOST_PRIVATE_BYTES
from mir_analysis.execution.operation import Operation
from mir_analysis.execution.places import ValueReader
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import ZERO, Array, LaneSet, Value, Words, ones
from mir_analysis.execution.wave import Wave
from mir_analysis.ir.operands import MachineOperand

#: The values of OOB_SELECT, a field since gfx10.
_INDEX_AND_OFFSET, _INDEX_ONLY, _ONLY_IF_EMPTY, _RAW = range(4)


class BufferDescriptor(NamedTuple):
    """`element_size` is 0 unless the buffer is swizzled. `range_check` is None before gfx10."""

    base: int
    stride: int
    records: int
    element_size: int
    index_stride: int
    adds_lane: bool
    range_check: int | None


class DescriptorReader:
    def __init__(self, operand: MachineOperand, decoder: Decoder) -> None:
        if decoder.target.has_feature("45-bit-num-records-buffer-resource"):
            raise NotModelled("this target's buffer descriptors are not modelled")
        self._read = decoder.words_reader(operand, 4)
        self._has_range_field = decoder.target.has_feature("gfx10-insts")
        self._element_sizes = (
            (0, 4, 8, 16) if decoder.target.has_feature("gfx11-insts") else (0, 0, 4, 4)
        )

    def __call__(self, wave: Wave) -> BufferDescriptor:
        words = self._read(wave)
        if len(words) != 4:
            raise NotModelled("its buffer descriptor is not four dwords")
        low, high, records, flags = (uniform(wave, word, "the buffer descriptor") for word in words)
        return BufferDescriptor(
            base=(high & 0xFFFF) << 32 | low,
            stride=high >> 16 & ones(14),
            records=records,
            element_size=self._element_sizes[high >> 30],
            index_stride=8 << (flags >> 21 & 3),
            adds_lane=bool(flags >> 23 & 1),
            range_check=flags >> 28 & 3 if self._has_range_field else None,
        )


def uniform(wave: Wave, value: Value, what: str) -> int:
    """Until llc has put a loop around the instruction, a scalar operand may differ by lane."""
    if value.undefined is None and len(value.bits) == 1:
        return int(value.bits[0])
    number = wave.number(value, what)
    if ((wave.defined(value, what) != number) & wave.lanes).any():
        raise NotModelled(f"{what} differs between lanes")
    return number


class _BufferPiece(NamedTuple):
    """Some bytes of an access, and the lanes for which they are in range."""

    space: int
    address: Value
    size: int
    lanes: LaneSet


@dataclass(frozen=True, slots=True)
class BufferLocation:
    """`offset` is the sum of the lane's and the instruction's, which wraps at 32 bits."""

    descriptor: DescriptorReader
    index: ValueReader | None
    offset: ValueReader
    scalar_offset: ValueReader

    def load(self, wave: Wave, size: int) -> Words:
        words = [
            word
            for space, address, length, lanes in self._pieces(wave, size)
            for word in address_spaces.load(wave, space, address, length, lanes)
        ]
        return words or [ZERO]

    def store(self, wave: Wave, size: int, words: Words) -> None:
        for dword, (space, address, length, lanes) in enumerate(self._pieces(wave, size)):
            address_spaces.store(wave, space, address, length, words[dword:], lanes)

    def atomic(self, wave: Wave, update: Operation, data: Sequence[Value]) -> Value:
        size = update.result.width // 8
        for space, address, _, lanes in self._pieces(wave, size, is_atomic=True):
            return address_spaces.atomic(wave, space, address, update, data, lanes)
        return ZERO

    def _pieces(self, wave: Wave, size: int, is_atomic: bool = False) -> list[_BufferPiece]:
        """The whole access, or else each of its dwords. Nothing if no lane is active."""
        if not wave.exec_mask:
            return []
        buffer = self.descriptor(wave)
        scalar_offset = uniform(wave, self.scalar_offset(wave), "the scalar offset")
        offset = wave.defined(self.offset(wave), "the offset")
        if buffer.adds_lane and self.index is None and buffer.base < MOST_PRIVATE_BYTES * wave.size:
            # The base and the scalar offset count the bytes of all lanes together.
            start = (buffer.base + scalar_offset & ones(32)) // wave.size
            return [_BufferPiece(PRIVATE, Value(offset + start), size, wave.lanes)]
        index = wave.defined(self.index(wave), "the index") if self.index else ZERO.bits
        if buffer.adds_lane:
            index = index + LANE_NUMBERS[wave.size].astype(np.uint32)
        index, offset = index.astype(np.uint64), offset.astype(np.uint64)

        def piece(start: int, length: int) -> _BufferPiece:
            own = offset + start & ones(32)
            address = _position(buffer, index, own) + (buffer.base + scalar_offset)
            fits = self._in_range(buffer, index, own + length, scalar_offset)
            lanes = wave.lanes if fits.all() else wave.lanes & fits
            return _BufferPiece(GLOBAL, Value(address), length, lanes)

        whole = piece(0, size)
        if size <= 4 or is_atomic or (whole.lanes is wave.lanes and not buffer.element_size):
            return [whole]
        return [piece(start, min(4, size - start)) for start in range(0, size, 4)]

    def _in_range(self, buffer: BufferDescriptor, index: Array, end: Array, skipped: int) -> Array:
        """`end` is the offset just past the access, and `skipped` the scalar offset."""
        check, records = buffer.range_check, buffer.records
        if check is None:
            if buffer.adds_lane and self.index is None:
                return np.ones(1, np.bool_)
            return index < records if self.index and buffer.stride else end + skipped <= records
        if check == _ONLY_IF_EMPTY:
            return np.array([records != 0])
        if check == _INDEX_ONLY:
            return index < records
        if check == _INDEX_AND_OFFSET or (buffer.element_size and buffer.stride):
            return (index < records) & (end <= buffer.stride)
        return end + skipped <= records


def _position(buffer: BufferDescriptor, index: Array, offset: Array) -> Array:
    """A swizzled buffer interleaves the elements of `index_stride` records."""
    element, group = buffer.element_size, buffer.index_stride
    position: Array = index * buffer.stride + offset
    if element:
        row = index // group * buffer.stride + offset // element * element
        position = row * group + index % group * element + offset % element
    return position

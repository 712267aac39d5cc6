"""Where a register operand's value is kept, and how it is read and written there.

A vector register is written only in the active lanes. A scalar one is written whole, whatever
EXEC is. Guarded by tests/execution/test_core.py.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

import numpy as np

from mir_analysis.execution.values import (
    UNDEFINED,
    LaneSet,
    Value,
    Words,
    bit_field,
    joined,
    lane_mask,
    merged,
    ones,
    with_bit_field,
    words_of,
)
from mir_analysis.execution.wave import RegisterCells, Wave

ValueReader = Callable[[Wave], Value]
WordsReader = Callable[[Wave], Words]


class ValueWriter(Protocol):
    def __call__(self, wave: Wave, value: Value, lanes: LaneSet | None = None, /) -> None:
        """`lanes` takes the place of EXEC."""


class Storage(Enum):
    SCALAR = auto()
    VECTOR = auto()
    #: A scalar register that generic code treats as one bit in each lane.
    LANE_MASK = auto()
    #: The same, but a write keeps the bits of the inactive lanes, as in AMDGPU's `vreg_1`.
    LANE_FLAGS = auto()
    #: It reads as its initial value, whatever is written.
    CONSTANT = auto()


@dataclass(frozen=True, slots=True)
class RegisterPlace:
    """`width` bits of these cells, from bit `shift` of the first. `after_write` is for EXEC."""

    cells: tuple[str, ...]
    width: int
    storage: Storage
    is_virtual: bool = False
    shift: int = 0
    after_write: Callable[[Wave], None] | None = None

    @property
    def is_lane_mask(self) -> bool:
        return self.storage in (Storage.LANE_MASK, Storage.LANE_FLAGS)

    @property
    def is_per_lane(self) -> bool:
        """Whether a write leaves the inactive lanes alone."""
        return self.storage in (Storage.VECTOR, Storage.LANE_FLAGS)

    def part(self, offset: int, width: int) -> "RegisterPlace":
        start = self.shift + offset
        cells = self.cells[start // 32 : (start + width + 31) // 32]
        return RegisterPlace(
            cells, width, self.storage, self.is_virtual, start % 32, self.after_write
        )

    def read_words(self, wave: Wave) -> Words:
        cells = wave.virtual if self.is_virtual else wave.physical
        if self.width < 32:
            return [bit_field(cells[self.cells[0]], self.shift, self.width)]
        return [cells[cell] for cell in self.cells]

    def undefined_words(self, wave: Wave) -> Words:
        """What it holds where the code leaves that open."""
        stand_in = wave.execution.stand_in
        if stand_in is None:
            return [UNDEFINED] * len(self.cells)
        words = [stand_in(cell, self.storage) for cell in self.cells]
        return [bit_field(words[0], self.shift, self.width)] if self.width < 32 else words

    def write_words(self, wave: Wave, words: Words, lanes: LaneSet | None = None) -> None:
        """Words that are lacking at the end are undefined, and any too many are dropped."""
        cells = wave.virtual if self.is_virtual else wave.physical
        lanes = wave.lanes if lanes is None else lanes
        if self.width < 32:
            words = [with_bit_field(cells[self.cells[0]], self.shift, self.width, words[0])]
        elif len(words) < len(self.cells):
            words = [*words, *[UNDEFINED] * (len(self.cells) - len(words))]
        if self.storage is Storage.VECTOR:
            for cell, word in zip(self.cells, words):
                cells[cell] = word if lanes is wave.all_lanes else merged(lanes, word, cells[cell])
        elif self.storage is Storage.LANE_FLAGS:
            self._write_flags(cells, words, lanes)
        elif self.storage is not Storage.CONSTANT:
            for cell, word in zip(self.cells, words):
                cells[cell] = word if word.is_scalar else self._scalar(wave, word, cells[cell])
        if self.after_write:
            self.after_write(wave)

    def reader(self, width: int) -> ValueReader:
        """Of its low `width` bits, at most 64. A narrower register is extended with zeros."""
        first, is_virtual = self.cells[0], self.is_virtual
        if width > 32 and len(self.cells) > 1:
            pair = self.part(0, 64)
            if width == 64:
                return lambda wave: joined(*pair.read_words(wave))
            return lambda wave: bit_field(joined(*pair.read_words(wave)), 0, width)
        if width == 32 and self.width >= 32:
            if is_virtual:
                return lambda wave: wave.virtual[first]
            return lambda wave: wave.physical[first]
        low = self.part(0, min(width, self.width))
        if width <= 32:
            return lambda wave: low.read_words(wave)[0]
        return lambda wave: bit_field(low.read_words(wave)[0], 0, width)

    def writer(self) -> ValueWriter:
        if self.storage is not Storage.VECTOR or self.width != 32:
            return lambda wave, value, lanes=None: self.write_words(wave, words_of(value), lanes)
        cell, is_virtual = self.cells[0], self.is_virtual

        # Most results go to one 32-bit vector register.
        def write(wave: Wave, value: Value, lanes: LaneSet | None = None) -> None:
            cells = wave.virtual if is_virtual else wave.physical
            lanes = wave.lanes if lanes is None else lanes
            cells[cell] = value if lanes is wave.all_lanes else merged(lanes, value, cells[cell])

        return write

    def _write_flags(self, cells: RegisterCells, words: Words, lanes: LaneSet) -> None:
        written = words_of(lane_mask(Value(np.ones(1, np.uint32)), lanes))
        for cell, new, (mask, _) in zip(self.cells, words, written):
            old = cells[cell]
            undefined = new.undefined_bits & mask | old.undefined_bits & ~mask
            cells[cell] = Value(new.bits & mask | old.bits & ~mask, undefined).in_lane(0)

    def _scalar(self, wave: Wave, word: Value, old: Value) -> Value:
        """Straight after selection, a virtual scalar register may still hold a divergent value."""
        first = word.in_lane(wave.first_lane)
        if not self.is_virtual:
            return first
        mask = ones(min(32, self.width))
        differs = (word.bits ^ first.bits | word.undefined_bits ^ first.undefined_bits) & mask
        return merged(wave.lanes, word, old) if differs.any(where=wave.lanes) else first

"""Where an instruction's lanes access memory, apart from what they do there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mir_analysis.backends.amdgcn.semantics import address_spaces
from mir_analysis.execution.operation import Operation
from mir_analysis.execution.places import ValueReader
from mir_analysis.execution.undefined import in_place
from mir_analysis.execution.values import ZERO, Array, Value, Words, constant
from mir_analysis.execution.wave import Wave


class AccessLocation(Protocol):
    def load(self, wave: Wave, size: int) -> Words: ...

    def store(self, wave: Wave, size: int, words: Words) -> None: ...

    def atomic(self, wave: Wave, update: Operation, data: Sequence[Value]) -> Value: ...


@dataclass(frozen=True, slots=True)
class PointerLocation:
    """An address in one of LLVM's address spaces."""

    space: int
    address: ValueReader

    def load(self, wave: Wave, size: int) -> Words:
        return address_spaces.load(wave, self.space, self.address(wave), size)

    def store(self, wave: Wave, size: int, words: Words) -> None:
        address_spaces.store(wave, self.space, self.address(wave), size, words)

    def atomic(self, wave: Wave, update: Operation, data: Sequence[Value]) -> Value:
        return address_spaces.atomic(wave, self.space, self.address(wave), update, data)


def sum_reader(terms: Sequence[ValueReader], offset: int = 0, width: int = 32) -> ValueReader:
    """An address that wraps at `width` bits. It is undefined in a lane where any term is."""
    if len(terms) == 1 and not offset:
        return terms[0]
    start = constant(offset, width).bits

    def total(wave: Wave) -> Value:
        bits, spoilt = start, []
        for read in terms:
            term = read(wave)
            bits = bits + term.bits
            if term.undefined is not None:
                spoilt.append(term)
        return Value(bits, in_place(spoilt).astype(bits.dtype) if spoilt else None)

    return total


def mapped(read: ValueReader, change: Callable[[Array], Array]) -> ValueReader:
    """`change` only moves or copies bits, so it does the same to the undefined ones."""

    def changed(wave: Wave) -> Value:
        bits, undefined = read(wave)
        return Value(change(bits), None if undefined is None else change(undefined))

    return changed


def lane_offsets(stride: int, wave_size: int) -> ValueReader:
    offsets = Value(np.arange(wave_size, dtype=np.uint32) * stride)
    return lambda wave: offsets


def read_zero(wave: Wave) -> Value:
    return ZERO

"""LLVM's address spaces for AMDGPU, and which memory an address in each belongs to."""

from collections.abc import Iterator

import numpy as np

from mir_analysis.execution.memory import AddressSpace, ByteRows, rows_of, words_from
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import Array, LaneSet, Value, Words, ones
from mir_analysis.execution.wave import Wave

FLAT, GLOBAL, REGION, LOCAL, CONSTANT, PRIVATE, CONSTANT_32BIT = range(7)
#: The high halves of the flat addresses of LDS and of private memory.
SHARED_APERTURE, PRIVATE_APERTURE = 0x1_0000, 0x2_0000


def load(wave: Wave, space: int, address: Value, size: int, lanes: LaneSet | None = None) -> Words:
    """`lanes` default to the active ones. The others get zeros."""
    numbers = np.flatnonzero(wave.lanes if lanes is None else lanes)
    rows = ByteRows(*np.zeros((2, len(numbers), size), np.uint8))
    for memory, chosen, addresses in routed(wave, space, address, lanes):
        rows.data[chosen], rows.undefined[chosen] = memory.load(numbers[chosen], addresses, size)
    return words_from(rows, numbers, wave.size)


def store(
    wave: Wave, space: int, address: Value, size: int, words: Words, lanes: LaneSet | None = None
) -> None:
    numbers = np.flatnonzero(wave.lanes if lanes is None else lanes)
    for memory, chosen, addresses in routed(wave, space, address, lanes):
        memory.store(numbers[chosen], addresses, rows_of(words, size, numbers[chosen]))


def routed(
    wave: Wave, space: int, address: Value, lanes: LaneSet | None
) -> Iterator[tuple[AddressSpace, Array | slice, Array]]:
    """Each memory that is accessed, by which of the lanes that take part, and at what addresses."""
    lanes = wave.lanes if lanes is None else lanes
    bits = wave.defined(address, "the address", lanes).astype(np.uint64)
    addresses = bits[lanes] if len(bits) > 1 else bits.repeat(np.count_nonzero(lanes))
    if not len(addresses):
        return
    if space in (GLOBAL, CONSTANT, CONSTANT_32BIT):
        yield wave.execution.memory, slice(None), addresses
    elif space == LOCAL:
        yield wave.group.shared_memory, slice(None), addresses
    elif space == PRIVATE:
        yield wave.private_memory, slice(None), addresses
    elif space == FLAT:
        is_shared, is_private = addresses >> 32 == [[SHARED_APERTURE], [PRIVATE_APERTURE]]
        choices: list[tuple[AddressSpace, Array, int]] = [
            (wave.execution.memory, ~(is_shared | is_private), ones(64)),
            (wave.group.shared_memory, is_shared, ones(32)),
            (wave.private_memory, is_private, ones(32)),
        ]
        for memory, chosen, mask in choices:
            if chosen.any():
                yield memory, chosen, addresses[chosen] & mask
    else:
        raise NotModelled(f"address space {space} is not modelled")

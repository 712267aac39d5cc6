"""LLVM's address spaces for AMDGPU, and which memory an address in each belongs to."""

from collections.abc import Sequence

import numpy as np

from mir_analysis.execution.atomics import apply_atomic
from mir_analysis.execution.memory import AddressSpace, ByteRows, WaveAccess, rows_of, words_from
from mir_analysis.execution.operation import Operation
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import Array, LaneSet, Value, Words, ones, storage_type
from mir_analysis.execution.wave import Wave

FLAT, GLOBAL, REGION, LOCAL, CONSTANT, PRIVATE, CONSTANT_32BIT = range(7)
#: The high halves of the flat addresses of LDS and of private memory.
SHARED_APERTURE, PRIVATE_APERTURE = 0x1_0000, 0x2_0000
#: 0, 1, 2 and so on, for each size of wave.
LANE_NUMBERS = {size: np.arange(size) for size in (32, 64)}

_SAME_FOR_ALL_LANES = (GLOBAL, CONSTANT, CONSTANT_32BIT, LOCAL)


def load(wave: Wave, space: int, address: Value, size: int, lanes: LaneSet | None = None) -> Words:
    """`lanes` default to the active ones. If they are given, the others get zeros."""
    _note(wave, space, address, size, lanes, loads=True, stores=False)
    if lanes is None and address.is_scalar and space in _SAME_FOR_ALL_LANES and wave.exec_mask:
        wave.defined(address, "the address")
        memory = wave.group.shared_memory if space == LOCAL else wave.execution.memory
        return memory.load_once(wave.first_lane, int(address.bits[0]), size)
    parts = _routed(wave, space, address, lanes)
    if len(parts) == 1:
        memory_of_all, numbers, addresses = parts[0]
        return words_from(memory_of_all.load(numbers, addresses, size), numbers, wave.size)
    rows = ByteRows(*np.zeros((2, wave.size, size), np.uint8))
    for own, numbers, addresses in parts:
        rows.data[numbers], rows.undefined[numbers] = own.load(numbers, addresses, size)
    return words_from(rows, LANE_NUMBERS[wave.size], wave.size)


def store(
    wave: Wave, space: int, address: Value, size: int, words: Words, lanes: LaneSet | None = None
) -> None:
    _note(wave, space, address, size, lanes, loads=False, stores=True)
    for memory, numbers, addresses in _routed(wave, space, address, lanes):
        memory.store(numbers, addresses, rows_of(words, size, numbers))


def atomic(
    wave: Wave,
    space: int,
    address: Value,
    update: Operation,
    data: Sequence[Value],
    lanes: LaneSet | None = None,
) -> Value:
    """What each lane found in memory. Those that take no part get zeros."""
    _note(wave, space, address, update.result.width // 8, lanes, loads=True, stores=True)
    bits, undefined = np.zeros((2, wave.size), storage_type(update.result.width))
    for memory, numbers, addresses in _routed(wave, space, address, lanes):
        found = apply_atomic(memory, numbers, addresses, update, data, wave.mode)
        bits[numbers], undefined[numbers] = found.bits, found.undefined_bits
    return Value(bits, undefined if undefined.any() else None)


def _note(
    wave: Wave,
    space: int,
    address: Value,
    size: int,
    lanes: LaneSet | None,
    *,
    loads: bool,
    stores: bool,
) -> None:
    if wave.execution.accesses is not None:
        parts = _routed(wave, space, address, lanes)
        wave.execution.accesses += [WaveAccess(*part, size, loads, stores) for part in parts]


def _routed(
    wave: Wave, space: int, address: Value, lanes: LaneSet | None
) -> list[tuple[AddressSpace, Array, Array]]:
    """Each memory that is accessed, the numbers of the lanes that do so, and their addresses."""
    lanes = wave.lanes if lanes is None else lanes
    numbers = LANE_NUMBERS[wave.size] if lanes is wave.all_lanes else lanes.nonzero()[0]
    if not len(numbers):
        return []
    addresses = wave.defined(address, "the address", lanes).astype(np.uint64, copy=False)
    if len(addresses) != len(numbers):
        addresses = addresses[numbers] if len(addresses) > 1 else addresses.repeat(len(numbers))
    if space in (GLOBAL, CONSTANT, CONSTANT_32BIT):
        return [(wave.execution.memory, numbers, addresses)]
    if space == LOCAL:
        return [(wave.group.shared_memory, numbers, addresses)]
    if space == PRIVATE:
        return [(wave.private_memory, numbers, addresses)]
    if space != FLAT:
        raise NotModelled(f"address space {space} is not modelled")
    apertures = addresses >> 32
    is_shared, is_private = apertures == SHARED_APERTURE, apertures == PRIVATE_APERTURE
    choices: list[tuple[AddressSpace, Array, int]] = [
        (wave.execution.memory, ~(is_shared | is_private), ones(64)),
        (wave.group.shared_memory, is_shared, ones(32)),
        (wave.private_memory, is_private, ones(32)),
    ]
    return [
        (memory, numbers[chosen], addresses[chosen] & mask)
        for memory, chosen, mask in choices
        if chosen.any()
    ]

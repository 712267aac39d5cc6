"""Moves between lanes as functions on values, for instructions and intrinsics alike."""

from functools import lru_cache

import numpy as np

from mir_analysis.backends.amdgcn.semantics.dpp import DppMove
from mir_analysis.execution.undefined import everywhere, upward
from mir_analysis.execution.values import ZERO, Array, Value, joined, merged, ones, words_of
from mir_analysis.execution.wave import Wave


def readfirstlane(wave: Wave, value: Value) -> Value:
    return value.in_lane(wave.first_lane)


def readlane(wave: Wave, value: Value, lane: Value) -> Value:
    """The lane need not be active."""
    lane = readfirstlane(wave, lane)
    return spoilt_by(value.in_lane(int(lane.bits[0]) % wave.size), lane)


def writelane(wave: Wave, value: Value, lane: Value, old: Value) -> Value:
    """The result is for all lanes, active or not."""
    lane = readfirstlane(wave, lane)
    is_chosen = np.arange(wave.size) == int(lane.bits[0]) % wave.size
    return spoilt_by(merged(is_chosen, readfirstlane(wave, value), old), lane)


def mbcnt(wave: Wave, mask: Value, addend: Value, is_high: bool) -> Value:
    """Counts the bits of one half of a lane mask that belong to lower lanes."""
    below = _lanes_below(wave.size)[is_high].bits
    total = np.bitwise_count(mask.bits & below) + addend.bits
    undefined = None if addend.undefined is None else upward([addend]).astype(np.uint32)
    return spoilt_by(Value(total, undefined), _masked(mask, below))


def bpermute(wave: Wave, address: Value, data: Value, fetches_inactive: bool = False) -> Value:
    """Each lane reads from the lane at its byte address. An inactive lane gives zero."""
    sources, used = _addressed_lanes(wave, address)
    moved = data.from_lanes(sources) if fetches_inactive else _from_active(wave, data, sources)
    return spoilt_by(moved, used)


def permute(wave: Wave, address: Value, data: Value) -> Value:
    """Each active lane sends to the lane at its byte address, and the highest sender wins."""
    targets, used = _addressed_lanes(wave, address)
    senders = np.full(wave.size, -1)
    np.maximum.at(senders, targets[wave.lanes], np.flatnonzero(wave.lanes))
    is_doubtful = (used.undefined_bits * wave.lanes).any()
    received = merged(senders >= 0, data.from_lanes(senders), ZERO)
    return spoilt_by(received, Value(ZERO.bits, np.array([is_doubtful])))


def swizzle(wave: Wave, value: Value, pattern: int) -> Value:
    return _from_active(wave, value, _swizzled_lanes(pattern & ones(16), wave.size))


def permlane16(
    wave: Wave,
    old: Value,
    value: Value,
    selector: Value,
    crosses_rows: bool,
    fetches_inactive: bool,
    bound_ctrl: bool,
) -> Value:
    """The low four bits of `selector` choose a lane of the same row, or of its neighbour."""
    row = np.arange(wave.size) & ~15 ^ (16 if crosses_rows else 0)
    selector = _masked(selector, 15)
    every_lane = wave.all_lanes
    move = DppMove(row | selector.bits, every_lane, every_lane, bound_ctrl, fetches_inactive)
    moved, written = move(wave, value)
    return spoilt_by(merged(written, moved, old), selector)


def row_selectors(wave: Wave, low: Value, high: Value) -> Value:
    """Sixteen selectors of four bits, in two scalars, as one for each lane."""
    bits, undefined = readfirstlane(wave, joined(low, high))
    shifts = np.arange(wave.size, dtype=np.uint64) % 16 * 4
    return words_of(Value(bits >> shifts, None if undefined is None else undefined >> shifts))[0]


def permlane64(wave: Wave, value: Value) -> Value:
    """Swaps the halves of a wave64."""
    return value.from_lanes((np.arange(wave.size) ^ 32) % wave.size)


def permlane_swap(
    wave: Wave, first: Value, second: Value, distance: int, fetches_inactive: bool = False
) -> tuple[Value, Value]:
    """Swaps the odd groups of `distance` lanes in `first` with the even groups in `second`.

    What comes from an inactive lane is undefined, unless such lanes are fetched.
    """
    lane = np.arange(wave.size)
    partner, is_odd = (lane ^ distance) % wave.size, lane & distance != 0
    is_missing = None if fetches_inactive else ~wave.lanes[partner]
    from_first, from_second = (
        spoilt_by(each.from_lanes(partner), Value(ZERO.bits, is_missing))
        for each in (first, second)
    )
    return merged(is_odd, from_second, first), merged(is_odd, second, from_first)


def spoilt_by(value: Value, control: Value) -> Value:
    """`value`, wholly undefined in each lane in which `control` has an undefined bit."""
    if control.undefined is None or not control.undefined.any():
        return value
    return Value(value.bits, value.undefined_bits | everywhere([control]).astype(value.bits.dtype))


def _masked(value: Value, mask: Array | int) -> Value:
    return Value(value.bits & mask, None if value.undefined is None else value.undefined & mask)


def _from_active(wave: Wave, value: Value, sources: Array) -> Value:
    moved = value.from_lanes(sources)
    return moved if wave.lanes is wave.all_lanes else merged(wave.lanes[sources], moved, ZERO)


def _addressed_lanes(wave: Wave, address: Value) -> tuple[Array, Value]:
    """The lanes, and the bits of the address that chose them.

    On gfx10 and gfx11, each half of a wave64 keeps to itself.
    """
    target = wave.execution.program.target
    is_halved = target.has_feature("gfx10-insts") and not target.has_feature("gfx12-insts")
    reach = 32 if is_halved else wave.size
    used = _masked(address, reach - 1 << 2)
    return np.arange(wave.size) & -reach | used.bits >> 2, used


@lru_cache
def _lanes_below(wave_size: int) -> list[Value]:
    return words_of(Value(np.array([ones(lane) for lane in range(wave_size)], np.uint64)))


@lru_cache
def _swizzled_lanes(pattern: int, wave_size: int) -> Array:
    return np.array([lane & 32 | _swizzled(pattern, lane & 31) for lane in range(wave_size)])


def _swizzled(pattern: int, lane: int) -> int:
    low, middle, high = pattern & 31, pattern >> 5 & 31, pattern >> 10 & 31
    if pattern >= 0xE000:  # FFT
        return int(f"{lane:05b}"[::-1], 2) >> low.bit_count() | lane & low
    if pattern >= 0xC000:  # Rotate
        rotated = lane - middle if high & 1 else lane + middle
        return lane & low | rotated & ~low & 31
    if pattern >= 0x8000:  # Permute each quad
        return lane & ~3 | pattern >> 2 * (lane & 3) & 3
    return (lane & low | middle) ^ high

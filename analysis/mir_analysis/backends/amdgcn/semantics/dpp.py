"""Data-parallel primitives: the lane from which each lane of an instruction takes its first source.

A row is 16 lanes, and a bank is four lanes of a row. Guarded by tests/execution/test_lanes.py.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import Array, LaneSet, Value
from mir_analysis.execution.wave import Wave

_NO_LANE = -1
#: The `fi` operand of a DPP8 instruction may hold its encoding, and not a 0 or 1.
_DPP8_WITHOUT_FETCH = 0xE9


@dataclass(frozen=True, eq=False)
class DppMove:
    """Called with a wave and a source, it gives the moved source and the lanes to write.

    A lane whose source is out of range or inactive reads zero if `reads_zero`, and is otherwise
    not written.
    """

    sources: Array
    in_range: LaneSet
    enabled: LaneSet
    reads_zero: bool
    fetches_inactive: bool

    def __call__(self, wave: Wave, value: Value) -> tuple[Value, LaneSet]:
        is_valid = self.in_range
        if not self.fetches_inactive:
            is_valid = is_valid & wave.lanes[self.sources]
        moved, written = value.from_lanes(self.sources), self.enabled & wave.lanes
        if not self.reads_zero:
            return moved, written & is_valid
        undefined = None if moved.undefined is None else moved.undefined * is_valid
        return Value(moved.bits * is_valid, undefined), written


@lru_cache(maxsize=256)
def dpp_lanes(
    control: int, row_mask: int, bank_mask: int, bound_ctrl: int, wave_size: int, fi: int = 0
) -> DppMove:
    lane = np.arange(wave_size)
    sources = _sources(control, lane)
    in_range = (sources >= 0) & (sources < wave_size)
    enabled = (row_mask & 15) >> lane // 16 & (bank_mask & 15) >> lane // 4 % 4 & 1
    return DppMove(sources * in_range, in_range, enabled == 1, bool(bound_ctrl), bool(fi))


@lru_cache(maxsize=256)
def dpp8_lanes(selectors: int, wave_size: int, fi: int = 0) -> DppMove:
    """`selectors` has three bits for each lane of a group of eight."""
    lane, every_lane = np.arange(wave_size), np.ones(wave_size, np.bool_)
    sources = lane & ~7 | selectors >> 3 * (lane & 7) & 7
    return DppMove(sources, every_lane, every_lane, True, fi not in (0, _DPP8_WITHOUT_FETCH))


def _sources(control: int, lane: Array) -> Array:
    row, column, count = lane & ~15, lane & 15, control & 15
    sources: Array
    if 0 <= control <= 0xFF:  # quad_perm
        sources = lane & ~3 | control >> 2 * (lane & 3) & 3
    elif 0x101 <= control <= 0x10F:  # row_shl
        sources = np.where(column + count < 16, lane + count, _NO_LANE)
    elif 0x111 <= control <= 0x11F:  # row_shr
        sources = np.where(column >= count, lane - count, _NO_LANE)
    elif 0x121 <= control <= 0x12F:  # row_ror
        sources = row | (column - count) % 16
    elif control == 0x130:  # wave_shl
        sources = lane + 1
    elif control == 0x134:  # wave_rol
        sources = np.roll(lane, -1)
    elif control == 0x138:  # wave_shr
        sources = lane - 1
    elif control == 0x13C:  # wave_ror
        sources = np.roll(lane, 1)
    elif control == 0x140:  # row_mirror
        sources = lane ^ 15
    elif control == 0x141:  # row_half_mirror
        sources = lane ^ 7
    elif control == 0x142:  # row_bcast:15
        sources = row - 1
    elif control == 0x143:  # row_bcast:31
        sources = (lane & ~31) - 1
    elif 0x150 <= control <= 0x15F:  # row_share, which gfx90a calls row_newbcast
        sources = row | count
    elif 0x160 <= control <= 0x16F:  # row_xmask
        sources = lane ^ count
    else:
        raise NotModelled(f"{control:#x} is no DPP control")
    return sources

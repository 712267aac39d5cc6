"""Lays the registers that cross chunks side by side, so that a set of live lanes is one integer.

Most registers live within a few lines and never get a slot.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from mir_analysis.flow.effects import LaneMask
from mir_analysis.flow.scales import Scale

LaneSet = int


class Slot(NamedTuple):
    """Starts on a byte, so that it can be read without shifting the whole set."""

    start: int
    end: int
    scale: Scale


class Slots(NamedTuple):
    """Never changed. Slots that an edit leaves unused are kept, so old sets stay readable."""

    by_name: Mapping[str, Slot] = {}
    size: int = 0
    scale: Scale = Scale.of(0, ())

    def adding(self, scales: Mapping[str, Scale]) -> "Slots":
        """With a fresh slot for each of these registers, whether or not it had one."""
        if not scales:
            return self
        added, size = {}, self.size
        for name, scale in scales.items():
            start, size = size, size + (_width(scale) + 7) // 8
            added[name] = Slot(start, size, scale)
        whole = self.scale.joined((8 * slot.start, slot.scale) for slot in added.values())
        return Slots({**self.by_name, **added}, size, whole)

    def pack(self, masks: Mapping[str, LaneMask]) -> LaneSet:
        """Leaves out the registers that have no slot."""
        packed = bytearray(self.size)
        for name in masks:
            if slot := self.by_name.get(name):
                lanes = masks[name] & slot.scale.lanes
                packed[slot.start : slot.end] = lanes.to_bytes(slot.end - slot.start, "little")
        return int.from_bytes(packed, "little")

    def unpack(self, lanes: LaneSet, names: Iterable[str]) -> dict[str, LaneMask]:
        """Those of `names` that have a lane in the set."""
        packed = lanes.to_bytes((lanes.bit_length() + 7) // 8, "little")
        found = {}
        for name in names:
            slot = self.by_name.get(name)
            if slot and (mask := int.from_bytes(packed[slot.start : slot.end], "little")):
                found[name] = mask
        return found


def _width(scale: Scale) -> int:
    return max([scale.lanes, *scale.tops.values()]).bit_length()

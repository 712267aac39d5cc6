"""Lays registers side by side, so that a set of live lanes is one integer.

Only the registers that cross chunks get a field. Each field starts on a byte, so that one register
can be read from a set's bytes without shifting the whole.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import count

from mir_analysis.flow.scales import Load, Scale
from mir_analysis.ir.operands import LaneMask

LiveLaneBits = int

_SET = re.compile(rb"[^\0]")


class LaneLayout:
    """The place of each register's lanes in a `LiveLaneBits`."""

    def __init__(self, scales: Iterable[tuple[str, Scale]]) -> None:
        alike: dict[Scale, list[str]] = {}
        for name, scale in scales:
            alike.setdefault(scale, []).append(name)
        self.by_name: dict[str, tuple[slice, Scale]] = {}
        self.size = lanes = rest = 0
        tops: dict[Load, int] = {}
        for scale, names in alike.items():
            width = scale.width
            for name, start in zip(names, count(self.size, width), strict=False):
                self.by_name[name] = (slice(start, start + width), scale)
            # Multiplying by this repeats a pattern of bits once for each of these registers.
            each = int.from_bytes(b"\1".ljust(width, b"\0") * len(names), "little") << 8 * self.size
            lanes |= scale.lanes * each
            rest |= scale.rest * each
            for load, bits in scale.tops.items():
                tops[load] = tops.get(load, 0) | bits * each
            self.size += width * len(names)
        self.scale = Scale(lanes, tops, rest)

    def pack(self, masks: Mapping[str, LaneMask]) -> LiveLaneBits:
        """The masks as one set. Registers that the layout lacks are left out."""
        fields, packed = self.by_name, bytearray(self.size if masks else 0)
        for name in filter(fields.__contains__, masks):
            place, scale = fields[name]
            packed[place] = (masks[name] & scale.lanes).to_bytes(scale.width, "little")
        return int.from_bytes(packed, "little")

    def frozen(self, lanes: LiveLaneBits) -> bytes:
        """The set as bytes, which is the form that `unpack` reads."""
        return lanes.to_bytes((lanes.bit_length() + 7) // 8, "little")

    @cached_property
    def _owners(self) -> list[str]:
        return [name for name, (_, scale) in self.by_name.items() for _ in range(scale.width)]

    def unpack(self, frozen: bytes, names: Iterable[str] | None) -> dict[str, LaneMask]:
        """The registers that have a lane in the set: all, or those among `names`."""
        if names is None:
            names = dict.fromkeys([self._owners[match.start()] for match in _SET.finditer(frozen)])
        fields, read = self.by_name, int.from_bytes
        return {
            name: mask
            for name in filter(fields.__contains__, names)
            if (mask := read(frozen[fields[name][0]], "little"))
        }

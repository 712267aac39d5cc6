"""Turns live lanes into register pressure.

A `Load` packs one count for each of a model's counters into an integer, so adding two loads is
one addition. A `Scale` weighs a lane mask in a few integer operations, however wide the mask:
the same class serves one register and all of a function's registers laid side by side.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from mir_analysis.flow.effects import LaneMask

Load = int

_BITS = 32
_FIELD = (1 << _BITS) - 1


class Counters:
    """The names of the counts in a `Load`."""

    def __init__(self, names: Iterable[str]) -> None:
        self._shifts = {name: _BITS * index for index, name in enumerate(names)}
        self._guards = sum(1 << (shift + _BITS - 1) for shift in self._shifts.values())

    def one(self, name: str) -> Load:
        return 1 << self._shifts[name]

    def count(self, load: Load, name: str) -> int:
        return load >> self._shifts[name] & _FIELD

    def highest(self, first: Load, second: Load) -> Load:
        """The larger count for every counter at once."""
        first_wins = ((first | self._guards) - second) & self._guards
        chosen = first_wins - (first_wins >> (_BITS - 1))
        return first & chosen | second & ~chosen


class Scale:
    """Lanes come in groups of adjacent bits. A group with any lane live costs its whole load.

    `tops` has, for each load, the highest bit of every group that costs it; `rest` has the other
    bits of all groups. Lanes in no group cost nothing.
    """

    def __init__(self, lanes: LaneMask, tops: Mapping[Load, int], rest: int) -> None:
        self.lanes = lanes
        self.tops = tops
        self.rest = rest
        self.weigh = lru_cache(maxsize=512)(self.weigh_once)

    @classmethod
    def of(cls, lanes: LaneMask, groups: Iterable[tuple[LaneMask, Load]]) -> "Scale":
        """A group spans from the lowest bit of its mask to the highest."""
        tops: dict[Load, int] = {}
        rest = 0
        for mask, load in groups:
            top = 1 << (mask.bit_length() - 1)
            tops[load] = tops.get(load, 0) | top
            rest |= top - (mask & -mask)
        return cls(lanes, tops, rest)

    def joined(self, others: Iterable[tuple[int, "Scale"]]) -> "Scale":
        """This scale, with each of the others shifted up by its offset."""
        lanes, tops, rest = self.lanes, dict(self.tops), self.rest
        for offset, other in others:
            lanes |= other.lanes << offset
            rest |= other.rest << offset
            for load, bits in other.tops.items():
                tops[load] = tops.get(load, 0) | bits << offset
        return Scale(lanes, tops, rest)

    def weigh_once(self, mask: LaneMask) -> Load:
        mask &= self.lanes
        # Adding all ones to a group's lower bits carries into its top bit if any of them is set.
        used = (mask & self.rest) + self.rest | mask
        return sum([load * (used & bits).bit_count() for load, bits in self.tops.items()])

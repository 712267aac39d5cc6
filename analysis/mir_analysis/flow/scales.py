"""Turns live lanes into register pressure.

A `Load` packs one count for each of a model's counters into an integer, so adding two loads is
one addition. A `Scale` weighs a lane mask in a few integer operations, however wide the mask:
the same class serves one register and all of a function's registers laid side by side.
"""

from collections.abc import Iterable, Mapping

from mir_analysis.ir.operands import LaneMask

Load = int

_BITS = 30
_FIELD = (1 << _BITS) - 1
_REMEMBERED_MASKS = 4096


class Counters:
    """The names of the counts in a `Load`."""

    def __init__(self, names: Iterable[str]) -> None:
        self._shifts = {name: _BITS * index for index, name in enumerate(names)}
        self._guards = sum(1 << (shift + _BITS - 1) for shift in self._shifts.values())

    def one(self, name: str) -> Load:
        return 1 << self._shifts[name]

    def count(self, load: Load, name: str) -> int:
        return load >> self._shifts[name] & _FIELD

    def isolated(self, loads: Iterable[Load], name: str) -> list[Load]:
        """The loads with all other counters at zero, so that they compare by this one."""
        return list(map((_FIELD << self._shifts[name]).__and__, loads))

    def highest(self, first: Load, second: Load) -> Load:
        """The larger count for every counter at once."""
        first_wins = ((first | self._guards) - second) & self._guards
        chosen = first_wins - (first_wins >> (_BITS - 1))
        return first & chosen | second & ~chosen


class Scale(dict[LaneMask, Load]):
    """Lanes come in groups of adjacent bits. A group with any lane live costs its whole load.

    `tops` has, for each load, the highest bit of every group that costs it; `rest` has the other
    bits of all groups. Lanes in no group cost nothing. `scale[mask]` is `weigh`, remembered.
    """

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def __init__(self, lanes: LaneMask, tops: Mapping[Load, int], rest: int) -> None:
        self.lanes = lanes
        self.tops = tops
        self.rest = rest
        self.width = max([1, lanes, *tops.values()]).bit_length() + 7 >> 3

    def __missing__(self, mask: LaneMask) -> Load:
        if len(self) > _REMEMBERED_MASKS:
            self.clear()
        load = self[mask] = self.weigh(mask)
        return load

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

    def weigh(self, mask: LaneMask) -> Load:
        mask &= self.lanes
        # Adding all ones to a group's lower bits carries into its top bit if any of them is set.
        used = (mask & self.rest) + self.rest | mask
        return sum([load * (used & bits).bit_count() for load, bits in self.tops.items()])

"""Each virtual register's live interval, and the pieces that it is cut into.

Here a segment has units, counted from a start of 0, in the place of lanes.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from types import MappingProxyType
from typing import NamedTuple, cast

from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.flow.intervals import LiveIntervals, Segment
from mir_analysis.flow.liveness import Liveness
from mir_analysis.flow.summary import Lanes, Step
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import LaneMask
from mir_analysis.regalloc.program import NumberedFunction
from mir_analysis.regalloc.units import Order, units_of_lanes
from mir_analysis.target.records import RegisterClass

#: In place of a start.
STACK = -1


class LaneUse(NamedTuple):
    """A register's live lanes around an instruction that mentions it, and those written."""

    before: LaneMask
    after: LaneMask
    written: LaneMask


# A large function has hundreds of thousands, of a few hundred kinds.
_access = lru_cache(maxsize=4096)(LaneUse)
# Most values are never split. Sharing this among them spares 10 MB in a large function.
_UNSPLIT = cast("dict[int, Piece]", MappingProxyType({}))


@dataclass(eq=False, slots=True)
class VirtReg:
    """A virtual register. `accesses` is by point, in order.

    Once it is split, `opening` and `closing` have the piece that starts, or ends, at a slot, and
    `holders` the piece at each access. `visits` has, by point, each piece that is only loaded for
    one read while the value itself stays on the stack.
    """

    name: str
    register_class: RegisterClass
    width: int
    #: The units in a base register, or `width` if that is less.
    granule: int
    is_vector: bool
    segments: list[Segment]
    accesses: dict[int, LaneUse] = field(default_factory=dict)
    is_cheap: bool = False
    pieces: dict["Piece", None] = field(default_factory=dict)
    opening: dict[int, "Piece"] = field(default_factory=lambda: _UNSPLIT)
    closing: dict[int, "Piece"] = field(default_factory=lambda: _UNSPLIT)
    holders: dict[int, "Piece"] = field(default_factory=lambda: _UNSPLIT)
    visits: dict[int, "Piece"] = field(default_factory=lambda: _UNSPLIT)

    def begin_splitting(self) -> None:
        if self.opening is _UNSPLIT:
            self.opening, self.closing, self.holders, self.visits = {}, {}, {}, {}

    @property
    def whole(self) -> int:
        return (1 << self.width) - 1

    def units_at(self, slot: int) -> int:
        index = bisect_right(self.segments, (slot + 1,)) - 1
        return self.segments[index][2] if index >= 0 and slot < self.segments[index][1] else 0

    def across(self, point: int) -> int:
        """The units that are live in the gap before a point."""
        if point in self.accesses:
            return units_of_lanes(self.accesses[point].before, self.width, self.granule)
        return self.units_at(2 * point)

    def between(self, first: int, end: int) -> Iterator[Segment]:
        for index in range(
            max(0, bisect_right(self.segments, (first + 1,)) - 1), len(self.segments)
        ):
            start, stop, units = self.segments[index]
            if start >= end:
                return
            if stop > first:
                yield max(start, first), min(stop, end), units

    def holder(self, point: int) -> "Piece":
        return self.holders.get(point) or next(iter(self.pieces))


@dataclass(eq=False, slots=True)
class Piece:
    """A part of a value that stays in one place: at `start`, on the `STACK`, or None as yet.

    `ranges` are its slots, holes included. It begins and ends only in usable gaps, and has both
    ends of every edge that it is live on, so that no edge needs a block of its own.
    """

    value: VirtReg
    ranges: list[tuple[int, int]]
    segments: list[Segment]
    uses: list[int]
    order: Order
    weight: float
    start: int | None = None
    attempts: int = 0

    @property
    def first_point(self) -> int:
        return self.segments[0][0] // 2

    @property
    def last_point(self) -> int:
        return (self.segments[-1][1] - 1) // 2


class UnitIntervals(LiveIntervals):
    """Live intervals in units, which also cover dead results, early clobbers and calls' clobbers.

    `fixed` has the units that physical registers take, and `mentioned` all of those.
    """

    def __init__(self, program: NumberedFunction, liveness: Liveness) -> None:
        self.values: dict[str, VirtReg] = {}
        self.fixed_before = [0] * len(program.points)
        self.mentioned = 0
        self._program, self._covering = program, program.env.units.covering
        super().__init__(liveness, program.indexes)
        self.fixed = self.segments[PHYSICAL]

    def __del__(self) -> None:
        """Values and pieces refer to each other. Unlinked, they need not wait for the collector."""
        for value in self.values.values():
            value.pieces.clear()
            value.opening = value.closing = value.holders = value.visits = _UNSPLIT

    def value(self, name: str) -> VirtReg:
        if name not in self.values:
            env, own = self._program.env, self._program.function.registers[name].register_class
            if own is None:
                raise ValueError(f"{name} has no register class")
            width = env.units.width_of(own)
            granule = min(width, env.units.granule)
            self.values[name] = VirtReg(
                name, own, width, granule, env.is_vector(own), self.segments[name]
            )
        return self.values[name]

    def _visit(self, point: int, step: Step, before: Lanes, after: Lanes) -> None:
        _, names, effect = step
        members = self._program.points[point].members
        # A bundle's members run in turn, so no result may take the place of an input.
        is_bundle = len(members) > 1
        has_early_clobber = any(is_early for *_, is_early in effect.writes)
        inputs = _named_inputs(members) if has_early_clobber else {}
        for name, above in before.items():
            written = early = lost = 0
            for place, lanes, gone, is_early in effect.writes:
                if names[place] == name:
                    written, lost = written | lanes, lost | gone
                    early |= lanes if is_early or is_bundle else 0
            if name == PHYSICAL:
                self.fixed_before[point] = self._covering(above)
                self.mentioned |= self._covering(above | written)
                written |= lost
            else:
                self.value(name).accesses[point] = _access(above, after[name], written)
            # An input that is wholly undefined gets its register when the code is rewritten.
            named = inputs.get(name, 0) if above or written or name == PHYSICAL else 0
            if written or named or above != after[name]:
                self._set(name, 2 * point, above | early | named)
                self._set(name, 2 * point + 1, after[name] | written)
                self._set(name, 2 * point + 2, after[name])

    def _mask(self, name: str, lanes: LaneMask) -> int:
        if name == PHYSICAL:
            return self._covering(lanes)
        value = self.values.get(name) or self.value(name)
        return units_of_lanes(lanes, value.width, value.granule)


def _named_inputs(members: tuple[MachineInstr, ...]) -> Lanes:
    """The lanes that the inputs name. An early-clobber result avoids the undefined ones too."""
    named: Lanes = {}
    for instr in members:
        for operand in instr.operands:
            if operand.is_register and not operand.flags.is_def:
                name = operand.name if operand.is_virtual else PHYSICAL
                named[name] = named.get(name, 0) | (operand.lanes or 0)
    return named

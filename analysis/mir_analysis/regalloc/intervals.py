"""Each virtual register's live range, lane by lane, and the pieces that it is cut into."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from types import MappingProxyType
from typing import NamedTuple, cast

from mir_analysis.backends.amdgcn.register_files import kind_of
from mir_analysis.cancel import checkpoint
from mir_analysis.flow.effects import PHYSICAL, LaneMask, operand_lanes
from mir_analysis.flow.liveness import Liveness
from mir_analysis.flow.summary import ENTRY, Lanes
from mir_analysis.regalloc.places import Order, Places, as_positions, width_of
from mir_analysis.regalloc.program import Program
from mir_analysis.syntax.nodes import Kind
from mir_analysis.target.records import RegisterClass

#: The slots from the first up to the second, and the positions taken there from a start of 0.
Segment = tuple[int, int, int]

#: In place of a start.
STACK = -1


class Access(NamedTuple):
    """A register's live lanes around an instruction that mentions it, and those written."""

    before: LaneMask
    after: LaneMask
    written: LaneMask


# A large function has hundreds of thousands, of a few hundred kinds.
_access = lru_cache(maxsize=4096)(Access)
# Most values are never split. Sharing this among them spares 10 MB in a large function.
_UNSPLIT = cast("dict[int, Piece]", MappingProxyType({}))


@dataclass(eq=False, slots=True)
class Value:
    """A virtual register. `accesses` is by point, in order.

    Once it is split, `opening` and `closing` have the piece that starts, or ends, at a slot, and
    `holders` the piece at each access. `visits` has, by point, each piece that is only loaded for
    one read while the value itself stays on the stack.
    """

    name: str
    register_class: RegisterClass
    width: int
    is_vector: bool
    segments: list[Segment] = field(default_factory=list)
    accesses: dict[int, Access] = field(default_factory=dict)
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

    def positions_at(self, slot: int) -> int:
        index = bisect_right(self.segments, (slot + 1,)) - 1
        return self.segments[index][2] if index >= 0 and slot < self.segments[index][1] else 0

    def across(self, point: int) -> int:
        """The positions that are live in the gap before a point."""
        if point in self.accesses:
            return as_positions(self.accesses[point].before, self.width)
        return self.positions_at(2 * point)

    def between(self, first: int, end: int) -> Iterator[Segment]:
        for index in range(
            max(0, bisect_right(self.segments, (first + 1,)) - 1), len(self.segments)
        ):
            start, stop, positions = self.segments[index]
            if start >= end:
                return
            if stop > first:
                yield max(start, first), min(stop, end), positions

    def holder(self, point: int) -> "Piece":
        return self.holders.get(point) or next(iter(self.pieces))


@dataclass(eq=False, slots=True)
class Piece:
    """A part of a value that stays in one place: at `start`, on the `STACK`, or None as yet.

    `ranges` are its slots, holes included. It begins and ends only in usable gaps, and has both
    ends of every edge that it is live on, so that no edge needs a block of its own.
    """

    value: Value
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


class Intervals:
    """`fixed` has the positions that physical registers take, and `mentioned` all of those."""

    def __init__(self, program: Program, liveness: Liveness, places: Places) -> None:
        self.values: dict[str, Value] = {}
        self.fixed: list[Segment] = []
        self.fixed_before = [0] * len(program.points)
        self.mentioned = 0
        self._places, self._function = places, liveness.function
        self._open: dict[str, tuple[int, int]] = {}
        for block, stretch in zip(liveness.function.blocks, program.blocks, strict=True):
            live = liveness.block_in(block)
            for name in [*self._open, *live]:
                self._set(name, 2 * stretch.entry, self._positions(name, live.get(name, 0)))
            point = stretch.entry
            for index in block.chunks:
                checkpoint()
                point = self._walk(program, liveness, index, point)
        for name in list(self._open):
            self._set(name, 2 * len(program.points), 0)

    def __del__(self) -> None:
        """Values and pieces refer to each other. Unlinked, they need not wait for the collector."""
        for value in self.values.values():
            value.pieces.clear()
            value.opening = value.closing = value.holders = value.visits = _UNSPLIT

    def _walk(self, program: Program, liveness: Liveness, index: int, point: int) -> int:
        for (row, names, effect), before, after in reversed(list(liveness.locals[index].walk())):
            if row == ENTRY:
                self._set(PHYSICAL, 2 * point, self._places.of_units(after[PHYSICAL]))
                continue
            point += 1
            # A bundle's members run in turn, so no result may take the place of an input.
            is_bundle = len(program.points[point].members) > 1
            has_early_clobber = any(is_early for *_, is_early in effect.writes)
            inputs = _named_inputs(program, point) if has_early_clobber else {}
            for name, above in before.items():
                written = early = lost = 0
                for place, lanes, gone, is_early in effect.writes:
                    if names[place] == name:
                        written, lost = written | lanes, lost | gone
                        early |= lanes if is_early or is_bundle else 0
                if name == PHYSICAL:
                    self.fixed_before[point] = self._places.of_units(above)
                    self.mentioned |= self._places.of_units(above | written)
                    written |= lost
                else:
                    self.value(name).accesses[point] = _access(above, after[name], written)
                # An input that is wholly undefined gets its register when the text is written.
                named = inputs.get(name, 0) if above or written or name == PHYSICAL else 0
                if written or named or above != after[name]:
                    self._set(name, 2 * point, self._positions(name, above | early | named))
                    self._set(name, 2 * point + 1, self._positions(name, after[name] | written))
                    self._set(name, 2 * point + 2, self._positions(name, after[name]))
        return point

    def value(self, name: str) -> Value:
        if name not in self.values:
            own = self._function.registers[name].register_class
            if own is None:
                raise ValueError(f"{name} has no register class")
            is_vector = kind_of(own) != "sgpr"
            self.values[name] = Value(name, own, width_of(own), is_vector)
        return self.values[name]

    def _positions(self, name: str, lanes: LaneMask) -> int:
        if name == PHYSICAL:
            return self._places.of_units(lanes)
        return as_positions(lanes, self.value(name).width)

    def _set(self, name: str, slot: int, positions: int) -> None:
        """From this slot on, the register takes these positions."""
        since, old = self._open.get(name, (slot, 0))
        if old == positions:
            return
        segments = self.fixed if name == PHYSICAL else self.values[name].segments
        if old and since < slot:
            segments.append((since, slot, old))
        if segments and segments[-1][1:] == (slot, positions):
            slot = segments.pop()[0]
        if positions:
            self._open[name] = slot, positions
        else:
            del self._open[name]


def _named_inputs(program: Program, point: int) -> Lanes:
    """The lanes that the inputs name. An early-clobber result avoids the undefined ones too."""
    named: Lanes = {}
    for instruction in program.points[point].members:
        for operand in instruction.operands:
            if operand.kind is Kind.REGISTER and not operand.flags.is_def:
                name = operand.name if operand.is_virtual else PHYSICAL
                named[name] = named.get(name, 0) | (operand_lanes(operand, program.target) or 0)
    return named

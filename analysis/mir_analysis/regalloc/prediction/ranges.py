"""Live ranges as greedy sees them, with its spill weights and its stages.

A set of slots is an integer with a bit for each, so that one `&` tests for interference. No
instruction is inserted: a copy between two parts of a value is only the place where they meet.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import reduce
from math import inf
from operator import or_
from typing import NamedTuple

from mir_analysis.flow.intervals import Segment
from mir_analysis.regalloc.inflation import class_at
from mir_analysis.regalloc.intervals import VirtReg
from mir_analysis.regalloc.matrix import offsets
from mir_analysis.regalloc.prediction.frequency import block_frequencies
from mir_analysis.regalloc.program import NumberedFunction
from mir_analysis.regalloc.remat import Rematerializer
from mir_analysis.regalloc.units import Order
from mir_analysis.target.records import RegisterClass

# These are VirtRegAuxInfo's, in LLVM 22.
_LEAST_INSTRUCTIONS = 25
_INDUCTION_FACTOR = 3
_HINTED_FACTOR = 1.01


class GreedyStage(IntEnum):
    """What is tried next if a range finds no register, as in LLVM's LiveRangeStage."""

    ASSIGN = 0
    SPLIT = 1
    SPLIT_AGAIN = 2
    SPILL = 3
    DONE = 4


@dataclass(eq=False, slots=True)
class GreedyRange:
    """A value or a part of one. `lanes` has the slots of each unit, and `live` their union.

    `uses` are the points that mention it, and `cuts` the points before which it is copied to or
    from another part. A range evicts only those of a lower `cascade`.
    """

    value: VirtReg
    number: int
    lanes: dict[int, int]
    live: int
    uses: list[int]
    cuts: list[int]
    register_class: RegisterClass
    order: Order
    stage: GreedyStage = GreedyStage.ASSIGN
    weight: float = inf
    is_local: bool = True
    cascade: int = 0
    start: int | None = None
    #: The other side of each copy, the most frequent first: a physical start, or a value's slot.
    hints: list[int | tuple[VirtReg, int]] = field(default_factory=list)


class BlockUse(NamedTuple):
    """A range in one block. `first` and `last` bound its uses there, in slots, or are None."""

    block: int
    is_live_in: bool
    is_live_out: bool
    first: int | None
    last: int | None
    mentions: int


def span(first: int, end: int) -> int:
    """The slots from `first` up to `end`."""
    return (1 << end) - (1 << first) if first < end else 0


def lowest(slots: int) -> int:
    return (slots & -slots).bit_length() - 1


def runs(slots: int) -> Iterator[tuple[int, int]]:
    """The first slot and the end of each unbroken run."""
    while slots:
        carried = slots + (slots & -slots)
        yield lowest(slots), lowest(carried)
        slots &= carried


class RangeMaker:
    """Makes the ranges of one function. Only every `step`th unit is tracked."""

    def __init__(
        self, program: NumberedFunction, values: dict[str, VirtReg], remat: Rematerializer
    ) -> None:
        self.program, self.remat, self._values = program, remat, values
        self.frequencies = block_frequencies(program.function)
        self.step = min((each.granule for each in values.values() if each.is_vector), default=1)
        # LLVM numbers a block's entry, but not its exit.
        self._exits = sum(3 << 2 * block.exit for block in program.blocks)
        self._count = 0

    def frequency(self, point: int) -> float:
        return self.frequencies[self.program.points[point].block]

    def instructions(self, live: int) -> float:
        return (live.bit_count() - (live & self._exits).bit_count()) / 2

    def lanes_of(self, segments: Iterable[Segment]) -> dict[int, int]:
        lanes: dict[int, int] = {}
        for first, end, units in segments:
            slots = span(first, end)
            for unit in offsets(units):
                if unit % self.step == 0:
                    lanes[unit] = lanes.get(unit, 0) | slots
        return lanes

    def whole(self, value: VirtReg) -> GreedyRange:
        uses = [point for point, access in value.accesses.items() if any(access)]
        lanes = self.lanes_of(value.segments)
        return self._weighed(self._new(value, lanes, uses, value.register_class))

    def part(self, parent: GreedyRange, slots: int, stage: GreedyStage) -> GreedyRange:
        value, points = parent.value, self.program.points
        lanes = {unit: own & slots for unit, own in parent.lanes.items() if own & slots}
        uses = [point for point in parent.uses if slots >> 2 * point & 3]
        made = self._new(value, lanes, uses, class_at(self.program, value, uses))
        ends = (slot // 2 for run in runs(made.live) for slot in run if slot % 2 == 0)
        made.cuts = [
            point
            for point in ends
            if 0 < point < len(points)
            and points[point - 1].block == points[point].block
            and value.across(point)
        ]
        made.stage = stage
        return self._weighed(made)

    def around(self, parent: GreedyRange, point: int) -> GreedyRange:
        """What one instruction needs of a spilled value. A reload brings the whole tuple."""
        value, access = parent.value, parent.value.accesses[point]
        end = 2 * point + (2 if access.written else 1)
        if access.before:
            lanes = self.lanes_of([(2 * point, end, value.whole)])
        else:
            lanes = {unit: own & span(2 * point, end) for unit, own in parent.lanes.items()}
        made = self._new(value, lanes, [point], class_at(self.program, value, [point]))
        made.stage = GreedyStage.DONE
        return made

    def blocks_of(self, own: GreedyRange) -> list[BlockUse]:
        points, live = self.program.points, own.live
        mentions: dict[int, list[tuple[int, int]]] = {}
        for point in own.uses:
            mentions.setdefault(points[point].block, []).append((2 * point, 2 * point + 2))
        for point in own.cuts:
            mentions.setdefault(points[point].block, []).append((2 * point, 2 * point))
        touched = {
            block
            for first, end in runs(live)
            for block in range(points[first // 2].block, points[(end - 1) // 2].block + 1)
        }
        found = []
        for block in sorted(touched):
            gaps, here = self.program.blocks[block], sorted(mentions.get(block, ()))
            first, last = (here[0][0], here[-1][1]) if here else (None, None)
            is_in, is_out = bool(live >> 2 * gaps.entry & 1), bool(live >> 2 * gaps.exit & 1)
            found.append(BlockUse(block, is_in, is_out, first, last, len(here)))
        return found

    def is_whole_copy(self, point: int) -> bool:
        head, *rest = self.program.points[point].members
        if rest or head.opcode not in self.program.env.copy_opcodes:
            return False
        return len(head.operands) > 1 and not any(op.subreg for op in head.operands)

    def _new(
        self, value: VirtReg, lanes: dict[int, int], uses: list[int], of: RegisterClass
    ) -> GreedyRange:
        self._count += 1
        live = reduce(or_, lanes.values(), 0)
        order = self.program.env.allocation_order(of)
        return GreedyRange(value, self._count, lanes, live, uses, [], of, order)

    def _weighed(self, own: GreedyRange) -> GreedyRange:
        program, value, live = self.program, own.value, own.live
        points = program.points
        first, last = points[lowest(live) // 2], points[(live.bit_length() - 1) // 2]
        own.is_local = first.block == last.block and bool(first.members and last.members)
        own.hints = self._hints(own)
        if not own.cuts and all((end - 1) // 2 - start // 2 <= 1 for start, end in runs(live)):
            return own
        cost = 0.0
        for point in own.uses:
            access = value.accesses[point]
            times = 1 + bool(access.written and access.before and self._reads(value, point))
            cost += times * self._cost(own, point, is_write=bool(access.written))
        for point in own.cuts:
            cost += self._cost(own, point, is_write=bool(live >> 2 * point & 1))
        cost *= (_HINTED_FACTOR if own.hints else 1) / (2 if value in self.remat.points else 1)
        own.weight = cost / (self.instructions(live) + len(own.cuts) / 2 + _LEAST_INSTRUCTIONS)
        return own

    def _reads(self, value: VirtReg, point: int) -> bool:
        """Writing a part of a register counts as reading the rest."""
        return any(
            op.name == value.name and not op.flags.is_undef and (op.subreg or not op.flags.is_def)
            for member in self.program.points[point].members
            for op in member.operands
        )

    def _cost(self, own: GreedyRange, point: int, *, is_write: bool) -> float:
        """A write that lives on from a block that can leave its loop looks like an induction."""
        index = self.program.points[point].block
        block = self.program.blocks[index]
        if is_write and not own.is_local and own.live >> 2 * block.exit & 1:
            successors = self.program.function.blocks[index].successors
            if any(self.program.blocks[each].frequency < block.frequency for each in successors):
                return _INDUCTION_FACTOR * self.frequencies[index]
        return self.frequencies[index]

    def _hints(self, own: GreedyRange) -> list[int | tuple[VirtReg, int]]:
        env, value = self.program.env, own.value
        found: list[tuple[float, int | tuple[VirtReg, int]]] = [
            (self.frequency(point), (value, 2 * point - (own.live >> 2 * point & 1)))
            for point in own.cuts
        ]
        for point in own.uses:
            head = self.program.points[point].members[0]
            if head.opcode not in env.copy_opcodes or len(head.operands) < 2:
                continue
            target, source = head.operands[:2]
            is_target = target.name == value.name
            other = source if is_target else target
            if (target.subreg or "") != (source.subreg or "") or other.name == value.name:
                continue
            if other.name in self._values:
                slot = 2 * point + (0 if is_target else 1)
                found.append((self.frequency(point), (self._values[other.name], slot)))
            elif other.register and (start := env.units.start_of(other.register)) is not None:
                found.append((inf, start))
        return [hint for _, hint in sorted(found, key=lambda each: -each[0])]

"""The four ways in which greedy splits a range: by region, by block, locally and by instruction.

Each picks some sets of slots. What none of them has is the *remainder*, which is not split again.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from math import inf

from mir_analysis.regalloc.prediction.interference import Interference, in_order
from mir_analysis.regalloc.prediction.ranges import (
    BlockUse,
    GreedyRange,
    GreedyStage,
    RangeMaker,
    runs,
    span,
)
from mir_analysis.regalloc.prediction.regions import RegionFinder, SplitRegion

# These are RAGreedy's, in LLVM 22.
_HYSTERESIS = 2007 / 2048
_LEAST_INSTRUCTIONS = 25

_NewParts = list[tuple[int, GreedyStage]]


class GreedySplitter:
    def __init__(self, maker: RangeMaker, matrix: Interference) -> None:
        self._maker, self._matrix, self._program = maker, matrix, maker.program
        self._finder = RegionFinder(maker, matrix)

    def split(self, own: GreedyRange) -> list[GreedyRange] | None:
        """None if greedy would rather spill it."""
        rest_stage = GreedyStage.SPILL
        if not own.is_local:
            uses = self._maker.blocks_of(own)
            chosen = self._by_region(own, uses) or self._by_block(own, uses)
        elif chosen := self._locally(own):
            rest_stage = GreedyStage.ASSIGN
        else:
            chosen = self._by_instruction(own)
        if not chosen:
            return None
        rest = own.live
        for slots, _ in chosen:
            rest &= ~slots
        parts = [
            self._maker.part(own, component, stage)
            for slots, stage in [(rest, rest_stage), *chosen]
            for component in self._components(slots & own.live)
        ]
        for part in parts:
            if part.live == own.live:
                part.stage = max(part.stage, GreedyStage(own.stage + 1))
        # A constant is made again in place of each copy, so nothing needs the parts between.
        return [part for part in parts if part.uses or not own.value.is_cheap]

    def _by_region(self, own: GreedyRange, uses: list[BlockUse]) -> _NewParts:
        regions = self._finder.regions(own, uses) if own.stage < GreedyStage.SPLIT_AGAIN else []
        if not regions:
            return []
        held, local = [0] * len(regions), []
        for use in uses:
            top, bottom = (
                next((i for i, each in enumerate(regions) if bundle in each.bundles), None)
                for bundle in self._finder.bundles[use.block]
            )
            top, bottom = top if use.is_live_in else None, bottom if use.is_live_out else None
            if top is None and bottom is None:
                local += self._by_block(own, [use])
                continue
            head, middle, tail = self._cut_block(
                use, *(None if index is None else regions[index] for index in (top, bottom))
            )
            held[top or 0] |= head
            held[bottom or 0] |= tail
            local.append((middle, GreedyStage.ASSIGN))
        # A part that is in as many blocks as the whole was gets no second region.
        return [
            (slots, GreedyStage.SPLIT_AGAIN if self._is_in_all(slots, uses) else GreedyStage.ASSIGN)
            for slots in held
        ] + local

    def _is_in_all(self, slots: int, uses: list[BlockUse]) -> bool:
        return all(self._finder.taken_in(use.block, slots) for use in uses)

    def _cut_block(
        self, use: BlockUse, top: SplitRegion | None, bottom: SplitRegion | None
    ) -> tuple[int, int, int]:
        """The slots of the region that enters, of a local part, and of the region that leaves."""
        gaps = self._program.blocks[use.block]
        begin, end = 2 * gaps.entry, 2 * gaps.exit + 2
        earliest, latest = 2 * gaps.vector_gap, 2 * gaps.last_gap
        above = self._finder.taken_in(use.block, top.taken) if top else None
        below = self._finder.taken_in(use.block, bottom.taken) if bottom else None
        leave = max(earliest, above[0] - above[0] % 2) if above else end
        enter = min(latest, below[1] + below[1] % 2) if below else begin
        if top and bottom:
            if enter > leave or (top is bottom and above):
                return span(begin, leave), 0, span(max(enter, leave), end)
            return span(begin, min(leave, latest)), 0, span(min(leave, latest), end)
        if top:
            last = earliest if use.last is None else use.last
            return span(begin, min(leave, last)), span(leave, last), 0
        first = latest if use.first is None else use.first
        return 0, span(first, enter), span(max(enter, first), end)

    def _by_block(self, own: GreedyRange, uses: list[BlockUse]) -> _NewParts:
        fewest = 1 if self._has_superclass(own) else 2
        return [
            (span(use.first, use.last), GreedyStage.ASSIGN)
            for use in uses
            if use.first is not None and use.last is not None and use.first < use.last
            if use.mentions >= fewest
        ]

    def _locally(self, own: GreedyRange) -> _NewParts:
        """The run of uses that would outweigh, by the most, all that is in some register there."""
        mentions = sorted(
            [(2 * p, 2 * p + 2) for p in own.uses] + [(2 * p, 2 * p) for p in own.cuts]
        )
        gaps = len(mentions) - 1
        if gaps < 2:
            return []
        frequency = self._maker.frequency(mentions[0][0] // 2)
        middles = [(first + end) // 2 for first, end in mentions]
        best, most = None, 0.0
        for weights in dict.fromkeys(self._gap_weights(own, middles)):
            first, last = 0, 1
            while last <= gaps:
                copies = (first > 0) + (last < gaps)
                if not copies:
                    break
                new_gaps = last - first + copies
                length = (middles[last] - middles[first]) / 2 + copies
                weight = frequency * (new_gaps + 1) / (length + _LEAST_INSTRUCTIONS)
                rival = max(weights[first:last])
                is_legal = own.stage < GreedyStage.SPLIT_AGAIN or new_gaps < gaps
                if is_legal and weight * _HYSTERESIS >= rival:
                    if weight - rival > most:
                        best, most = (first, last, new_gaps), _HYSTERESIS * (weight - rival)
                    last += 1
                else:
                    first += 1
                    last = max(last, first + 1)
        if best is None:
            return []
        first, last, new_gaps = best
        slots = span(mentions[first][0], mentions[last][1])
        if not slots & own.live or not own.live & ~slots:
            return []
        return [(slots, GreedyStage.SPLIT_AGAIN if new_gaps >= gaps else GreedyStage.ASSIGN)]

    def _gap_weights(self, own: GreedyRange, middles: list[int]) -> Iterator[tuple[float, ...]]:
        """For each register, the heaviest range that has it between each use and the next."""
        matrix, gaps = self._matrix, len(middles) - 1
        by_unit: dict[int, list[float]] = {}
        for start in in_order(own.order):
            for unit in matrix.units(own, start):
                if unit in by_unit:
                    continue
                weights = by_unit[unit] = [0.0] * gaps
                rivals = [(other.weight, slots) for other, slots in matrix.owners(unit, own.live)]
                for weight, slots in [*rivals, (inf, matrix.fixed[unit])]:
                    for first, end in runs(slots & own.live):
                        low = max(0, bisect_left(middles, first) - 1)
                        for gap in range(low, min(gaps, bisect_right(middles, end))):
                            weights[gap] = max(weights[gap], weight)
            columns = zip(*(by_unit[unit] for unit in matrix.units(own, start)), strict=True)
            yield tuple(map(max, columns))

    def _by_instruction(self, own: GreedyRange) -> _NewParts:
        """It frees the rest of the range from a narrow class, or an instruction from idle lanes."""
        if len(own.uses) + len(own.cuts) < 2:
            return []
        points = [point for point in own.uses if not self._maker.is_whole_copy(point)]
        if not self._has_superclass(own):
            points = [point for point in points if self._reads_a_part(own, point)]
        return [(span(2 * point, 2 * point + 2), GreedyStage.SPILL) for point in points]

    def _reads_a_part(self, own: GreedyRange, point: int) -> bool:
        """Greedy's test: the instruction reads some lane that is not live."""
        read = 0
        for member in self._program.points[point].members:
            for op in member.operands:
                if op.name == own.value.name and not op.flags.is_undef:
                    lanes = op.lanes or 0
                    read |= (
                        own.value.register_class.lane_mask & ~lanes if op.flags.is_def else lanes
                    )
        return bool(read & ~own.value.accesses[point].before)

    def _has_superclass(self, own: GreedyRange) -> bool:
        env = self._program.env
        wider = env.allocation_order(env.target.largest_legal_superclass(own.value.register_class))
        return wider.starts.bit_count() > own.order.starts.bit_count()

    def _components(self, slots: int) -> list[int]:
        """The parts of these slots that no path joins. Each becomes a register of its own."""
        program = self._program
        groups: list[int] = []
        for first, end in runs(slots):
            for index in range(
                program.points[first // 2].block, program.points[(end - 1) // 2].block + 1
            ):
                gaps, block = program.blocks[index], program.function.blocks[index]
                own = reach = span(max(first, 2 * gaps.entry), min(end, 2 * gaps.exit + 2))
                for other in block.predecessors if first <= 2 * gaps.entry else ():
                    reach |= 1 << 2 * program.blocks[other].exit
                for other in block.successors if end > 2 * gaps.exit else ():
                    reach |= 1 << 2 * program.blocks[other].entry
                joined = own + sum(group for group in groups if group & reach)
                groups = [*(group for group in groups if not group & reach), joined]
        return groups

"""Follows the choices of LLVM 22's greedy allocator for the vector registers. It writes no code.

Greedy spills where a better packing would fit, and more than the excess, for these reasons:

- A range that loses an eviction can never evict the range that took its place, nor any that
  has won later, so a tuple stays out although lighter values have its registers.
- It splits by the first and last interference in a block, and as if all lanes were live.
- What a split leaves over is spilled as a whole, and its slot is as wide as the whole tuple.

Guarded by tests/regalloc/test_prediction.py.
"""

from collections import defaultdict
from heapq import heappop, heappush
from math import inf

from mir_analysis.cancel import checkpoint
from mir_analysis.regalloc.intervals import UnitIntervals, VirtReg
from mir_analysis.regalloc.prediction.interference import Interference, in_order
from mir_analysis.regalloc.prediction.ranges import GreedyRange, GreedyStage, RangeMaker, lowest
from mir_analysis.regalloc.prediction.splitting import GreedySplitter
from mir_analysis.regalloc.program import NumberedFunction
from mir_analysis.regalloc.remat import Rematerializer

# These are DefaultEvictionAdvisor's.
_TOO_MANY_RIVALS = 10
_BROKEN_CASCADE = 10
_ANY_COST = (inf, inf)


class GreedyModel:
    """`withheld` has units that no range may take.

    `spilled` has the parts of each value that go to the stack, and `used` the units given out.
    """

    def __init__(
        self,
        program: NumberedFunction,
        intervals: UnitIntervals,
        remat: Rematerializer,
        withheld: int,
    ) -> None:
        self._program = program
        self.maker = maker = RangeMaker(program, intervals.values, remat)
        fixed = maker.lanes_of([*intervals.fixed, (0, 2 * len(program.points), withheld)])
        self._matrix = Interference(fixed, maker.step)
        self._splitter = GreedySplitter(maker, self._matrix)
        self._queue: list[tuple[tuple[float, ...], int, GreedyRange]] = []
        self._parts: dict[VirtReg, dict[GreedyRange, None]] = defaultdict(dict)
        self._next_cascade = 1
        #: During one search for victims, the starts that each could move to.
        self._ways_out: dict[GreedyRange, int] = {}
        self.spilled: dict[VirtReg, list[GreedyRange]] = defaultdict(list)
        values = [each for each in intervals.values.values() if each.is_vector and each.segments]
        for value in sorted(values, key=lambda each: (len(each.name), each.name)):
            checkpoint()
            self._enqueue(maker.whole(value))
        while self._queue:
            checkpoint()
            self._place(heappop(self._queue)[-1])
        self.used = 0
        for value, parts in self._parts.items():
            for start in (part.start for part in parts if part.start is not None):
                self.used |= value.whole << start

    def _enqueue(self, own: GreedyRange) -> None:
        """As DefaultPriorityAdvisor: ranges inside one block go last, in the order of the text."""
        self._parts[own.value][own] = None
        size, register_class = self.maker.instructions(own.live), own.register_class
        if own.stage == GreedyStage.SPLIT:
            key: tuple[float, ...] = (1, -size)
        else:
            is_local = own.is_local and own.stage == GreedyStage.ASSIGN
            is_local &= size <= 2 * own.order.starts.bit_count()
            is_local &= not register_class.has_global_priority
            place = lowest(own.live) // 2 if is_local else -size
            has_no_hint = self._preferred(own) is None
            key = (0, has_no_hint, is_local, -register_class.allocation_priority, place)
        heappush(self._queue, (key, own.number, own))

    def _place(self, own: GreedyRange) -> None:
        hinted = [
            start
            for start in map(self._start_of, own.hints)
            if start is not None and own.order.starts >> start & 1
        ]
        starts = [*hinted, *in_order(own.order)]
        free = next((start for start in starts if self._matrix.is_free(own, start)), None)
        if free is not None:
            self._matrix.assign(own, free)
        elif own.stage != GreedyStage.SPLIT and self._evict(own, starts, hinted):
            pass
        elif own.stage == GreedyStage.ASSIGN:
            own.stage = GreedyStage.SPLIT
            self._enqueue(own)
        else:
            del self._parts[own.value][own]
            parts = self._splitter.split(own) if own.stage < GreedyStage.SPILL else None
            for part in self._spill(own) if parts is None else parts:
                self._enqueue(part)

    def _start_of(self, hint: int | tuple[VirtReg, int]) -> int | None:
        if isinstance(hint, int):
            return hint
        value, slot = hint
        return next((part.start for part in self._parts[value] if part.live >> slot & 1), None)

    def _preferred(self, own: GreedyRange) -> int | None:
        return self._start_of(own.hints[0]) if own.hints else None

    def _evict(self, own: GreedyRange, starts: list[int], hinted: list[int]) -> bool:
        best, least = None, _ANY_COST
        self._ways_out.clear()
        for start in starts:
            if found := self._eviction(own, start, least):
                least, best = found[0], (start, found[1])
                if start in hinted:
                    break
        if best is None:
            return False
        if not own.cascade:
            own.cascade = self._next_cascade
            self._next_cascade += 1
        for victim in best[1]:
            self._matrix.release(victim)
            victim.cascade = own.cascade
        self._matrix.assign(own, best[0])
        for victim in best[1]:
            self._enqueue(victim)
        return True

    def _eviction(
        self, own: GreedyRange, start: int, limit: tuple[float, float]
    ) -> tuple[tuple[float, float], list[GreedyRange]] | None:
        """Its cost, as broken hints and the heaviest victim, if that is below `limit`."""
        matrix, cascade = self._matrix, own.cascade or self._next_cascade
        broken, heaviest = 0, 0.0
        victims: list[GreedyRange] = []
        for offset, slots in own.lanes.items():
            if matrix.fixed[start + offset] & slots:
                return None
            rivals = matrix.owners(start + offset, slots)
            if len(rivals) >= _TOO_MANY_RIVALS:
                return None
            for other, _ in rivals:
                is_urgent = own.weight == inf and (
                    other.weight != inf
                    or own.order.starts.bit_count() < other.order.starts.bit_count()
                )
                if other.stage == GreedyStage.DONE or other.cascade == cascade:
                    return None
                if not is_urgent and (other.cascade > cascade or other.weight >= own.weight):
                    return None
                broken += _BROKEN_CASCADE if other.cascade > cascade else 0
                broken += self._preferred(other) == other.start
                heaviest = max(heaviest, other.weight)
                if (broken, heaviest) >= limit:
                    return None
                victims.append(other)
        # Once there is a choice, a local range displaces another only if that has somewhere to go.
        is_choosy = limit != _ANY_COST and own.is_local and own.weight != inf
        if is_choosy and any(v.is_local and not self._can_move(v, start) for v in victims):
            return None
        return (broken, heaviest), list(dict.fromkeys(victims))

    def _can_move(self, own: GreedyRange, leaving: int) -> bool:
        if own not in self._ways_out:
            self._ways_out[own] = self._matrix.wholly_free(own)
        return bool(self._ways_out[own] & ~(1 << leaving))

    def _spill(self, own: GreedyRange) -> list[GreedyRange]:
        """The short ranges that take its place. A copy needs none: it becomes the load or store."""
        if own.weight == inf:
            # Greedy recolours other ranges to place this one, and that spills nothing.
            return []
        value, maker = own.value, self.maker
        points = [point for point in own.uses if not maker.is_whole_copy(point)]
        if self._can_recompute(own):
            points = [point for point in points if not value.accesses[point].written]
        else:
            self.spilled[value].append(own)
        return [maker.around(own, point) for point in points]

    def _can_recompute(self, own: GreedyRange) -> bool:
        remat = self.maker.remat
        if (origin := remat.points.get(own.value)) is None:
            return False
        return all(
            not each.across(origin) & ~each.across(point)
            for each in remat.inputs(own.value)
            for point in [*own.uses, *own.cuts]
        )

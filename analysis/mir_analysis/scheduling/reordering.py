"""Looks for the order of a block with the least pressure. Latency plays no part.

The best order is NP-hard to find. This starts from a few orders, and improves each by list
scheduling in both directions: upward to sink what starts a value, and downward to hoist what ends
one. Each region between two boundaries then takes its best order, or keeps its own if that does
not set the peak. Guarded by tests/ide/test_moving.py.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from heapq import heappop, heappush
from itertools import accumulate, pairwise

from mir_analysis.cancel import checkpoint
from mir_analysis.flow.scales import Load
from mir_analysis.scheduling.block_code import BlockCode
from mir_analysis.scheduling.dependences import predecessors
from mir_analysis.scheduling.values import block_values

#: In a list scheduler's choice, one register of the critical files counts as this many others.
_CRITICAL_WEIGHTS = (16, 1)
_ROUNDS = 2


def least_pressure_order(code: BlockCode) -> list[int]:
    """The places of all but the debug instructions. No file's estimated peak is above the old."""
    places = [p for p, instr in enumerate(code.instructions) if not instr.is_debug]
    if not places:
        return []
    graph = _PressureGraph(code, places)
    highest = code.liveness.model.counters.highest
    orders = list(graph.candidates())
    loads = [graph.loads(order) for order in orders]
    old_peak = reduce(highest, loads[0])
    cuts = [i for i, place in enumerate(places) if code.footprint(place).boundary]
    regions = [slice(*ends) for ends in pairwise(sorted({0, *cuts, len(places)}))]
    peaks = [[reduce(highest, each[region]) for each in loads] for region in regions]
    best = [
        min((peak for peak in options if graph.fits(peak, old_peak)), key=graph.cost)
        for options in peaks
    ]
    new_peak = reduce(highest, best)
    order = []
    for region, options in zip(regions, peaks, strict=True):
        # The first order is the block's own.
        chosen = next(i for i, peak in enumerate(options) if graph.fits(peak, new_peak))
        order += orders[chosen][region]
    return [places[index] for index in order]


class _PressureGraph:
    """A block's dependence graph and its values. A node is an index into `places`."""

    def __init__(self, code: BlockCode, places: Sequence[int]) -> None:
        self._model = code.liveness.model
        self._critical = code.rules.critical_files
        self._entry = code.liveness.weigh(code.live_in)
        self._values = block_values(code, places)
        self._predecessors = predecessors([code.footprint(place) for place in places])
        self._successors: list[set[int]] = [set() for _ in places]
        for node, earlier in enumerate(self._predecessors):
            for each in earlier:
                self._successors[each].add(node)
        self._read: list[list[int]] = [[] for _ in places]
        for index, value in enumerate(self._values):
            for reader in value.readers:
                self._read[reader].append(index)

    def cost(self, load: Load) -> tuple[int, int]:
        """The registers of the critical files, and those of the others."""
        counts = {file: self._model.counters.count(load, file) for file in self._model.files}
        critical = sum(counts[file] for file in self._critical)
        return critical, sum(counts.values()) - critical

    def fits(self, load: Load, limit: Load) -> bool:
        count = self._model.counters.count
        return all(count(load, file) <= count(limit, file) for file in self._model.files)

    def candidates(self) -> Iterator[list[int]]:
        own = list(range(len(self._predecessors)))
        yield own
        costs = {load: self.cost(load) for load in {value.load for value in self._values}}
        for critical_weight in _CRITICAL_WEIGHTS:
            weights = [costs[v.load][0] * critical_weight + costs[v.load][1] for v in self._values]
            greedy = (
                self._schedule(own, weights, is_upward=is_upward, is_greedy=True)
                for is_upward in (True, False)
            )
            for order in (own, self._on_demand(), *greedy):
                for is_upward in (True, False) * _ROUNDS:
                    order = self._schedule(order, weights, is_upward=is_upward)
                    yield order

    def loads(self, order: Sequence[int]) -> list[Load]:
        """The pressure at each step: the larger of what enters it and what leaves it."""
        step_of = {node: step for step, node in enumerate(order)}
        changes, unread = [0] * len(order), [0] * len(order)
        for value in self._values:
            if value.readers and not value.is_live_out:
                changes[max(map(step_of.__getitem__, value.readers))] -= value.load
            if value.writer is not None:
                is_used = value.readers or value.is_live_out
                (changes if is_used else unread)[step_of[value.writer]] += value.load
        levels = pairwise(accumulate(changes, initial=self._entry))
        highest = self._model.counters.highest
        return [highest(old, new + more) for (old, new), more in zip(levels, unread, strict=True)]

    def _on_demand(self) -> list[int]:
        """Each instruction comes only when one that nothing waits for needs it, depth first."""
        order: dict[int, None] = {}
        stack = [
            (node, False)
            for node in reversed(range(len(self._predecessors)))
            if not self._successors[node]
        ]
        while stack:
            node, is_ready = stack.pop()
            if is_ready:
                order[node] = None
            elif node not in order:
                stack.append((node, True))
                stack += [(each, False) for each in sorted(self._predecessors[node])]
        return list(order)

    def _schedule(
        self, guide: Sequence[int], weights: list[int], *, is_upward: bool, is_greedy: bool = False
    ) -> list[int]:
        """Follows `guide`, but takes at once whatever does not add to the pressure.

        With `is_greedy` it always takes what adds least, and `guide` only breaks ties.
        """
        checkpoint()
        blockers, released = (
            (self._successors, self._predecessors)
            if is_upward
            else (self._predecessors, self._successors)
        )
        rank = {node: -step if is_upward else step for step, node in enumerate(guide)}
        growth = self._first_growth(weights, is_upward=is_upward)
        waiting = [len(each) for each in blockers]
        unread = [len(value.readers) for value in self._values]
        ready: list[tuple[int, int, int]] = []
        order: dict[int, None] = {}

        def offer(node: int) -> None:
            """Growth only falls, so a node's latest entry is the first to come out."""
            if not waiting[node] and node not in order:
                heappush(ready, (growth[node] if is_greedy else growth[node] > 0, rank[node], node))

        for node in guide:
            offer(node)
        while ready:
            node = heappop(ready)[2]
            if node in order:
                continue
            order[node] = None
            for index in self._read[node]:
                value = self._values[index]
                unread[index] -= 1
                # Upward the first reader starts the value. Downward the last one will end it.
                if unread[index] == (len(value.readers) - 1 if is_upward else 1):
                    for reader in value.readers if not value.is_live_out else ():
                        growth[reader] -= weights[index]
                        offer(reader)
            for other in released[node]:
                waiting[other] -= 1
                offer(other)
        return list(reversed(order) if is_upward else order)

    def _first_growth(self, weights: list[int], *, is_upward: bool) -> list[int]:
        """What each instruction would add to the pressure if it were scheduled first."""
        growth = [0] * len(self._predecessors)
        for value, weight in zip(self._values, weights, strict=True):
            if value.writer is not None and (value.readers or value.is_live_out):
                growth[value.writer] += -weight if is_upward else weight
            if not value.is_live_out and (is_upward or len(value.readers) == 1):
                for reader in value.readers:
                    growth[reader] += weight if is_upward else -weight
        return growth

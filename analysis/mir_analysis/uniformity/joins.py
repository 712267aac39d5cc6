"""What a divergent branch does to the rest of the control-flow graph.

Imagine a variable that records which way a lane went: it is assigned a different value on each edge
out of the branch. Lanes that parted meet again exactly where that variable needs a PHI, so finding
joins is SSA construction for one variable. Loops around the branch add one thing. A lane that gets
back to the header will leave on a later trip, so its value goes straight to the loop's exits, and a
PHI that this calls for means that lanes leave the loop at different times.

The results match LLVM 22's `DivergencePropagator::computeJoinPoints` and
`GenericUniformityAnalysisImpl::analyzeControlDivergence`.
Guarded by tests/uniformity/test_against_llc.py.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from heapq import heappop, heappush
from itertools import takewhile
from typing import NamedTuple

from mir_analysis.caching import cached_on_argument
from mir_analysis.flow.cycles import Cycle, Cycles
from mir_analysis.flow.dataflow import postorder
from mir_analysis.flow.shape import CfgAnalyses


class BranchEffects(NamedTuple):
    #: The blocks whose PHIs choose between lanes that went different ways.
    joins: list[int]
    #: The irreducible cycles that those lanes may enter at different blocks, innermost first.
    entered_apart: list[Cycle]
    #: The cycles around the branch that lanes leave on different trips.
    left_apart: list[Cycle]


class Joins:
    def __init__(self, shape: CfgAnalyses) -> None:
        self._successors, self._cycles = shape.successors, shape.cycles
        self._dominators = shape.dominators
        self._rank = {block: rank for rank, block in enumerate(_topological_order(shape.cycles))}
        self._is_reducible = all(cycle.is_reducible for cycle in shape.cycles.all)
        self._known: dict[int, BranchEffects] = {}

    def of(self, branch: int) -> BranchEffects:
        """The effects of a divergent branch at the end of this block."""
        if len(self._successors[branch]) < 2 or not self._dominators.reaches(branch):
            return BranchEffects([], [], [])
        if branch not in self._known:
            self._known[branch] = self._effects(branch)
        return self._known[branch]

    def dominating_exits(self, cycle: Cycle) -> list[int]:
        """The cycle's blocks whose values can be used after it without a PHI."""
        found: dict[int, None] = {}
        for block in cycle.exits:
            while (block := self._dominators.parent[block]) in cycle and block not in found:
                found[block] = None
        return list(found)

    def _effects(self, branch: int) -> BranchEffects:
        around = list(self._cycles.around(branch))
        values, phis = self._construct_ssa(branch, around)

        headers = {cycle.header for cycle in around if cycle.is_reducible}
        meetings = {
            block: self._entered_apart(branch, block)
            for source, block in phis
            if source not in headers
        }
        joins = [block for block, cycle in meetings.items() if cycle is None]
        entered = sorted(filter(None, meetings.values()), key=lambda cycle: -cycle.depth)

        exits = [block for block in self._successors[branch] if around and block not in around[0]]
        exits += [block for source, block in phis if source in headers]
        # An irreducible cycle has no block that starts every trip. There, lanes leave apart
        # wherever an exit sees another value than the header does.
        for cycle in around:
            if not cycle.is_reducible:
                exits += [b for b in cycle.exits if values.get(b) != values.get(cycle.header)]
        # An exit is blamed on the widest cycle that is nested more deeply than it is.
        left = [around[-min(self._cycles.depth(block) + 1, len(around))] for block in exits]
        return BranchEffects(joins, entered, left)

    def _construct_ssa(
        self, branch: int, around: list[Cycle]
    ) -> tuple[dict[int, int], list[tuple[int, int]]]:
        """The variable's value in each block, and the edges that call for a PHI at their end.

        A value is named after the block that defines it: a successor of the branch, or a PHI's.
        """
        values = {block: block for block in self._successors[branch]}
        phis = []
        changed = set(values)
        queue = sorted((self._rank[block], block) for block in changed)
        irreducible = list(takewhile(lambda cycle: not cycle.is_reducible, around))
        while queue:
            _, source = heappop(queue)
            changed.remove(source)
            # The last value has no other to meet, unless it can come round by another entry.
            if not queue and not (irreducible and source in irreducible[-1]):
                break
            for block in self._flows_to(source, branch, around):
                before = values.get(block)
                if before is None:
                    values[block] = values[source]
                elif before != values[source]:
                    values[block] = block
                    phis.append((source, block))
                if values[block] != before and block not in changed:
                    changed.add(block)
                    heappush(queue, (self._rank[block], block))
        return values, phis

    def _flows_to(self, block: int, branch: int, around: list[Cycle]) -> Sequence[int]:
        """The next blocks at which the value in `block` can meet another."""
        if block == branch:
            return ()
        cycle = self._cycles.innermost[block]
        loop = cycle if cycle and cycle.is_reducible and cycle.header == block else None
        if loop and branch in loop:
            return loop.exits
        # No other value gets into what a block dominates, so its own can leap to the frontier.
        # That keeps a long row of early returns, or a deep nest of branches, from being quadratic.
        leads_to_exit = around and block in around[-1] and block in self._above_exits
        if self._is_reducible and not leads_to_exit:
            return [other for other in self._dominators.frontiers[block] if other != block]
        return loop.exits if loop else self._successors[block]

    @cached_property
    def _above_exits(self) -> set[int]:
        return {block for cycle in self._cycles.all for block in self.dominating_exits(cycle)}

    def _entered_apart(self, branch: int, join: int) -> Cycle | None:
        """The widest irreducible cycle in which lanes may reach the join from different entries."""

        def can_be_avoided(block: int) -> bool:
            return block == join or not self._dominators.dominates(block, join)

        with_branch = [cycle for cycle in self._cycles.around(join) if branch in cycle]
        if with_branch and not with_branch[0].is_reducible and can_be_avoided(branch):
            avoided = list(takewhile(lambda c: can_be_avoided(c.header), with_branch))
            if avoided:
                return avoided[-1]
        entered = [cycle for cycle in self._cycles.around(join) if branch not in cycle]
        return entered[-1] if entered and not entered[-1].is_reducible else None


joins_of = cached_on_argument(Joins)


def _topological_order(cycles: Cycles) -> Iterator[int]:
    """The blocks in the order that values flow: a cycle's body, then its header, then its exits.

    Each cycle gets a node of its own, which takes the edges into it. That leaves no cycle in the
    graph. Results on irreducible code depend on how ties are broken, so the search takes the last
    successor first, which gives the order of LLVM's `ModifiedPostOrder`.
    """
    count = len(cycles.successors)
    node_of = {cycle: node for node, cycle in enumerate(cycles.all, count)}

    def nodes(source: int, targets: Sequence[int]) -> list[int]:
        found = []
        for target in reversed(targets):
            entered = list(takewhile(lambda cycle: source not in cycle, cycles.around(target)))
            found.append(node_of[entered[-1]] if entered else target)
        return found

    graph = [nodes(block, targets) for block, targets in enumerate(cycles.successors)]
    for cycle in cycles.all:
        header = cycle.header
        graph.append([*nodes(header, cycle.exits), header, *graph[header]])
        graph[header] = []
    return (node for node in reversed(postorder(graph, nodes(-1, [0]))) if node < count)

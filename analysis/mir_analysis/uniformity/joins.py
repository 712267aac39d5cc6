"""Where the paths from a divergent branch meet again, and which cycles they leave apart.

Each successor of the branch colours the blocks that it leads to. A block that gets two colours is
a join, and passes on a colour of its own. Blocks are visited in LLVM's order, in which a cycle's
header comes after its other blocks and its exits after that; on irreducible code the result
depends on it. Guarded by tests/uniformity/test_against_llc.py.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from heapq import heappop, heappush
from typing import NamedTuple

from mir_analysis.flow.cycles import Cycle, Cycles
from mir_analysis.flow.shape import CfgAnalyses


class Effects(NamedTuple):
    """`exits` are blocks outside a cycle of the branch, which lanes reach on different trips."""

    joins: list[int]
    exits: list[int]


class Joins:
    def __init__(self, shape: CfgAnalyses) -> None:
        self._successors, self._cycles = shape.successors, shape.cycles
        self._dominators = shape.dominators
        self._order = _visiting_order(shape.cycles)
        self._rank = {block: place for place, block in enumerate(self._order)}
        self._is_reducible = all(cycle.is_reducible for cycle in shape.cycles.all)
        self._known: dict[int, Effects] = {}

    def of(self, branch: int) -> Effects:
        """For a block that the entry reaches."""
        if branch not in self._known:
            is_fork = len(self._successors[branch]) > 1
            self._known[branch] = self._colour(branch) if is_fork else Effects([], [])
        return self._known[branch]

    def dominating_exits(self, cycle: Cycle) -> list[int]:
        """The cycle's blocks whose values can be used after it without a PHI."""
        found: dict[int, None] = {}
        for block in cycle.exits:
            while (block := self._dominators.parent[block]) in cycle and block not in found:
                found[block] = None
        return list(found)

    @cached_property
    def _leaky(self) -> set[int]:
        return {block for cycle in self._cycles.all for block in self.dominating_exits(cycle)}

    def _colour(self, branch: int) -> Effects:
        around = list(self._cycles.around(branch))
        tangle = None
        for cycle in around:
            if cycle.is_reducible:
                break
            tangle = cycle
        colours: dict[int, int] = {}
        fresh: list[int] = []
        is_fresh: set[int] = set()
        joins: dict[int, None] = {}
        exits = dict.fromkeys(b for b in self._successors[branch] if around and b not in around[0])

        def paint(block: int, colour: int, met: dict[int, None]) -> None:
            old = colours.get(block)
            if old == colour:
                return
            colours[block] = colour if old is None else block
            if old is not None:
                met[block] = None
            if old != block and block not in is_fresh:
                is_fresh.add(block)
                heappush(fresh, self._rank[block])

        for block in self._successors[branch]:
            paint(block, block, joins)
        while fresh:
            block = self._order[heappop(fresh)]
            if not fresh and not (tangle and block in tangle):
                break
            is_fresh.remove(block)
            if block != branch:
                targets, is_next_trip = self._onward(block, branch, around)
                for target in targets:
                    paint(target, colours[block], exits if is_next_trip else joins)
        for cycle in around:
            if not cycle.is_reducible:
                staying = colours.get(cycle.header)
                exits |= {block: None for block in cycle.exits if colours.get(block) != staying}
        return Effects(list(joins), list(exits))

    def _onward(self, block: int, branch: int, around: list[Cycle]) -> tuple[Sequence[int], bool]:
        """Where a block's colour goes, and whether by another trip around the branch's cycle."""
        cycle = self._cycles.innermost[block]
        loop = cycle if cycle and cycle.is_reducible and cycle.header == block else None
        if loop and branch in loop:
            return loop.exits, True
        # No other colour gets into what a block dominates, so its own can leap to the frontier.
        # That keeps a long row of early returns, or a deep nest of branches, from being quadratic.
        if self._is_reducible and not (around and block in around[-1] and block in self._leaky):
            return [b for b in self._dominators.frontiers[block] if b != block], False
        return loop.exits if loop else self._successors[block], False


joins_of = lru_cache(maxsize=8)(Joins)


def _visiting_order(cycles: Cycles) -> list[int]:
    """The reverse of a postorder in which each cycle is one node, opened when its turn comes."""
    done: dict[int, None] = {}
    levels = [_finish_level(cycles, None, [0], done)]
    while levels:
        if inner := next(levels[-1], None):
            done[inner.header] = None
            levels.append(_finish_level(cycles, inner, [*cycles.successors[inner.header]], done))
        else:
            levels.pop()
    return list(reversed(done))


def _finish_level(
    cycles: Cycles, level: Cycle | None, stack: list[int], done: dict[int, None]
) -> Iterator[Cycle]:
    """Adds a cycle's own blocks to `done`, and yields each child where its blocks belong."""

    def is_open(block: int) -> bool:
        return block not in done and (level is None or block in level)

    while stack:
        block = stack[-1]
        if not is_open(block):
            stack.pop()
            continue
        child = next((cycle for cycle in cycles.around(block) if cycle.parent is level), None)
        if later := list(filter(is_open, child.exits if child else cycles.successors[block])):
            stack += later
        elif child:
            yield child
        else:
            done[block] = None

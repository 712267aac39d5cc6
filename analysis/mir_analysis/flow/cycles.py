"""The nest of cycles in a control-flow graph, irreducible ones too, as LLVM's CycleInfo has it.

Which entry of an irreducible cycle is its header depends on the depth-first search, so the search
here goes in LLVM's order. Guarded by tests/flow/test_graphs.py.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from mir_analysis.flow.dataflow import Graph
from mir_analysis.flow.dominators import Ancestry, depth_first, reversed_graph


@dataclass(eq=False)
class Cycle:
    """A cycle of the CFG, as in LLVM's `MachineCycle`.

    `blocks` includes those of inner cycles. `exits` are the blocks outside that it leads to.
    """

    entries: list[int]
    blocks: list[int]
    exits: list[int] = field(default_factory=list)
    parent: "Cycle | None" = field(default=None, repr=False)
    depth: int = 1

    @property
    def header(self) -> int:
        return self.entries[0]

    @property
    def is_reducible(self) -> bool:
        return len(self.entries) == 1

    @cached_property
    def _members(self) -> frozenset[int]:
        return frozenset(self.blocks)

    def __contains__(self, block: int) -> bool:
        return block in self._members


class Cycles:
    """A function's cycles, as in LLVM's `MachineCycleInfo`.

    `all` has inner cycles before outer ones, and `innermost` an entry for each block.
    """

    def __init__(self, successors: Graph) -> None:
        self.successors = successors
        self.all: list[Cycle] = []
        self.innermost: list[Cycle | None] = [None] * len(successors)
        self._predecessors = reversed_graph(successors)
        self._outermost = list(self.innermost)
        order, parent = depth_first(successors, 0)
        self._search = Ancestry(order, parent)
        for header in reversed(order):
            if latches := [b for b in self._predecessors[header] if self._below(header, b)]:
                self.all.append(self._gather(header, latches))
        for cycle in reversed(self.all):
            cycle.depth = cycle.parent.depth + 1 if cycle.parent else 1

    def around(self, block: int) -> Iterator[Cycle]:
        """The cycles that have the block, innermost first."""
        cycle = self.innermost[block]
        while cycle:
            yield cycle
            cycle = cycle.parent

    def depth(self, block: int) -> int:
        cycle = self.innermost[block]
        return cycle.depth if cycle else 0

    def _below(self, header: int, block: int) -> bool:
        return self._search.is_above(header, block)

    def _gather(self, header: int, pending: list[int]) -> Cycle:
        """Collects a cycle's blocks backward from its latches. Cycles on the way nest in it."""
        cycle = Cycle([header], [header])
        self.innermost[header] = self._outermost[header] = cycle
        targets = list(self.successors[header])
        while pending:
            block = pending.pop()
            inner = self._outermost[block]
            while inner and inner.parent:
                inner = self._outermost[block] = inner.parent
            if inner is cycle:
                continue
            if inner:
                inner.parent = cycle
            else:
                self.innermost[block] = self._outermost[block] = cycle
            cycle.blocks += inner.blocks if inner else [block]
            targets += inner.exits if inner else self.successors[block]
            for door in inner.entries if inner else [block]:
                sources = list(filter(self._search.has, self._predecessors[door]))
                inside = [source for source in sources if self._below(header, source)]
                pending += inside
                if len(inside) < len(sources):
                    cycle.entries.append(door)
        cycle.exits = [block for block in dict.fromkeys(targets) if block not in cycle]
        return cycle

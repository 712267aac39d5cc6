"""Dominators, by Lengauer and Tarjan's method with path compression. Nothing here recurses.

Guarded by tests/flow/test_graphs.py.
"""

from functools import cached_property

from mir_analysis.flow.dataflow import Graph

NONE = -1


def reversed_graph(successors: Graph) -> list[list[int]]:
    predecessors: list[list[int]] = [[] for _ in successors]
    for source, targets in enumerate(successors):
        for target in targets:
            predecessors[target].append(source)
    return predecessors


def depth_first(successors: Graph, root: int) -> tuple[list[int], list[int]]:
    """The nodes in preorder, taking the last successor first, and each node's parent."""
    order: list[int] = []
    parent, seen = [NONE] * len(successors), [False] * len(successors)
    stack = [(root, NONE)]
    while stack:
        node, source = stack.pop()
        if not seen[node]:
            seen[node], parent[node] = True, source
            order.append(node)
            stack += [(target, node) for target in successors[node] if not seen[target]]
    return order, parent


class Ancestry:
    """Answers at once whether one node of a tree lies above another. `order` has parents first."""

    def __init__(self, order: list[int], parent: list[int]) -> None:
        self._size = size = [1] * len(parent)
        for node in order[:0:-1]:
            size[parent[node]] += size[node]
        self._start = start = [NONE] * len(parent)
        free = [1] * len(parent)
        start[order[0]] = 0
        for node in order[1:]:
            start[node] = free[parent[node]]
            free[parent[node]] += size[node]
            free[node] = start[node] + 1

    def has(self, node: int) -> bool:
        return self._start[node] != NONE

    def is_above(self, upper: int, lower: int) -> bool:
        """Whether one node is the other or its ancestor. False if either is not in the tree."""
        start = self._start[upper]
        return 0 <= start <= self._start[lower] < start + self._size[upper]


class Dominators:
    """A dominator tree.

    `parent` has each node's immediate dominator, or NONE for the root and for unreachable nodes.
    """

    def __init__(self, successors: Graph, root: int = 0) -> None:
        self._predecessors = reversed_graph(successors)
        order, tree = depth_first(successors, root)
        self.parent = _immediate(order, tree, self._predecessors)
        ancestry = Ancestry(order, self.parent)
        self.reaches = ancestry.has
        self.dominates = ancestry.is_above

    @cached_property
    def frontiers(self) -> list[list[int]]:
        """Each node's dominance frontier."""
        frontiers: list[list[int]] = [[] for _ in self.parent]
        for node, sources in enumerate(self._predecessors):
            for runner in filter(self.reaches, sources):
                while runner != self.parent[node] and frontiers[runner][-1:] != [node]:
                    frontiers[runner].append(node)
                    runner = self.parent[runner]
        return frontiers


def post_dominators(successors: Graph) -> Dominators:
    """The post-dominator tree. Its root is an added node that follows every exit."""
    ends = [node for node, targets in enumerate(successors) if not targets]
    return Dominators([*reversed_graph(successors), ends], len(successors))


def _immediate(order: list[int], tree: list[int], predecessors: Graph) -> list[int]:
    """Each node's immediate dominator. Nodes are given by their preorder numbers."""
    number = {node: place for place, node in enumerate(order)}
    semi, best = list(range(len(order))), list(range(len(order)))
    link, found = [NONE] * len(order), [0] * len(order)
    waiting: list[list[int]] = [[] for _ in order]

    def lowest(node: int) -> int:
        path = []
        while link[node] != NONE:
            path.append(node)
            node = link[node]
        for upper, lower in zip(path[::-1], path[-2::-1]):
            if semi[best[upper]] < semi[best[lower]]:
                best[lower] = best[upper]
            link[lower] = node
        return best[path[0]] if path else node

    for node in range(len(order) - 1, 0, -1):
        sources = (number[source] for source in predecessors[order[node]] if source in number)
        semi[node] = min(semi[lowest(source)] for source in sources)
        waiting[semi[node]].append(node)
        above = link[node] = number[tree[order[node]]]
        while waiting[above]:
            lower = waiting[above].pop()
            rival = lowest(lower)
            found[lower] = rival if semi[rival] < semi[lower] else above
    parent = [NONE] * len(tree)
    for node in range(1, len(order)):
        if found[node] != semi[node]:
            found[node] = found[found[node]]
        parent[order[node]] = order[found[node]]
    return parent

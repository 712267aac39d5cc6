"""Orders on a graph, and the fixed point of a bit-vector problem. Nothing here recurses."""

from collections.abc import Container, Iterable, Mapping, Sequence
from heapq import heappop, heappush

Graph = Sequence[Sequence[int]]
#: A bit set for each node. One that is missing is empty.
Sets = Mapping[int, int]


def postorder(successors: Graph, roots: Iterable[int]) -> list[int]:
    """The nodes that the roots reach, each after those that it leads to, back edges apart."""
    order: list[int] = []
    seen = [False] * len(successors)
    stack = [(-1, iter(roots))]
    while stack:
        node, rest = stack[-1]
        for child in rest:
            if not seen[child]:
                seen[child] = True
                stack.append((child, iter(successors[child])))
                break
        else:
            order.append(node)
            stack.pop()
    return order[:-1]


class Flow:
    """A gen/kill problem in which bits flow from each node to its targets.

    `order` has every node, with sources before their targets where cycles allow.
    """

    def __init__(self, targets: Graph, order: Sequence[int]) -> None:
        self._targets, self._order = targets, order
        self._rank = {node: place for place, node in enumerate(order)}

    def propagate(
        self, seeds: Sets, kill: Sets, gen: Sets, within: Container[int] | None = None
    ) -> tuple[Sets, Sets]:
        """The least sets that enter and leave each node. Only nodes that bits reach are visited.

        A node receives its seed and what its sources pass on; it passes on what it does not kill
        and what it generates. Nothing is passed to a node outside `within`.
        """
        targets, order, rank = self._targets, self._order, self._rank
        entering, leaving = dict(seeds), {}
        waiting = {*seeds, *gen}
        pending = sorted(map(rank.__getitem__, waiting))
        while pending:
            node = order[heappop(pending)]
            waiting.remove(node)
            bits = entering.get(node, 0)
            if node in kill:
                # Not `& ~kill`: Python is three times slower on long negative integers.
                bits ^= bits & kill[node]
            if node in gen:
                bits |= gen[node]
            if not bits:
                continue
            leaving[node] = bits
            for target in targets[node]:
                old = entering.get(target, 0)
                new = old | bits if old else bits
                if new != old and (within is None or target in within):
                    entering[target] = new
                    if target not in waiting:
                        waiting.add(target)
                        heappush(pending, rank[target])
        return entering, leaving

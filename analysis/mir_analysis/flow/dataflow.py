"""Orders on a graph, and the fixed point of a bit-vector problem. Nothing here recurses."""

from collections.abc import Iterable, Sequence
from heapq import heappop, heappush

Graph = Sequence[Sequence[int]]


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


def propagate(
    targets: Graph,
    order: Sequence[int],
    seeds: Sequence[int],
    kill: Sequence[int],
    gen: Sequence[int],
) -> tuple[list[int], list[int]]:
    """The least sets that enter and leave each node, where bits flow from a node to its targets.

    A node receives its seed and what its sources pass on; it passes on what it does not kill and
    what it generates. `order` has every node, sources first where that is possible.
    """
    entering, leaving = list(seeds), [0] * len(targets)
    rank = {node: place for place, node in enumerate(order)}
    pending, is_pending = list(range(len(order))), [True] * len(order)
    while pending:
        node = order[heappop(pending)]
        is_pending[node] = False
        bits = entering[node]
        # Not `& ~kill`: Python is three times slower on long negative integers.
        leaving[node] = bits = (bits ^ (bits & kill[node])) | gen[node]
        for target in targets[node]:
            old = entering[target]
            new = old | bits if old else bits
            if new != old:
                entering[target] = new
                if not is_pending[target]:
                    is_pending[target] = True
                    heappush(pending, rank[target])
    return entering, leaving

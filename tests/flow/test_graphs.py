"""Dominators and cycles, against their definitions."""

import random

from mir_analysis.flow.cycles import Cycles
from mir_analysis.flow.dominators import Dominators, post_dominators


def reached(graph, start, without=None):
    seen, stack = set(), [start]
    while stack:
        if (node := stack.pop()) not in seen and node != without:
            seen.add(node)
            stack += graph[node]
    return seen


def graphs():
    rng = random.Random(0)
    for _ in range(300):
        size = rng.randrange(2, 12)
        yield [rng.sample(range(size), rng.choice([0, 1, 2, 2, 2])) for _ in range(size)]


def test_a_node_dominates_what_cannot_be_reached_without_it():
    for graph in graphs():
        tree, everything = Dominators(graph), reached(graph, 0)
        for upper in everything:
            cut_off = everything - reached(graph, 0, without=upper)
            assert {node for node in everything if tree.dominates(upper, node)} == cut_off
            beyond = {t for node in cut_off for t in graph[node] if t == upper or t not in cut_off}
            assert set(tree.frontiers[upper]) == beyond


def test_the_outermost_cycles_are_the_strongly_connected_parts():
    for graph in graphs():
        cycles, everything = Cycles(graph), reached(graph, 0)
        for node in everything:
            later = set().union(*(reached(graph, target) for target in graph[node]))
            part = {other for other in later if node in reached(graph, other)}
            around = list(cycles.around(node))
            assert part == (set(around[-1].blocks) if around else set())
        for cycle in cycles.all:
            doors = {t for b in everything if b not in cycle for t in graph[b] if t in cycle}
            assert set(cycle.entries) == doors | ({0} & set(cycle.blocks))
            assert set(cycle.exits) == {t for b in cycle.blocks for t in graph[b]} - {*cycle.blocks}


def test_a_very_long_path_needs_no_recursion():
    size = 20_000
    graph = [[node + 1] for node in range(size)] + [[1, size + 1], []]
    assert Dominators(graph).parent[size] == size - 1
    assert post_dominators(graph).parent[0] == 1
    assert len(Cycles(graph).all[0].blocks) == size

"""Decides whether allocated amdgcn code computes what the original did.

Both functions are run symbolically, side by side, to a fixed point over all paths. Nothing here
uses the allocator or `flow/`, so a mistake in liveness cannot hide itself.

Guarded by tests/regalloc/test_checker.py.
"""

from collections.abc import Callable, Sequence
from heapq import heappop, heappush

from mir_analysis.backends.amdgcn.allocation.checker.constraints import Constraints
from mir_analysis.backends.amdgcn.allocation.checker.effects import PairEffects
from mir_analysis.backends.amdgcn.allocation.checker.pairing import Mismatch, pair_up
from mir_analysis.backends.amdgcn.allocation.checker.state import State, StateChange
from mir_analysis.backends.amdgcn.allocation.checker.symbols import Symbols
from mir_analysis.ir.function import Function
from mir_analysis.target.records import Register

__all__ = ["check_allocation"]


def check_allocation(
    before: Function,
    after: Function,
    origins: Sequence[int | None],
    is_allowed: Callable[[Register], bool] | None = None,
) -> list[str]:
    """Objections in plain words, or none if the allocation is sound.

    `origins` has, for each instruction of `after`, the index of the one of `before` that it is,
    or None if it was inserted.
    """
    try:
        blocks = pair_up(before, after, origins)
        symbols = Symbols(before)
        constraints = Constraints(symbols, after, is_allowed)
        objections = [words for pairs in blocks for words in constraints.objections(pairs)]
        effects = PairEffects(symbols, [pair for pairs in blocks for pair in pairs])
        steps = [[step for pair in pairs for step in effects.steps(pair)] for pairs in blocks]
    except Mismatch as mismatch:
        return [str(mismatch)]
    return list(dict.fromkeys(objections + _run(before, steps, effects.entry())))


def _run(function: Function, steps: list[list[StateChange]], entry: State) -> list[str]:
    """What each block objects to on its last visit, when all paths into it have been met."""
    if not steps:
        return []
    entries, pending = {0: entry}, [0]
    found: list[list[str]] = [[] for _ in steps]
    while pending:
        index = heappop(pending)
        state = entries[index].copy()
        found[index] = [words for step in steps[index] if (words := step(state))]
        for successor in function.blocks[index].successors:
            if successor not in entries:
                entries[successor] = state.copy()
            elif not entries[successor].meet(state):
                continue
            if successor not in pending:
                heappush(pending, successor)
    return [words for of_block in found for words in of_block]

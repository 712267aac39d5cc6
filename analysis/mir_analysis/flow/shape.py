"""What follows from a function's edges alone, kept for as long as those stay the same."""

from collections.abc import Callable
from functools import cached_property, lru_cache

from mir_analysis.caching import cached_on_argument
from mir_analysis.flow.cycles import Cycles
from mir_analysis.flow.dominators import Dominators, post_dominators
from mir_analysis.ir.context import Context
from mir_analysis.ir.function import Function


class CfgAnalyses:
    def __init__(self, successors: tuple[tuple[int, ...], ...]) -> None:
        self.successors = successors

    @cached_property
    def cycles(self) -> Cycles:
        return Cycles(self.successors)

    @cached_property
    def dominators(self) -> Dominators:
        return Dominators(self.successors)

    @cached_property
    def post_dominators(self) -> Dominators:
        return post_dominators(self.successors)


@cached_on_argument
def _by_edges(_context: Context) -> Callable[[tuple[tuple[int, ...], ...]], CfgAnalyses]:
    return lru_cache(maxsize=2)(CfgAnalyses)


def shape_of(function: Function) -> CfgAnalyses:
    """The function must have a block."""
    edges = tuple([tuple(block.successors) for block in function.blocks])
    return _by_edges(function.context)(edges)

"""Where greedy would keep a range that crosses blocks in one register, if it splits it.

Edges that share a block's entry or exit form a *bundle*, and a range is either in the register on
all of them or on none. As in LLVM's SpillPlacement, each block pulls at its two bundles as hard as
it is frequent.
"""

from collections import defaultdict
from enum import Enum
from functools import reduce
from math import inf
from operator import or_
from typing import NamedTuple

from mir_analysis.regalloc.prediction.interference import Interference, in_order
from mir_analysis.regalloc.prediction.ranges import BlockUse, GreedyRange, RangeMaker, lowest, span

# A smaller pull than this, relative to the function's entry, decides nothing.
_THRESHOLD = 2**-13
_MOST_ROUNDS = 10


class BorderPull(Enum):
    """What a block wants at its entry or exit. The value is the pull towards a register."""

    NONE = 0.0
    REGISTER = 1.0
    STACK = -1.0
    STACK_STRONGLY = -2.0
    STACK_ONLY = -inf


class BlockPulls(NamedTuple):
    """`copies` is how many the interference inside the block makes necessary."""

    entry: BorderPull
    exit: BorderPull
    copies: int


class SplitRegion(NamedTuple):
    """The bundles on which the range is in a register, and the slots in which that is taken."""

    bundles: set[int]
    taken: int


class RegionFinder:
    def __init__(self, maker: RangeMaker, matrix: Interference) -> None:
        self._maker, self._matrix, self._blocks = maker, matrix, maker.program.blocks
        leaders = list(range(2 * len(self._blocks)))

        def leader(border: int) -> int:
            while leaders[border] != border:
                leaders[border] = leaders[leaders[border]]
                border = leaders[border]
            return border

        for block in maker.program.function.blocks:
            for successor in block.successors:
                leaders[leader(2 * block.index + 1)] = leader(2 * successor)
        #: For each block, the bundles of its entry and of its exit.
        self.bundles = [(leader(2 * i), leader(2 * i + 1)) for i in range(len(self._blocks))]

    def regions(self, own: GreedyRange, uses: list[BlockUse]) -> list[SplitRegion]:
        """That of the best register, and then the *compact* one, which shuns blocks with no use."""
        found = []
        if any(not use.mentions for use in uses):
            shunned = BlockPulls(BorderPull.STACK_STRONGLY, BorderPull.STACK_STRONGLY, 0)
            pulls = [self._pulls(use, 0) if use.mentions else shunned for use in uses]
            if compact := self._settle(uses, pulls):
                found.append(SplitRegion(compact, 0))
        best, least = None, inf if found else self._cost_of_spilling(own, uses)
        zones, tried = [zone for use in uses for zone in self._zones(use)], set()
        for start in in_order(own.order):
            taken = reduce(or_, (self._matrix.busy[u] for u in self._matrix.units(own, start)))
            if (pattern := tuple([not taken & zone for zone in zones])) in tried:
                continue
            tried.add(pattern)
            pulls = [self._pulls(use, taken) for use in uses]
            bundles = self._settle(uses, pulls)
            if bundles and (cost := self._cost(uses, pulls, bundles)) < least:
                best, least = SplitRegion(bundles, taken), cost
        return [best, *found] if best else found

    def taken_in(self, block: int, taken: int) -> tuple[int, int] | None:
        """The first taken slot of a block, and the slot after the last."""
        gaps = self._blocks[block]
        top = 2 * gaps.entry
        inside = taken >> top & span(0, 2 * gaps.exit + 2 - top)
        return (top + lowest(inside), top + inside.bit_length()) if inside else None

    def _zones(self, use: BlockUse) -> list[int]:
        """Two registers that are taken in the same ones of these get the same `_pulls`."""
        gaps = self._blocks[use.block]
        top, end = 2 * gaps.entry, 2 * gaps.exit + 2
        zones = [span(top, end)]
        if use.is_live_in:
            zones.append(span(top, 2 * gaps.vector_gap))
        if use.is_live_out:
            zones.append(span(2 * gaps.last_gap, end))
        if use.first is None or use.last is None:
            return zones
        if use.is_live_in:
            zones += [span(top, use.first + 1), span(top, use.last - 1)]
        if use.is_live_out:
            zones += [span(use.last - 1, end), span(use.first + 1, end)]
        return zones

    def _pulls(self, use: BlockUse, taken: int) -> BlockPulls:
        gaps, bounds = self._blocks[use.block], self.taken_in(use.block, taken)
        is_used = use.mentions > 0
        entry = BorderPull.REGISTER if is_used and use.is_live_in else BorderPull.NONE
        leaving = BorderPull.REGISTER if is_used and use.is_live_out else BorderPull.NONE
        if bounds is None:
            return BlockPulls(entry, leaving, 0)
        (first, end), copies = bounds, 0
        if use.is_live_in:
            if first < 2 * gaps.vector_gap:
                entry = BorderPull.STACK_ONLY
            elif use.first is None or first <= use.first:
                entry = BorderPull.STACK
            copies += use.last is not None and first < use.last - 1
        if use.is_live_out:
            if end > 2 * gaps.last_gap:
                leaving = BorderPull.STACK_ONLY
            elif use.last is None or end >= use.last:
                leaving = BorderPull.STACK
            copies += use.first is not None and end > use.first + 1
        return BlockPulls(entry, leaving, copies)

    def _settle(self, uses: list[BlockUse], pulls: list[BlockPulls]) -> set[int]:
        """The bundles that end up in the register. A free block with no use links its two."""
        bias: dict[int, float] = defaultdict(float)
        links: dict[int, list[tuple[int, float]]] = defaultdict(list)
        for use, (entry, leaving, _) in zip(uses, pulls, strict=True):
            frequency = max(self._maker.frequencies[use.block], _THRESHOLD)
            top, bottom = self.bundles[use.block]
            bias[top] += entry.value * frequency
            bias[bottom] += leaving.value * frequency
            if not use.mentions and entry is BorderPull.NONE and top != bottom:
                links[top].append((bottom, frequency))
                links[bottom].append((top, frequency))
        sides = dict.fromkeys(bias, 0)
        for _ in range(_MOST_ROUNDS):
            before = dict(sides)
            for bundle, own in bias.items():
                pull = own + sum(sides[other] * strength for other, strength in links[bundle])
                sides[bundle] = (pull >= _THRESHOLD) - (pull <= -_THRESHOLD)
            if sides == before:
                break
        return {bundle for bundle, side in sides.items() if side > 0}

    def _cost(self, uses: list[BlockUse], pulls: list[BlockPulls], bundles: set[int]) -> float:
        total = 0.0
        for use, (entry, leaving, inside) in zip(uses, pulls, strict=True):
            is_in, is_out = (bundle in bundles for bundle in self.bundles[use.block])
            if use.mentions:
                copies = inside + (use.is_live_in and is_in != (entry is BorderPull.REGISTER))
                copies += use.is_live_out and is_out != (leaving is BorderPull.REGISTER)
            elif is_in and is_out:
                copies = 0 if entry is BorderPull.NONE else 2
            else:
                copies = int(is_in or is_out)
            total += copies * self._maker.frequencies[use.block]
        return total

    def _cost_of_spilling(self, own: GreedyRange, uses: list[BlockUse]) -> float:
        """One load or store in each block with a use, or both if it changes on its way through."""
        points, accesses = self._maker.program.points, own.value.accesses
        writing = {points[point].block for point in own.uses if accesses[point].written}
        return sum(
            self._maker.frequencies[use.block]
            * (1 + (use.is_live_in and use.is_live_out and use.block in writing))
            for use in uses
            if use.mentions
        )

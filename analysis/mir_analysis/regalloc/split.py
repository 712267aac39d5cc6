"""Cuts a piece that fits in no register into parts that do, and parts that go to the stack.

The piece is first cut into *cells*: one for each instruction that uses it, one for each run in
between, and one for all the block ends that its edges join. A cell with no use and no free
register goes to the stack, and takes along the unused cells around it unless that makes for more
frequent saves and reloads. The rest are joined again, across the busiest gaps first, for as long
as one register is free in all of them.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

from mir_analysis.flow.intervals import Segment
from mir_analysis.regalloc.inflation import order_at
from mir_analysis.regalloc.intervals import STACK, Piece, VirtReg
from mir_analysis.regalloc.matrix import Matrix
from mir_analysis.regalloc.program import NumberedFunction

_MOST_HOPS = 12
_LEAST_LEAP = 12


class SplitPart(NamedTuple):
    """`is_atom` means one use, or one set of edges, which nothing can make shorter."""

    ranges: list[tuple[int, int]]
    uses: list[int]
    on_stack: bool
    is_atom: bool


@dataclass(eq=False)
class _UnionNode:
    """A union-find node. Only a root's fields count."""

    ranges: list[tuple[int, int]]
    uses: list[int] = field(default_factory=list)
    is_edge: bool = False
    free: int = 0
    on_stack: bool = False
    count: int = 1
    parent: "_UnionNode | None" = None

    def root(self) -> "_UnionNode":
        cell = self
        while cell.parent:
            cell.parent, cell = cell.parent.parent or cell.parent, cell.parent
        return cell

    def join(self, other: "_UnionNode") -> "_UnionNode":
        large, small = sorted((self.root(), other.root()), key=lambda cell: -len(cell.ranges))
        if large is not small:
            small.parent = large
            large.ranges += small.ranges
            large.uses += small.uses
            large.free &= small.free
            large.count += small.count
        return large


#: How often it is crossed, and the cells on its two sides.
_WeightedGap = tuple[float, _UnionNode, _UnionNode]


def segments_of(value: VirtReg, ranges: list[tuple[int, int]]) -> list[Segment]:
    """A reload writes the whole register, so where a range takes over it needs every lane."""
    segments = []
    for first, end in ranges:
        is_entered = first in value.closing and 0 < value.across(first // 2) != value.whole
        if is_entered:
            segments.append((first, first + 1, value.whole))
        segments += value.between(first + 1 if is_entered else first, end)
    return segments


class Splitter:
    def __init__(self, program: NumberedFunction, matrix: Matrix, piece: Piece) -> None:
        self._program, self._matrix, self._piece = program, matrix, piece
        self._value = piece.value
        #: The first point at which no register was free for a cell with no use, if any.
        self.crowded: int | None = None

    def parts(self) -> list[SplitPart]:
        row = self._cells()
        self._join_edges(row)
        for cell in {cell.root(): None for _, _, cell in row}:
            cell.free, cell.count = self._free(cell), 1
        row = [each for first, end, cell in row for each in self._refined(first, end, cell.root())]
        gaps = [
            (self._program.frequency(end // 2), left, right)
            for (_, end, left), (first, _, right) in pairwise(row)
            if end == first and left is not right and self._is_gap(end)
        ]
        cells = list({cell: None for _, _, cell in row})
        for cell in cells:
            cell.on_stack = not (cell.free or cell.uses)
        self._cluster(row)
        unused = {root for cell in cells if not ((root := cell.root()).uses or root.on_stack)}
        inner = [(frequency, a.root(), b.root()) for frequency, a, b in gaps]
        _spread_the_stack(unused, [*inner, *self._outer_gaps(row)])
        for _, left, right in sorted(gaps, key=lambda gap: -gap[0]):
            a, b = left.root(), right.root()
            if (a.on_stack and b.on_stack) or (a.free & b.free and not (a.on_stack or b.on_stack)):
                a.join(b)
        roots = {cell.root(): None for cell in cells}
        return [
            SplitPart(_merged(cell.ranges), sorted(cell.uses), cell.on_stack, cell.count == 1)
            for cell in roots
        ]

    def _is_gap(self, slot: int) -> bool:
        """Whether the value is carried over this boundary inside a block."""
        points, point = self._program.points, slot // 2
        is_inside = 0 < point < len(points) and points[point - 1].block == points[point].block
        return is_inside and bool(self._value.across(point))

    def _cells(self) -> list[tuple[int, int, _UnionNode]]:
        program, value, uses = self._program, self._value, self._piece.uses
        live = [segment for span in self._piece.ranges for segment in value.between(*span)]
        row: list[tuple[int, int, _UnionNode]] = []
        for first, end in _merged([(first // 2 * 2, end + end % 2) for first, end, _ in live]):
            point, stop = first // 2, end // 2
            while point < stop:
                block = program.blocks[program.points[point].block]
                top, bottom = block.first_gap(value.is_vector), block.last_gap
                index = bisect_left(uses, point)
                use = min([stop, *uses[index : index + 1]])
                if point < top:
                    until = top
                elif point < bottom:
                    until = min(bottom, max(use, point + 1))
                else:
                    until = self._leap(point, use) or block.exit + 1
                until = min(until, stop)
                within = uses[index : bisect_left(uses, until)]
                cell = _UnionNode([(2 * point, 2 * until)], within, not top <= point < bottom)
                row.append((2 * point, 2 * until, cell))
                point = until
        return row

    def _leap(self, point: int, limit: int) -> int | None:
        """A long run of blocks with no use is one cell, or long ranges would cost too much."""
        program = self._program
        block = program.points[point].block
        last = program.points[min(limit, len(program.points) - 1)].block - 1
        peer = program.farthest_peer(block, last)
        if point != program.blocks[block].last_gap or peer - block < _LEAST_LEAP:
            return None
        return program.blocks[peer].first_gap(self._value.is_vector)

    def _join_edges(self, row: list[tuple[int, int, _UnionNode]]) -> None:
        blocks, gaps = self._program.function.blocks, self._program.blocks
        opening = {first: cell for first, _, cell in row}
        closing = {end: cell for _, end, cell in row}
        for first, cell in opening.items():
            block = self._program.points[first // 2].block
            for source in blocks[block].predecessors if first == 2 * gaps[block].entry else ():
                if tail := closing.get(2 * gaps[source].exit + 2):
                    cell.join(tail)

    def _free(self, cell: _UnionNode) -> int:
        value = self._value
        segments = [segment for span in cell.ranges for segment in value.between(*span)]
        entries = (first for first, _ in cell.ranges if self._is_gap(first))
        segments += [
            (first, first + 1, value.whole) for first in entries if value.width > value.granule
        ]
        starts = order_at(self._program, value, cell.uses).starts
        return starts & ~self._matrix.grid.blocked(segments)

    def _refined(self, first: int, end: int, cell: _UnionNode) -> list[tuple[int, int, _UnionNode]]:
        """A run that no one register is free for may still be got through by a few copies."""
        if cell.free or cell.uses:
            return [(first, end, cell)]
        found: list[tuple[int, int, _UnionNode]] = []
        pending = [(first, end)]
        while pending and len(found) < _MOST_HOPS and not (cell.is_edge or self._value.is_cheap):
            a, b = pending.pop()
            half = _UnionNode([(a, b)])
            half.free = self._free(half)
            if half.free:
                found.append((a, b, half))
            elif b - a > 2:
                middle = (a + b) // 4 * 2
                pending += [(middle, b), (a, middle)]
            else:
                pending.append((a, b))
                break
        if not pending:
            return found
        if self.crowded is None:
            self.crowded = pending[-1][0] // 2
        return [(first, end, cell)]

    def _cluster(self, row: list[tuple[int, int, _UnionNode]]) -> None:
        """Uses that lie close together and have no free register stay together, to evict as one."""
        uses = self._piece.uses
        reach = sum(end - first for first, end, _ in row) / max(2, len(uses))
        for run in self._runs(row, reach):
            if any(cell.uses and not cell.free for cell in run) and len(run) < len(row):
                for cell in run[1:]:
                    cell.join(run[0]).on_stack = False

    def _runs(
        self, row: list[tuple[int, int, _UnionNode]], reach: float
    ) -> Iterator[list[_UnionNode]]:
        run: list[_UnionNode] = []
        between: list[_UnionNode] = []
        last = previous = 0
        for first, end, cell in row:
            if cell.is_edge or first != previous or first - last >= reach:
                yield run
                run, between = [], []
            if cell.uses and not cell.is_edge:
                run, between, last = [*run, *between, cell] if run else [cell], [], end
            else:
                between.append(cell)
            previous = end
        yield run

    def _outer_gaps(self, row: list[tuple[int, int, _UnionNode]]) -> Iterator[_WeightedGap]:
        """Those to the value's other pieces, each of which stands as a cell that is decided."""
        value = self._value
        for first, end, cell in row:
            for slot, other in ((first, value.closing.get(first)), (end, value.opening.get(end))):
                if other and other is not self._piece and self._is_gap(slot):
                    outside = _UnionNode([], on_stack=other.start == STACK)
                    yield self._program.frequency(slot // 2), cell.root(), outside


def _spread_the_stack(undecided: set[_UnionNode], gaps: list[_WeightedGap]) -> None:
    """Each connected set of unused cells sides with the neighbours that it meets more often.

    The busiest gaps are settled first, which pushes saves and reloads out of loops.
    """
    sets = {cell: _UnionNode([]) for cell in undecided}
    for _, level in groupby(sorted(gaps, key=lambda gap: -gap[0]), key=lambda gap: gap[0]):
        pairs = [pair for _, left, right in level for pair in ((left, right), (right, left))]
        for cell, other in pairs:
            if cell in sets and other in sets:
                sets[cell].join(sets[other])
        lead: Counter[_UnionNode] = Counter()
        for cell, other in pairs:
            if cell in sets and other not in sets:
                lead[sets[cell].root()] += 1 if other.on_stack else -1
        for cell in [cell for cell, member in sets.items() if member.root() in lead]:
            cell.on_stack = lead[sets.pop(cell).root()] >= 0


def _merged(ranges: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for first, end in sorted(ranges):
        if merged and first <= merged[-1][1]:
            first, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((first, end))
    return merged

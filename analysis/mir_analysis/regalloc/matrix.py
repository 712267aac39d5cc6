"""Which units are taken in which slots, and by whom."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache, reduce
from operator import or_

from mir_analysis.flow.intervals import Segment
from mir_analysis.regalloc.intervals import Piece, VirtReg
from mir_analysis.target.records import bits

_BUCKET = 32


class Grid:
    """A bit set for each slot. Buckets of slots make a long range cheap to change and to ask."""

    def __init__(self, slots: int) -> None:
        self._cells = [0] * (slots + _BUCKET)
        self._somewhere = [0] * (slots // _BUCKET + 1)
        self._throughout = list(self._somewhere)

    def taken(self, first: int, end: int) -> int:
        low, high = first // _BUCKET, (end - 1) // _BUCKET
        if low == high:
            return reduce(or_, self._cells[first:end], self._throughout[low])
        edges = self._cells[first : (low + 1) * _BUCKET] + self._cells[high * _BUCKET : end]
        return reduce(
            or_, {*edges, *self._somewhere[low + 1 : high], *self._throughout[low : high + 1]}
        )

    def flip(self, first: int, end: int, units: int) -> None:
        """Takes units that are free, or frees those that were taken with the same range."""
        for bucket in range(first // _BUCKET, (end - 1) // _BUCKET + 1):
            low, high = bucket * _BUCKET, (bucket + 1) * _BUCKET
            if first <= low and high <= end:
                self._throughout[bucket] ^= units
                continue
            part = slice(max(first, low), min(end, high))
            self._cells[part] = [cell ^ units for cell in self._cells[part]]
            if self._cells[part.start] & units:
                self._somewhere[bucket] |= units
            else:
                self._somewhere[bucket] = reduce(or_, self._cells[low:high])

    def blocked(self, segments: Iterable[Segment]) -> int:
        """The starts at which these segments would meet something."""
        by_shape: dict[int, int] = {}
        for first, end, units in segments:
            by_shape[units] = by_shape.get(units, 0) | self.taken(first, end)
        starts = 0
        for units, taken in by_shape.items():
            for offset in offsets(units):
                starts |= taken >> offset
        return starts


@lru_cache(maxsize=4096)
def offsets(units: int) -> tuple[int, ...]:
    return tuple(bits(units))


class Matrix:
    """`fixed` has the function's physical registers, and `grid` the assigned pieces as well."""

    def __init__(self, slots: int, fixed: list[Segment], values: list[VirtReg]) -> None:
        self.fixed, self.grid = Grid(slots), Grid(slots)
        for segment in fixed:
            self.fixed.flip(*segment)
            self.grid.flip(*segment)
        # Unless some value is smaller than a base register, its first unit stands for all of them.
        step = min((value.granule for value in values), default=1)
        widest = max((value.width for value in values), default=0)
        self._watched = sum(1 << offset for offset in range(0, widest, step))
        self._rows: dict[int, tuple[list[int], list[int], list[Piece]]] = {}

    def free(self, piece: Piece) -> int:
        return piece.order.starts & ~self.grid.blocked(piece.segments)

    def assign(self, piece: Piece, start: int) -> None:
        piece.start = start
        for first, end, units in piece.segments:
            self.grid.flip(first, end, units << start)
            for offset in self.watched(units):
                firsts, ends, owners = self._rows.setdefault(start + offset, ([], [], []))
                index = bisect_left(firsts, first)
                firsts.insert(index, first)
                ends.insert(index, end)
                owners.insert(index, piece)

    def release(self, piece: Piece) -> None:
        start, piece.start = piece.start or 0, None
        for first, end, units in piece.segments:
            self.grid.flip(first, end, units << start)
            for offset in self.watched(units):
                row = self._rows[start + offset]
                index = bisect_left(row[0], first)
                for column in row:
                    del column[index]

    def watched(self, units: int) -> tuple[int, ...]:
        return offsets(units & self._watched)

    def owners(self, unit: int, ranges: Iterable[tuple[int, int]]) -> Iterator[Piece]:
        """Of a watched unit, in any of these ranges of slots."""
        firsts, ends, owners = self._rows.get(unit) or ([], [], [])
        for first, end in ranges:
            for index in range(bisect_right(ends, first), bisect_left(firsts, end)):
                yield owners[index]

    def present(self, first: int, end: int) -> list[Piece]:
        found = (
            piece for unit in sorted(self._rows) for piece in self.owners(unit, [(first, end)])
        )
        return list(dict.fromkeys(found))

"""Who has which register after a decision, replayed from the allocator's journal."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_

from mir_analysis.ide.allocation.report import shortened
from mir_analysis.regalloc.allocate import Allocator
from mir_analysis.regalloc.intervals import Piece, Segment
from mir_analysis.regalloc.places import WORD, file_at, name_at
from mir_analysis.target.records import bits


@dataclass(frozen=True)
class Holding:
    """A virtual register, or a part of its range, in `physical`: `$vgpr4` or `$vgpr4…7`.

    `lines` are its first and last in the step's text, or None in the allocated text. Where it is
    not live between them, or some of its lanes are not, others may have the same register.
    """

    physical: str
    virtual: str
    lines: tuple[int, int] | None


@dataclass(frozen=True)
class Occupant:
    """What a 32-bit register, or a 16-bit half, holds as an instruction begins and as it ends.

    `virtual` is None where the code itself names or clobbers the register.
    """

    physical: str
    virtual: str | None
    is_before: bool
    is_after: bool


@dataclass(frozen=True)
class RegisterFile:
    """`name` is `SGPR`, `VGPR` or `AGPR`. Everything is in the order of the registers.

    `budget` counts the numbered registers that can be allocated. `free` has those that no value
    has and the code does not name, anywhere in the function, and VCC's halves likewise.
    """

    name: str
    budget: int
    budget_reason: str
    holdings: tuple[Holding, ...]
    free: tuple[str, ...]
    at_line: tuple[Occupant, ...]
    free_at_line: tuple[str, ...]


class Replay:
    def __init__(self, allocator: Allocator) -> None:
        self._journal, self._places = allocator.journal, allocator.places
        self._fixed, self._named = allocator.intervals.fixed, allocator.intervals.mentioned
        self._rows = [point.row for point in allocator.program.points]
        # A bundle is one point of several lines.
        self._last_rows = [p.row + max(0, len(p.members) - 1) for p in allocator.program.points]

    def files(
        self, count: int, top: int, line: int, *, has_lines: bool = True
    ) -> tuple[RegisterFile, ...]:
        """After `count` decisions, in a text whose body begins on line `top`."""
        starts = sorted(
            self._journal.starts_after(count).items(),
            key=lambda each: (each[1], each[0].first_point),
        )
        holdings = [
            (start, self._holding(piece, start, top if has_lines else None))
            for piece, start in starts
        ]
        used = _union(piece.value.whole << start for piece, start in starts)
        here = sorted(
            self._occupants(starts, bisect_left(self._last_rows, line - top)), key=_position
        )
        used_here = _union(1 << position for position, _ in here)
        budget = self._places.budget
        return tuple(
            RegisterFile(
                file.upper(),
                budget.available(file),
                limit.reason,
                tuple(holding for start, holding in holdings if file_at(start) == file),
                self._free(file, used | self._named),
                tuple(occupant for position, occupant in here if file_at(position) == file),
                self._free(file, used_here),
            )
            for file, limit in budget.limits.items()
            if limit.registers
        )

    def _holding(self, piece: Piece, start: int, top: int | None) -> Holding:
        first, last = self._rows[piece.first_point], self._rows[piece.last_point]
        lines = None if top is None else (top + first, top + last)
        return Holding(shortened(f"${name_at(start, piece.value.width)}"), piece.value.name, lines)

    def _occupants(
        self, starts: list[tuple[Piece, int]], point: int
    ) -> Iterator[tuple[int, Occupant]]:
        yield from _occupying(self._fixed, point, 0, 2, None)
        for piece, start in starts:
            if piece.first_point <= point <= piece.last_point:
                value = piece.value
                yield from _occupying(piece.segments, point, start, min(2, value.width), value.name)

    def _free(self, file: str, used: int) -> tuple[str, ...]:
        words = (each for each in bits(self._places.allowed) if each % 2 == 0)
        free = (word for word in words if file_at(word) == file and not used >> word & WORD)
        return tuple(f"${name_at(word, 2)}" for word in free)


def _occupying(
    segments: list[Segment], point: int, start: int, width: int, name: str | None
) -> Iterator[tuple[int, Occupant]]:
    before, after = (
        _union(positions for first, end, positions in segments if first <= slot < end)
        for slot in (2 * point, 2 * point + 1)
    )
    for offset in bits(before | after):
        if offset % width == 0:
            is_before, is_after = bool(before >> offset & 1), bool(after >> offset & 1)
            physical = f"${name_at(start + offset, width)}"
            yield start + offset, Occupant(physical, name, is_before, is_after)


def _position(entry: tuple[int, Occupant]) -> tuple[int, bool]:
    return entry[0], not entry[1].is_before


def _union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)

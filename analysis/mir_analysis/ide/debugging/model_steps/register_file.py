"""Who has which register after a decision, replayed from the allocator's journal."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_

from mir_analysis.flow.intervals import Segment
from mir_analysis.ide.allocation.report import shortened
from mir_analysis.regalloc.allocate import Allocator
from mir_analysis.regalloc.intervals import Piece
from mir_analysis.regalloc.units import run_of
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
    """What a base register, or a part of one, holds as an instruction begins and as it ends.

    `virtual` is None where the code itself names or clobbers the register.
    """

    physical: str
    virtual: str | None
    is_before: bool
    is_after: bool


@dataclass(frozen=True)
class RegisterFile:
    """`name` is the file's, in capitals. Everything is in the order of the registers.

    `budget` counts the numbered registers that can be allocated. `free` has those that no value
    has and the code does not name, anywhere in the function, and special ones likewise.
    """

    name: str
    budget: int
    budget_reason: str
    holdings: tuple[Holding, ...]
    free: tuple[str, ...]
    at_line: tuple[Occupant, ...]
    free_at_line: tuple[str, ...]


class JournalReplay:
    def __init__(self, allocator: Allocator) -> None:
        self._journal, self._env = allocator.journal, allocator.env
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
            self._occupants(starts, bisect_left(self._last_rows, line - top)), key=_by_unit
        )
        used_here = _union(1 << unit for unit, _ in here)
        budget, file_at = self._env.budget, self._env.units.file_at
        return tuple(
            RegisterFile(
                file.upper(),
                budget.available(file),
                limit.reason,
                tuple(holding for start, holding in holdings if file_at(start) == file),
                self._free(file, used | self._named),
                tuple(occupant for unit, occupant in here if file_at(unit) == file),
                self._free(file, used_here),
            )
            for file, limit in budget.limits.items()
            if limit.registers
        )

    def _holding(self, piece: Piece, start: int, top: int | None) -> Holding:
        first, last = self._rows[piece.first_point], self._rows[piece.last_point]
        lines = None if top is None else (top + first, top + last)
        return Holding(
            shortened(self._env.register_name(start, piece.value.width)), piece.value.name, lines
        )

    def _occupants(
        self, starts: list[tuple[Piece, int]], point: int
    ) -> Iterator[tuple[int, Occupant]]:
        yield from self._occupying(self._fixed, point, 0, self._env.units.granule, None)
        for piece, start in starts:
            if piece.first_point <= point <= piece.last_point:
                value = piece.value
                yield from self._occupying(piece.segments, point, start, value.granule, value.name)

    def _free(self, file: str, used: int) -> tuple[str, ...]:
        env, granule = self._env, self._env.units.granule
        free, starts = env.allocatable & ~used, env.units.files[file][::granule]
        found = (start for start in starts if not run_of(start, granule) & ~free)
        return tuple(env.register_name(start, granule) for start in found)

    def _occupying(
        self, segments: list[Segment], point: int, start: int, width: int, name: str | None
    ) -> Iterator[tuple[int, Occupant]]:
        before, after = (
            _union(units for first, end, units in segments if first <= slot < end)
            for slot in (2 * point, 2 * point + 1)
        )
        for offset in bits(before | after):
            if offset % width == 0:
                is_before, is_after = bool(before >> offset & 1), bool(after >> offset & 1)
                physical = self._env.register_name(start + offset, width)
                yield start + offset, Occupant(physical, name, is_before, is_after)


def _by_unit(entry: tuple[int, Occupant]) -> tuple[int, bool]:
    return entry[0], not entry[1].is_before


def _union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)

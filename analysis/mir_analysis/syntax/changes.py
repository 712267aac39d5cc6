"""Which part of a text has changed, so that only that part is read again."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self, TypeVar

_Item = TypeVar("_Item")


class LineChange(NamedTuple):
    """The lines from `start` up to `old_end` gave way to those up to `new_end`.

    Neither range is empty, so a change always lies in the documents that have its old lines.
    """

    start: int
    old_end: int
    new_end: int

    @classmethod
    def between(cls, old: Sequence[str], new: Sequence[str]) -> Self:
        head, tail = common_ends(old, new)
        if head + tail == min(len(old), len(new)):
            head, tail = (head - 1, tail) if head else (0, tail - 1)
        return cls(head, len(old) - tail, len(new) - tail)

    @property
    def growth(self) -> int:
        return self.new_end - self.old_end

    @property
    def new_lines(self) -> range:
        return range(self.start, self.new_end)

    def then(self, later: "LineChange") -> "LineChange":
        """One change that covers this one and the next."""
        end = max(self.new_end, later.old_end)
        return LineChange(min(self.start, later.start), end - self.growth, end + later.growth)

    def moved(self, line: int) -> int:
        """Where a line that was not replaced has gone."""
        return line + self.growth if line >= self.old_end else line

    def spliced(self, old: list[int], new: Iterable[int]) -> list[int]:
        """Updates a sorted list of line numbers. `new` has those among the new lines."""
        below, growth = old[bisect_left(old, self.old_end) :], self.growth
        return [*old[: bisect_left(old, self.start)], *new, *[line + growth for line in below]]


def common_ends(old: Sequence[_Item], new: Sequence[_Item]) -> tuple[int, int]:
    """How many items two sequences share at their start, and how many of the rest at their end."""
    shorter = min(len(old), len(new))
    head = tail = 0
    # Comparing slices is hundreds of times as fast as a loop over their items.
    for step in (1 << 16, 1 << 8, 1):
        while head + step <= shorter and old[head : head + step] == new[head : head + step]:
            head += step
    for step in (1 << 16, 1 << 8, 1):
        while head + tail + step <= shorter and (
            old[-tail - step : -tail or None] == new[-tail - step : -tail or None]
        ):
            tail += step
    return head, tail

"""Puts the copies of one gap, which take effect together, into an order."""

from collections.abc import Iterator
from typing import NamedTuple

from mir_analysis.regalloc.intervals import STACK, Value
from mir_analysis.regalloc.spill import Handover
from mir_analysis.target.records import bits


class Move(NamedTuple):
    """`width` positions from one start to another. Either may be the `STACK`."""

    value: Value
    source: int
    target: int
    width: int

    def positions(self, start: int) -> int:
        return ((1 << self.width) - 1) << start


def in_order(copies: list[Handover]) -> Iterator[tuple[Move, int]]:
    """Only live lanes are copied. A cycle is broken through the stack.

    Each move comes with a number that tells the words on the stack apart.
    """
    pending = []
    for point, source, target in copies:
        value = source.value
        move = Move(value, source.start or 0, target.start or 0, value.width)
        live = value.across(point)
        pending += [move] if live == value.whole else _by_word(move, live)
    parked: list[Move] = []
    while pending:
        read = 0
        for move in pending:
            read |= move.positions(move.source)
        if ready := [move for move in pending if not move.positions(move.target) & read]:
            yield from ((move, 0) for move in ready)
            pending = [move for move in pending if move not in ready]
        elif any(move.width > 2 for move in pending):
            pending = [word for move in pending for word in _by_word(move, move.positions(0))]
        else:
            targets = sum(move.positions(move.target) for move in pending)
            move = next(move for move in pending if move.positions(move.source) & targets)
            pending.remove(move)
            yield move._replace(target=STACK), len(parked)
            parked.append(move._replace(source=STACK))
    yield from ((move, number) for number, move in enumerate(parked))


def _by_word(move: Move, positions: int) -> list[Move]:
    return [
        Move(move.value, move.source + offset, move.target + offset, min(2, move.width))
        for offset in bits(positions)
        if offset % 2 == 0
    ]

"""Puts the copies of one gap, which take effect together, into an order."""

from collections.abc import Iterator
from typing import NamedTuple

from mir_analysis.regalloc.intervals import STACK, VirtReg
from mir_analysis.regalloc.spill import Transition
from mir_analysis.target.records import bits


class Move(NamedTuple):
    """`width` units from one start to another. Either may be the `STACK`."""

    value: VirtReg
    source: int
    target: int
    width: int

    def units(self, start: int) -> int:
        return ((1 << self.width) - 1) << start


def in_order(copies: list[Transition]) -> Iterator[tuple[Move, int]]:
    """Only live lanes are copied. A cycle is broken through the stack.

    Each move comes with a number that tells the values on the stack apart.
    """
    pending = []
    for point, source, target in copies:
        value = source.value
        move = Move(value, source.start or 0, target.start or 0, value.width)
        live = value.across(point)
        pending += [move] if live == value.whole else _by_base_register(move, live)
    parked: list[Move] = []
    while pending:
        read = 0
        for move in pending:
            read |= move.units(move.source)
        if ready := [move for move in pending if not move.units(move.target) & read]:
            yield from ((move, 0) for move in ready)
            pending = [move for move in pending if move not in ready]
        elif any(move.width > move.value.granule for move in pending):
            pending = [part for move in pending for part in _by_base_register(move, move.units(0))]
        else:
            targets = sum(move.units(move.target) for move in pending)
            move = next(move for move in pending if move.units(move.source) & targets)
            pending.remove(move)
            yield move._replace(target=STACK), len(parked)
            parked.append(move._replace(source=STACK))
    yield from ((move, number) for number, move in enumerate(parked))


def _by_base_register(move: Move, units: int) -> list[Move]:
    granule = move.value.granule
    return [
        Move(move.value, move.source + offset, move.target + offset, granule)
        for offset in bits(units)
        if offset % granule == 0
    ]

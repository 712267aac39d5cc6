"""A function as a row of *points*: each block's entry, its instructions or bundles, and its exit.

Point `p` reads in slot `2p` and writes in slot `2p + 1`; an early-clobber result takes both. The
allocator's own instructions go in the *gap* before a point.
"""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from operator import xor
from typing import NamedTuple

from mir_analysis.cancel import checkpoint
from mir_analysis.flow.shape import shape_of
from mir_analysis.flow.summary import ENTRY
from mir_analysis.ir.function import Function
from mir_analysis.ir.opcodes import is_terminator, writes_exec
from mir_analysis.syntax.chunk import Chunk
from mir_analysis.syntax.nodes import Instruction
from mir_analysis.target.tables import Target

_TRIPS = 16.0
_DEEPEST = 8


class Point(NamedTuple):
    """`members` is empty at an entry or an exit. `row` counts from the top of the body."""

    block: int
    row: int
    members: tuple[Instruction, ...] = ()


class Stretch(NamedTuple):
    """A block's points. Its usable gaps run up to `last_gap`, before its first terminator.

    They start after the entry for a scalar. For a vector they start at `vector_gap`, once the
    block has restored EXEC, since a copy before that would miss lanes.
    """

    entry: int
    vector_gap: int
    last_gap: int
    exit: int
    frequency: float

    def first_gap(self, is_vector: bool) -> int:
        return self.vector_gap if is_vector else self.entry + 1


class Program:
    """`steps` has the rows of each chunk's steps, as liveness has them."""

    def __init__(self, function: Function, target: Target, steps: list[list[int]]) -> None:
        self.function, self.target = function, target
        self.points: list[Point] = []
        self.blocks: list[Stretch] = []
        cycles = shape_of(function).cycles
        top = sum(len(chunk.texts) for chunk in function.chunks[: function.blocks[0].chunks[0]])
        for block in function.blocks:
            entry = len(self.points)
            self.points.append(Point(block.index, top))
            for index in block.chunks:
                checkpoint()
                chunk = function.chunks[index]
                groups = _groups(chunk)
                rows = (row for row in steps[index] if row != ENTRY)
                self.points += [Point(block.index, top + row, groups[row]) for row in rows]
                top += len(chunk.texts)
            frequency = _TRIPS ** min(_DEEPEST, cycles.depth(block.index))
            self.blocks.append(self._stretch(entry, frequency))
            self.points.append(Point(block.index, top - 1))

    def frequency(self, point: int) -> float:
        return self.blocks[self.points[point].block].frequency

    def farthest_peer(self, block: int, limit: int) -> int:
        """The last block up to `limit` such that no edge enters or leaves what lies in between."""
        peers = self._peers[block]
        return peers[bisect_right(peers, max(block, limit)) - 1]

    @cached_property
    def _peers(self) -> list[list[int]]:
        """For each block, all those whose middle the same edges pass over."""
        flips = [0] * (len(self.blocks) + 1)
        edges = ((b.index, target) for b in self.function.blocks for target in b.successors)
        for number, (source, target) in enumerate(edges):
            flips[source + 1] ^= 1 << number
            flips[target] ^= 1 << number
        groups: dict[int, list[int]] = {}
        peers = [groups.setdefault(passing, []) for passing in accumulate(flips[:-1], xor)]
        for block, group in enumerate(peers):
            group.append(block)
        return peers

    def _stretch(self, entry: int, frequency: float) -> Stretch:
        first, last = entry + 1, len(self.points)
        while last > first and any(map(self._is_terminator, self.points[last - 1].members)):
            last -= 1
        while first < last and _sets_exec(self.points[first].members[0]):
            first += 1
        return Stretch(entry, first, last, len(self.points), frequency)

    def _is_terminator(self, instruction: Instruction) -> bool:
        return is_terminator(instruction, self.target)


def _groups(chunk: Chunk) -> dict[int, tuple[Instruction, ...]]:
    groups = chunk.grouped(chunk.instructions)
    return {group[0][0]: tuple([node for _, node in group]) for group in groups}


def _sets_exec(instruction: Instruction) -> bool:
    return instruction.opcode.startswith(("S_", "SI_")) and writes_exec(instruction)

"""A machine function by the points of `SlotIndexes`, and where the allocator may add instructions.

Its own instructions go in the *gap* before a point.
"""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from operator import xor
from random import Random
from typing import NamedTuple

from mir_analysis.cancel import checkpoint
from mir_analysis.flow.intervals import BlockPoints, SlotIndexes
from mir_analysis.flow.shape import shape_of
from mir_analysis.ir.machine import MachineFunction, MachineInstr
from mir_analysis.regalloc.machine_env import MachineEnv

_TRIPS = 16.0
_DEEPEST = 8


class ProgramPoint(NamedTuple):
    """`members` is an instruction or a bundle, and is empty at a block's entry or exit."""

    block: int
    row: int
    members: tuple[MachineInstr, ...]


class BlockGaps(NamedTuple):
    """A block's points. Its usable gaps run up to `last_gap`, before its first terminator.

    They start after the entry for a scalar. For a vector they start at `vector_gap`, after the
    block's prologue, since a copy before that would miss some threads.
    """

    entry: int
    vector_gap: int
    last_gap: int
    exit: int
    frequency: float

    def first_gap(self, is_vector: bool) -> int:
        return self.vector_gap if is_vector else self.entry + 1


class NumberedFunction:
    def __init__(self, function: MachineFunction, indexes: SlotIndexes, env: MachineEnv) -> None:
        self.function, self.indexes, self.env = function, indexes, env
        self.points: list[ProgramPoint] = []
        self.blocks: list[BlockGaps] = []
        cycles = shape_of(function.source).cycles
        for block, bounds in zip(function.blocks, indexes.blocks, strict=True):
            checkpoint()
            bundles = {function.row(bundle[0]): bundle for bundle in block.bundles}
            top, *rows, bottom = indexes.rows[bounds.entry : bounds.exit + 1]
            self.points.append(ProgramPoint(block.index, top, ()))
            self.points += [ProgramPoint(block.index, row, bundles[row]) for row in rows]
            self.points.append(ProgramPoint(block.index, bottom, ()))
            frequency = _TRIPS ** min(_DEEPEST, cycles.depth(block.index))
            self.blocks.append(self._gaps(bounds, frequency))

    def frequency(self, point: int) -> float:
        return self.blocks[self.points[point].block].frequency

    def farthest_peer(self, block: int, limit: int) -> int:
        """The last block up to `limit` such that no edge enters or leaves what lies in between."""
        peers = self._peers[block]
        return peers[bisect_right(peers, max(block, limit)) - 1]

    @cached_property
    def _peers(self) -> list[list[int]]:
        """For each block, all those whose middle the same edges pass over.

        A set of edges is known by the XOR of a random number for each, since a bit for each would
        grow with the square of the function. Two of 128 bits do not meet by chance.
        """
        rng = Random(0)
        flips = [0] * (len(self.blocks) + 1)
        edges = ((b.index, target) for b in self.function.blocks for target in b.successors)
        for source, target in edges:
            number = rng.getrandbits(128)
            flips[source + 1] ^= number
            flips[target] ^= number
        groups: dict[int, list[int]] = {}
        peers = [groups.setdefault(passing, []) for passing in accumulate(flips[:-1], xor)]
        for block, group in enumerate(peers):
            group.append(block)
        return peers

    def _gaps(self, bounds: BlockPoints, frequency: float) -> BlockGaps:
        first, last = bounds.entry + 1, bounds.exit
        while last > first and any(each.is_terminator for each in self.points[last - 1].members):
            last -= 1
        while first < last and self.env.is_block_prologue(self.points[first].members[0]):
            first += 1
        return BlockGaps(bounds.entry, first, last, bounds.exit, frequency)

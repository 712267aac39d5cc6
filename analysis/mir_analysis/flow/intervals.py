"""One numbering of a function's instructions, and each register's live segments in it.

These are LLVM's SlotIndexes and LiveIntervals. A *point* is a block's entry, an instruction or a
bundle, or a block's exit, in the order of the text. Debug instructions have none. Point `p` has two
*slots*: it reads its inputs in slot `2p` and writes its results in slot `2p + 1`.

Guarded by tests/flow/test_intervals.py.
"""

from collections import defaultdict
from typing import NamedTuple

from mir_analysis.cancel import checkpoint
from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.flow.liveness import Liveness
from mir_analysis.flow.summary import ENTRY, Lanes, Step
from mir_analysis.ir.machine import MachineFunction, MachineInstr
from mir_analysis.ir.operands import LaneMask

#: The first slot, the slot after the last, and the lanes that are live in between.
Segment = tuple[int, int, LaneMask]


class BlockPoints(NamedTuple):
    """The block's instructions have the points between these two."""

    entry: int
    exit: int


class SlotIndexes:
    """`rows` has each point's row in the source's body. That of an exit is its block's last row.

    `point_of` has every instruction but the debug instructions that are in no bundle.
    """

    def __init__(self, function: MachineFunction) -> None:
        self.rows: list[int] = []
        self.blocks: list[BlockPoints] = []
        self.point_of: dict[MachineInstr, int] = {}
        chunks, tops = function.source.chunks, function.chunk_rows
        for block in function.blocks:
            checkpoint()
            first, last = chunks[block.source.chunks[0]], chunks[block.source.chunks[-1]]
            entry = len(self.rows)
            self.rows.append(tops[first])
            for bundle in block.bundles:
                if len(bundle) > 1 or not bundle[0].is_debug:
                    self.point_of.update(dict.fromkeys(bundle, len(self.rows)))
                    self.rows.append(function.row(bundle[0]))
            self.blocks.append(BlockPoints(entry, len(self.rows)))
            self.rows.append(tops[last] + len(last.texts) - 1)


class LiveIntervals:
    """`segments` has each register's segments in order. `PHYSICAL`'s lanes are register units.

    A result that nothing reads has no segment. The allocator, which must find room for those too,
    overrides `_visit` and `_mask`.
    """

    def __init__(self, liveness: Liveness, indexes: SlotIndexes) -> None:
        self.segments: dict[str, list[Segment]] = defaultdict(list)
        #: For each register that is live, the first slot and the mask of its unfinished segment.
        self._open: dict[str, tuple[int, LaneMask]] = {}
        for block, (point, _) in zip(liveness.function.blocks, indexes.blocks, strict=True):
            live = liveness.block_in(block)
            for name in [*self._open, *live]:
                self._set(name, 2 * point, live.get(name, 0))
            for index in block.chunks:
                checkpoint()
                for step, before, after in reversed(list(liveness.locals[index].walk())):
                    if step[0] == ENTRY:
                        self._set(PHYSICAL, 2 * point, after[PHYSICAL])
                    else:
                        point += 1
                        self._visit(point, step, before, after)
        for name in list(self._open):
            self._set(name, 2 * len(indexes.rows), 0)

    def _visit(self, point: int, step: Step, before: Lanes, after: Lanes) -> None:
        """`before` and `after` have the live lanes of the registers that the point mentions."""
        for name, lanes in after.items():
            if lanes != before[name]:
                self._set(name, 2 * point + 1, lanes)

    def _mask(self, name: str, lanes: LaneMask) -> int:
        """What a segment records for these lanes."""
        return lanes

    def _set(self, name: str, slot: int, lanes: LaneMask) -> None:
        """From this slot on, the register has these lanes live."""
        mask = self._mask(name, lanes)
        since, old = self._open.get(name, (slot, 0))
        if old == mask:
            return
        segments = self.segments[name]
        if old and since < slot:
            segments.append((since, slot, old))
        if segments and segments[-1][1:] == (slot, mask):
            slot = segments.pop()[0]
        if mask:
            self._open[name] = slot, mask
        else:
            del self._open[name]

"""Where each cell is live, and with which value.

Invariant: two cells that are live at one slot with the same value hold the same bits there. A
value passes through copies, and into a block only if every way in brings it.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import chain, count

from mir_analysis.cancel import checkpoint
from mir_analysis.flow.bands import bit_bands, packed
from mir_analysis.flow.dataflow import Flow, postorder
from mir_analysis.flow.intervals import SlotIndexes
from mir_analysis.ir.machine import Bundle, MachineBasicBlock, MachineFunction, MachineInstr
from mir_analysis.ir.operands import MachineOperand
from mir_analysis.regalloc.lowering.cells import Cells
from mir_analysis.regalloc.lowering.copies import IMPLICIT_DEF, class_of, plain_copies
from mir_analysis.regalloc.lowering.rules import LoweringRules
from mir_analysis.target.records import bits

#: Its first slot, the slot after its last, and its value.
ValueSegment = tuple[int, int, int]
#: In order, and none overlaps another.
CellRange = list[ValueSegment]


def overlapping(segments: CellRange, start: int, end: int) -> range:
    """The places of the segments that share a slot with these."""
    first = bisect_left(segments, (start,))
    if first and segments[first - 1][1] > start:
        first -= 1
    return range(first, bisect_left(segments, (end,), first))


class CellRanges:
    """`ranges` has one for each cell. `dead` has the copies and IMPLICIT_DEFs that nothing reads.

    `copies` is as from `plain_copies`. Slots are those of `SlotIndexes`.
    """

    def __init__(
        self, function: MachineFunction, rules: LoweringRules, cells: Cells, defined: set[int]
    ) -> None:
        self._function, self._rules, self._cells, self._defined = function, rules, cells, defined
        self.copies = plain_copies(function)
        self.dead: set[MachineInstr] = set()
        self._ranges: list[CellRange] = [[] for _ in range(cells.count)]
        self._values = count()
        self._exit_values: dict[int, dict[int, int]] = {}
        self._writes: Counter[int] = Counter()

        blocks, indexes = function.blocks, SlotIndexes(function)
        self._point_of = indexes.point_of
        reachable = postorder([block.successors for block in blocks], [0])
        self._is_reachable = set(reachable)
        unreachable = [i for i in range(len(blocks)) if i not in self._is_reachable]
        live_outs = self._live_outs(reachable + unreachable)
        for index in reachable[::-1] + unreachable:
            checkpoint()
            entry, exit_ = indexes.blocks[index]
            self._add_block(
                blocks[index], 2 * entry, dict.fromkeys(live_outs[index], 2 * exit_ + 2)
            )
        self.ranges = [_fused(segments) for segments in self._ranges]

    def read_slot(self, instr: MachineInstr) -> int:
        return 2 * self._point_of[instr]

    def write_slot(self, instr: MachineInstr, position: int) -> int:
        """An early-clobber result is written while the inputs are still being read."""
        return self.read_slot(instr) + (0 if instr.is_early_clobber(position) else 1)

    def _lost(self, result: MachineOperand) -> range:
        """`undef` ends the values of the cells that are not written too."""
        if result.flags.is_undef:
            return self._cells.of_register.get(result.name, range(0))
        return self._cells.of(result)

    def _reads(self, bundle: Bundle) -> Iterator[tuple[int, int]]:
        """Each cell that it reads, and the slot where it has done so."""
        for instr in bundle:
            for position, operand in enumerate(() if instr.is_debug else instr.operands):
                if operand.reads and (cells := self._cells.of(operand)):
                    tied = instr.ties.get(position)
                    end = (
                        self.read_slot(instr) + 1 if tied is None else self.write_slot(instr, tied)
                    )
                    yield from ((cell, end) for cell in cells if cell in self._defined)

    def _live_outs(self, order: list[int]) -> list[list[int]]:
        exposed: list[set[int]] = []
        lost: list[set[int]] = []
        for block in self._function.blocks:
            exposed.append(set())
            lost.append(set())
            for bundle in block.bundles:
                exposed[-1].update(
                    [cell for cell, _ in self._reads(bundle) if cell not in lost[-1]]
                )
                results = (op for instr in bundle for op in instr.operands if op.writes)
                written = [cell for result in results for cell in self._lost(result)]
                lost[-1].update(written)
                for cell in written:
                    self._writes[cell] += 1
        flow = Flow([block.predecessors for block in self._function.blocks], order)
        live_outs: list[list[int]] = [[] for _ in order]
        crossing = set[int]().union(*exposed)
        for band, indices in bit_bands(crossing, list(map(chain, exposed, lost))):
            checkpoint()
            kill, gen = ({i: packed(band, sets[i]) for i in indices} for sets in (lost, exposed))
            bottoms, tops = flow.propagate({}, kill, gen)
            cells = list(band)
            # What is live at the entry has one more definition, there.
            self._writes.update(cells[place] for place in bits(tops.get(0, 0)))
            for index, live in bottoms.items():
                live_outs[index] += map(cells.__getitem__, bits(live))
        return list(map(sorted, live_outs))

    def _add_block(self, block: MachineBasicBlock, top: int, ends: dict[int, int]) -> None:
        """`ends` has, for each live cell, the slot where the value that it has now ends."""
        kept = []
        for bundle in reversed(block.bundles):
            head, born = bundle[0], self._born(bundle, ends)
            is_removable = head in self.copies or (head.opcode == IMPLICIT_DEF and len(bundle) == 1)
            if is_removable and born and not any(end for _, _, end in born):
                self.dead.add(head)
                continue
            kept.append((head, born))
            for cell, end in self._reads(bundle):
                ends.setdefault(cell, end)
        values = self._entry_values(block, ends)
        for cell, end in ends.items():
            self._ranges[cell].append((top, end, values[cell]))
        for head, born in reversed(kept):
            copied = self._copied(head, values) if head in self.copies else {}
            for cell, start, end in born:
                value = values[cell] = copied[cell] if cell in copied else next(self._values)
                self._ranges[cell].append((start, end or self.read_slot(head) + 2, value))
        self._exit_values[block.index] = values

    def _born(self, bundle: Bundle, ends: dict[int, int]) -> list[tuple[int, int, int]]:
        """The cells that get a value, with its start and its end, which is 0 if it is dead."""
        starts: dict[int, int] = {}
        for instr in bundle:
            for position, operand in enumerate(instr.operands):
                if operand.writes and (lost := self._lost(operand)):
                    start, written = self.write_slot(instr, position), self._cells.of(operand)
                    for cell in lost:
                        if cell in written or cell in ends:
                            starts[cell] = min(start, starts.get(cell, start))
        return [(cell, start, ends.pop(cell, 0)) for cell, start in starts.items()]

    def _copied(self, copy: MachineInstr, values: dict[int, int]) -> dict[int, int]:
        result, source = copy.operands[:2]
        classes = (class_of(self._function.registers, op.name) for op in (result, source))
        if not source.reads or len(set(map(self._rules.is_scalar, classes))) > 1:
            return {}
        pairs = zip(self._cells.of(result), self._cells.of(source), strict=True)
        return {new: values[old] for new, old in pairs if old in self._defined}

    def _entry_values(self, block: MachineBasicBlock, live: dict[int, int]) -> dict[int, int]:
        index = block.index
        sources = [source for source in block.predecessors if source in self._is_reachable]
        known = [self._exit_values[source] for source in sources if source in self._exit_values]
        if not known or index == 0:
            return {cell: next(self._values) for cell in live}
        first, is_complete = known[0], len(known) == len(sources)
        values = {}
        for cell in live:
            is_kept = self._writes[cell] == 1 or (
                is_complete and all(other[cell] == first[cell] for other in known)
            )
            values[cell] = first[cell] if is_kept else next(self._values)
        return values


def _fused(segments: CellRange) -> CellRange:
    fused: CellRange = []
    for start, end, value in sorted(segments):
        if fused and fused[-1][1:] == (start, value):
            fused[-1] = fused[-1][0], end, value
        else:
            fused.append((start, end, value))
    return fused

"""Where each cell is live, and with which value.

Invariant: two cells that are live at one slot with the same value hold the same bits there. A
value passes through copies, and into a block only if every way in brings it.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import count

from mir_analysis.backends.amdgcn.register_files import kind_of
from mir_analysis.cancel import checkpoint
from mir_analysis.flow.dataflow import Flow, postorder
from mir_analysis.regalloc.lowering.cells import Cells
from mir_analysis.regalloc.lowering.code import IMPLICIT_DEF, Listing, Ref, Run, Step
from mir_analysis.target.records import bits

#: From a step's slot: where early-clobber results start, where reads end and other results start,
#: and where dead results end.
EARLY, NORMAL, DEAD, _STRIDE = 1, 2, 3, 4

#: Its first slot, the slot after its last, and its value.
Segment = tuple[int, int, int]
#: In order, and none overlaps another.
Range = list[Segment]


def overlapping(segments: Range, start: int, end: int) -> range:
    """The places of the segments that share a slot with these."""
    first = bisect_left(segments, (start,))
    if first and segments[first - 1][1] > start:
        first -= 1
    return range(first, bisect_left(segments, (end,), first))


def live_ranges(code: Listing, cells: Cells, defined: set[int]) -> list[Range]:
    """One for each cell. Numbers the steps, and drops copies and IMPLICIT_DEFs that are dead."""
    return _Builder(code, cells, defined).build()


class _Builder:
    def __init__(self, code: Listing, cells: Cells, defined: set[int]) -> None:
        self._code, self._cells, self._defined = code, cells, defined
        self._ranges: list[Range] = [[] for _ in range(cells.count)]
        self._values = count()
        self._exit_values: dict[int, dict[int, int]] = {}
        self._reachable = postorder([run.block.successors for run in code.runs], [0])
        self._is_reachable = set(self._reachable)
        self._writes: Counter[int] = Counter()

    def build(self) -> list[Range]:
        runs = self._code.runs
        bounds = [0]
        for run in runs:
            for number, step in enumerate(run.steps, 1):
                step.slot = bounds[-1] + number * _STRIDE
            bounds.append(bounds[-1] + (len(run.steps) + 1) * _STRIDE)
        unreachable = [i for i in range(len(runs)) if i not in self._is_reachable]
        live_outs = self._live_outs(self._reachable + unreachable)
        for index in self._reachable[::-1] + unreachable:
            checkpoint()
            ends = dict.fromkeys(live_outs[index], bounds[index + 1])
            self._add_block(runs[index], bounds[index], ends)
        return [_fused(segments) for segments in self._ranges]

    def _lost(self, result: Ref) -> range:
        """`undef` ends the values of the cells that are not written too."""
        if result.is_undef:
            return self._cells.of_register.get(result.name, range(0))
        return self._cells.of(result)

    def _read(self, step: Step) -> Iterator[tuple[Ref, int]]:
        for ref in step.refs:
            if ref.is_read:
                for cell in self._cells.of(ref):
                    if cell in self._defined:
                        yield ref, cell

    def _live_outs(self, order: list[int]) -> list[list[int]]:
        exposed: list[set[int]] = []
        lost: list[set[int]] = []
        for run in self._code.runs:
            exposed.append(set())
            lost.append(set())
            for step in run.steps:
                exposed[-1].update([cell for _, cell in self._read(step) if cell not in lost[-1]])
                written = [cell for ref in step.refs if ref.is_def for cell in self._lost(ref)]
                lost[-1].update(written)
                for cell in written:
                    self._writes[cell] += 1
        crossing = sorted(set().union(*exposed))
        places = {cell: place for place, cell in enumerate(crossing)}
        kill, gen = (
            {
                index: sum(1 << places[cell] for cell in found if cell in places)
                for index, found in enumerate(sets)
            }
            for sets in (lost, exposed)
        )
        predecessors = [run.block.predecessors for run in self._code.runs]
        bottoms, tops = Flow(predecessors, order).propagate({}, kill, gen)
        # What is live at the entry has one more definition, there.
        self._writes.update(crossing[place] for place in bits(tops.get(0, 0)))
        return [[crossing[place] for place in bits(bottoms.get(i, 0))] for i in range(len(order))]

    def _add_block(self, run: Run, top: int, ends: dict[int, int]) -> None:
        """`ends` has, for each live cell, the slot where the value that it has now ends."""
        kept = []
        for step in reversed(run.steps):
            born = self._born(step, ends)
            is_removable = step.is_copy or step.opcode == IMPLICIT_DEF
            if is_removable and len(step.lines) < 2 and born and not any(b[2] for b in born):
                continue
            kept.append((step, born))
            for ref, cell in self._read(step):
                is_early = ref.tied_to is not None and ref.tied_to.is_early
                ends.setdefault(cell, step.slot + (EARLY if is_early else NORMAL))
        kept.reverse()
        run.steps = [step for step, _ in kept]
        values = self._entry_values(run, ends)
        for cell, end in ends.items():
            self._ranges[cell].append((top, end, values[cell]))
        for step, born in kept:
            copied = self._copied(step, values) if step.is_copy else {}
            for cell, start, end in born:
                value = values[cell] = copied[cell] if cell in copied else next(self._values)
                self._ranges[cell].append((start, end or step.slot + DEAD, value))
        self._exit_values[run.block.index] = values

    def _born(self, step: Step, ends: dict[int, int]) -> list[tuple[int, int, int]]:
        """The cells that get a value, with its start and its end, which is 0 if it is dead."""
        starts: dict[int, int] = {}
        for ref in step.refs:
            if ref.is_def:
                start, written = (
                    step.slot + (EARLY if ref.is_early else NORMAL),
                    self._cells.of(ref),
                )
                for cell in self._lost(ref):
                    if cell in written or cell in ends:
                        starts[cell] = min(start, starts.get(cell, start))
        return [(cell, start, ends.pop(cell, 0)) for cell, start in starts.items()]

    def _copied(self, copy: Step, values: dict[int, int]) -> dict[int, int]:
        result, source = copy.refs
        is_scalar = [kind_of(self._code.classes[ref.name]) == "sgpr" for ref in copy.refs]
        if not source.is_read or is_scalar[0] != is_scalar[1]:
            return {}
        pairs = zip(self._cells.of(result), self._cells.of(source), strict=True)
        return {new: values[old] for new, old in pairs if old in self._defined}

    def _entry_values(self, run: Run, live: dict[int, int]) -> dict[int, int]:
        index = run.block.index
        sources = [source for source in run.block.predecessors if source in self._is_reachable]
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


def _fused(segments: Range) -> Range:
    fused: Range = []
    for start, end, value in sorted(segments):
        if fused and fused[-1][1:] == (start, value):
            fused[-1] = fused[-1][0], end, value
        else:
            fused.append((start, end, value))
    return fused

"""Which lanes of which registers are live where, as in LLVM's LiveIntervals with subranges.

A lane is live where some path ahead reads it. In a register that is written piecemeal, some path
behind must also have written it, because reading a partly written tuple is legal. A PHI reads
each input at the end of its predecessor. With `tracksRegLiveness`, a block's `liveins` decide its physical registers.

The graph's nodes are chunks. After an edit only the chunks that changed are summarized again, and
the graph is solved again only if a summary or an edge changed.

Guarded by tests/flow/test_liveness.py and tests/test_incremental.py.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

from mir_analysis.flow.dataflow import postorder, propagate
from mir_analysis.flow.effects import (
    ALL_LANES,
    PHYSICAL,
    LaneMask,
    Step,
    Summary,
    Write,
    operand_lanes,
    summarize,
)
from mir_analysis.flow.models import model_for
from mir_analysis.flow.scales import Scale
from mir_analysis.flow.slots import LaneSet, Slots
from mir_analysis.ir.blocks import Block
from mir_analysis.ir.function import Function
from mir_analysis.ir.registers import mentions
from mir_analysis.syntax.body import Chunk, work_done

Lanes = dict[str, LaneMask]
#: A register, its live lanes below a point, and its live lanes above it.
Change = tuple[str, LaneMask, LaneMask]


class _Transfer(NamedTuple):
    """A summary as lane sets. `touched` covers every lane that its steps read or write."""

    summary: Summary
    exposed: LaneSet
    killed: LaneSet
    defined: LaneSet
    piecemeal: LaneSet
    phi_inputs: dict[int, LaneSet]
    touched: LaneSet


@dataclass(frozen=True, slots=True, eq=False)
class Local:
    """All that a walk over one chunk needs: the same object for as long as that stays the same.

    `entry` and `exit` have only the registers that the chunk mentions.
    """

    summary: Summary
    scales: Mapping[str, Scale]
    entry: Lanes
    exit: Lanes

    def walk(self) -> Iterator[tuple[Step, list[Change], list[Change]]]:
        """Upward: each step, the lanes that its writes end, and those that its reads start."""
        live, entry = dict(self.exit), self.entry
        for step in reversed(self.summary.steps):
            ended, started = [], []
            for name, _, lost, _ in step.writes:
                below = live.get(name, 0)
                live[name] = above = below & ~lost
                ended.append((name, below, above))
            for name, written_here, from_above in step.reads:
                below = live.get(name, 0)
                above = below | written_here | from_above & entry.get(name, 0)
                if above != below:
                    live[name] = above
                    started.append((name, below, above))
            yield step, ended, started


class _Solution(NamedTuple):
    successors: list[list[int]]
    transfers: list[_Transfer]
    phi_inputs: list[LaneSet]
    live_in: list[LaneSet]
    live_out: list[LaneSet]


class Liveness:
    """`live_in`, `live_out` and `locals` have an entry for each of the function's chunks.

    Without `by_lane`, a register is live or dead as a whole, like LLVM's main live range.
    """

    def __init__(
        self, function: Function, earlier: "Liveness | None" = None, *, by_lane: bool = True
    ) -> None:
        if earlier and (earlier.function.context is not function.context or earlier._is_bloated):
            earlier = None
        self.function: Function = function
        self.model = model_for(function.target)
        self._solution: _Solution
        self.slots: Slots
        self.locals: list[Local]
        self._first_size: int

        places = {chunk: i for i, chunk in enumerate(earlier.function.chunks)} if earlier else {}
        summaries = _summaries(function, by_lane)
        stale = self._assign_slots(summaries, earlier, places)
        kept = [
            place
            if earlier
            and (place := places.get(chunk)) is not None
            and earlier.locals[place].summary is summary
            and stale.isdisjoint(mentions(chunk).names)
            else None
            for chunk, summary in zip(function.chunks, summaries, strict=True)
        ]
        old = earlier._solution if earlier else None
        transfers = [
            old.transfers[place] if old and place is not None else self._transfer(summary)
            for place, summary in zip(kept, summaries, strict=True)
        ]
        self._solution = _solve(function, transfers, old)
        self.live_in, self.live_out = self._solution.live_in, self._solution.live_out
        self.locals = [
            earlier.locals[place]
            if earlier and place is not None and self._looks_the_same(index, earlier, place)
            else self._local(index)
            for index, place in enumerate(kept)
        ]

    def scale(self, name: str) -> Scale:
        if name == PHYSICAL:
            return self.model.physical
        return self.model.scale(self.function.registers[name])

    def lanes(self, lane_set: LaneSet) -> Lanes:
        return self.slots.unpack(lane_set, self.slots.by_name)

    def block_in(self, block: Block) -> LaneSet:
        return self.live_in[block.chunks[0]]

    def block_out(self, block: Block) -> LaneSet:
        return self.live_out[block.chunks[-1]]

    def block_through(self, block: Block) -> LaneSet:
        """The lanes that keep one value from the top of the block to its end."""
        lanes = self.block_in(block) & self.block_out(block)
        for index in block.chunks:
            lanes &= ~self._solution.transfers[index].killed
        return lanes

    def around(self, index: int, wanted: Step) -> tuple[Lanes, Lanes]:
        """All the lanes live before and after a step of the chunk with this index."""
        live = self.lanes(self.live_out[index])
        for step, ended, started in self.locals[index].walk():
            after = self._trimmed(live) if step is wanted else {}
            live.update((name, above) for name, _, above in (*ended, *started))
            if step is wanted:
                return self._trimmed(live), after
        raise ValueError("the step is not in this chunk")

    def _trimmed(self, live: Lanes) -> Lanes:
        masks = ((name, mask & self.scale(name).lanes) for name, mask in live.items() if mask)
        return {name: mask for name, mask in masks if mask}

    @property
    def _is_bloated(self) -> bool:
        """Whether edits have left so many unused slots that starting afresh pays."""
        return self.slots.size > 2 * self._first_size + 4096

    def _assign_slots(
        self, summaries: list[Summary], earlier: "Liveness | None", places: dict[Chunk, int]
    ) -> set[str]:
        """Gives the registers whose slot or scale is new."""
        slots = earlier.slots if earlier else Slots().adding({PHYSICAL: self.model.physical})
        redeclared = self.function.redeclared_since(earlier.function) if earlier else set()
        crossing = dict.fromkeys(redeclared & slots.by_name.keys())
        for chunk, summary in zip(self.function.chunks, summaries, strict=True):
            if chunk not in places:
                for names in (summary.exposed, *summary.phi_inputs.values()):
                    crossing.update({name: None for name in names if name not in slots.by_name})
        self.slots = slots.adding({name: self.scale(name) for name in crossing})
        self._first_size = earlier._first_size if earlier else self.slots.size
        return redeclared | crossing.keys()

    def _transfer(self, summary: Summary) -> _Transfer:
        pack = self.slots.pack
        return _Transfer(
            summary,
            pack(summary.exposed),
            pack(summary.killed),
            pack(summary.defined),
            pack(dict.fromkeys([PHYSICAL, *summary.piecemeal], ALL_LANES)),
            {number: pack(inputs) for number, inputs in summary.phi_inputs.items()},
            pack(dict.fromkeys(summary.exposed | summary.killed, ALL_LANES)),
        )

    def _looks_the_same(self, index: int, earlier: "Liveness", place: int) -> bool:
        """Whether the registers that a chunk mentions are live around it as they were."""
        touched = self._solution.transfers[index].touched
        new_in, old_in = self.live_in[index], earlier.live_in[place]
        new_out, old_out = self.live_out[index], earlier.live_out[place]
        return (new_in is old_in or not (new_in ^ old_in) & touched) and (
            new_out is old_out or not (new_out ^ old_out) & touched
        )

    def _local(self, index: int) -> Local:
        summary = self._solution.transfers[index].summary
        names = summary.exposed | summary.killed
        return Local(
            summary,
            {name: self.scale(name) for name in names},
            self.slots.unpack(self.live_in[index], summary.exposed),
            self.slots.unpack(self.live_out[index], names),
        )


def _summaries(function: Function, by_lane: bool) -> list[Summary]:
    target = function.target if by_lane else None
    entries = {block.chunks[0]: _entry(function, block) for block in function.blocks}
    return [summarize(chunk, target, entries.get(i)) for i, chunk in enumerate(function.chunks)]


def _entry(function: Function, block: Block) -> Write:
    """What entering a block does to the physical registers."""
    if not function.header.tracks_reg_liveness:
        return (PHYSICAL, 0 if block.index else ALL_LANES, 0, False)
    units = 0
    for operand in block.live_ins:
        units |= operand_lanes(operand, function.target) or 0
    return (PHYSICAL, units, ALL_LANES, False)


def _solve(function: Function, transfers: list[_Transfer], old: _Solution | None) -> _Solution:
    successors: list[list[int]] = [[] for _ in transfers]
    phi_inputs = [0] * len(transfers)
    blocks = function.blocks
    for block in blocks:
        successors[block.chunks[-1]] = [blocks[index].chunks[0] for index in block.successors]
        for index in block.chunks:
            if index + 1 in block.chunks:
                successors[index] = [index + 1]
            for number, lanes in transfers[index].phi_inputs.items():
                source = function.block_numbered.get(number)
                if source is not None and block.index in blocks[source].successors:
                    phi_inputs[blocks[source].chunks[-1]] |= lanes
    if (
        old
        and (old.successors, old.phi_inputs) == (successors, phi_inputs)
        and all(a is b or a[1:5] == b[1:5] for a, b in zip(old.transfers, transfers, strict=True))
    ):
        return old._replace(transfers=transfers)

    work_done["solve"] += 1
    predecessors: list[list[int]] = [[] for _ in transfers]
    for source, targets in enumerate(successors):
        for target in targets:
            predecessors[target].append(source)
    order = postorder(successors, range(len(successors)))
    killed = [transfer.killed for transfer in transfers]
    exposed = [transfer.exposed for transfer in transfers]
    defined = [transfer.defined for transfer in transfers]
    needed_out, needed_in = propagate(predecessors, order, phi_inputs, killed, exposed)
    piecemeal = reduce(int.__or__, [transfer.piecemeal for transfer in transfers], 0)
    whole = reduce(int.__or__, [*exposed, *phi_inputs], 0) & ~piecemeal
    given = [0 if sources else whole for sources in predecessors]
    if blocks:
        given[blocks[0].chunks[0]] = whole
    written_in, written_out = propagate(successors, order[::-1], given, killed, defined)
    live_in = list(map(int.__and__, needed_in, written_in))
    live_out = list(map(int.__and__, needed_out, written_out))
    return _Solution(successors, transfers, phi_inputs, live_in, live_out)

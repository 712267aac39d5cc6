"""Which lanes of which registers are live where, as in LLVM's LiveIntervals with subranges.

A PHI reads each input at the end of its predecessor. With `tracksRegLiveness`, a block's `liveins`
decide its physical registers.

The whole function is solved once. After an edit that keeps the control flow, only the chunks that
changed are summarized again, and only the registers whose summaries changed are solved again.

Guarded by tests/flow/test_liveness.py and tests/test_incremental.py.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import copy
from functools import cache
from itertools import compress, count
from operator import is_not
from typing import NamedTuple

from mir_analysis.flow.bands import bands
from mir_analysis.flow.dataflow import Sets
from mir_analysis.flow.effects import PHYSICAL, Effect, Effects
from mir_analysis.flow.lane_layout import LaneLayout
from mir_analysis.flow.models import Model, model_for
from mir_analysis.flow.scales import Load, Scale
from mir_analysis.flow.solver import ChunkGraph, crossing_names, solve
from mir_analysis.flow.summary import Lanes, Step, Summary, follow, summarize
from mir_analysis.ir.blocks import Block
from mir_analysis.ir.function import Function
from mir_analysis.ir.lanes import live_in_units
from mir_analysis.ir.operands import ALL_LANES

# Past these numbers of registers, in one edit and in all, solving everything again is cheaper.
_MOST_AT_ONCE = 24
_MOST_IN_ALL = 400


class Local(NamedTuple):
    """One chunk's steps and live-out lanes, for the registers that the chunk mentions."""

    steps: list[Step]
    exit: Lanes
    scales: Mapping[str, Scale]

    def walk(self) -> Iterator[tuple[Step, Lanes, Lanes]]:
        """Yields each step, last first, with its registers' live lanes before and after it."""
        live = dict(self.exit)
        for step in reversed(self.steps):
            _, names, effect = step
            after = {name: live.get(name, 0) for name in names}
            for place, _, lost, _ in effect.writes:
                live[names[place]] = live.get(names[place], 0) & ~lost
            for place, lanes in effect.reads:
                live[names[place]] = live.get(names[place], 0) | lanes
            yield step, {name: live.get(name, 0) for name in names}, after


class _Side(NamedTuple):
    """The live lanes at the top, or at the bottom, of every chunk.

    `sets` has, for each chunk, the bands that have a live lane there. `edited` has the registers
    that were solved again since.
    """

    sets: list[dict[LaneLayout, bytes]]
    edited: dict[str, Sets]

    def at(self, index: int, names: Collection[str] | None = None) -> Lanes:
        live: Lanes = {}
        for band, frozen in self.sets[index].items():
            live |= band.unpack(frozen, names)
        for name, masks in self.edited.items():
            live.pop(name, None)
            if masks.get(index) and (names is None or name in names):
                live[name] = masks[index]
        return live

    def column(self, name: str, band: LaneLayout | None) -> Sets:
        if name in self.edited or band is None:
            return self.edited.get(name, {})
        place = band.by_name[name][0]
        return {
            index: int.from_bytes(sets[band][place], "little")
            for index, sets in enumerate(self.sets)
            if band in sets
        }


class Liveness:
    """The live lanes at the top and the bottom of each chunk, from which the rest is derived.

    `locals` has an entry for each chunk, and `exits` the pressure of all that is live out of it.

    Without `by_lane`, a register is live or dead as a whole, like LLVM's main live range.
    `model` takes the place of the target's own, for a result that is not `updated`.
    """

    def __init__(
        self, function: Function, *, by_lane: bool = True, model: Model | None = None
    ) -> None:
        self.function = function
        self.model = model or model_for(function.target)
        self._effects = self.model.effects if by_lane else Effects(None)
        self._graph = ChunkGraph(function)
        self._summaries = self._summarize_all()
        names = [*crossing_names(self._summaries)]
        scales = dict(zip(names, self._scales(names), strict=True))
        self._bands: list[LaneLayout] = []
        self._tops, self._bottoms = (_Side([{} for _ in function.chunks], {}) for _ in range(2))
        self.exits: list[Load] = [0] * len(function.chunks)
        for band, summaries in bands(scales, self._summaries):
            self._solve(band, summaries)
        self.locals = [self._local(index) for index in range(len(function.chunks))]

    def updated(self, function: Function) -> "Liveness":
        """The liveness of a later version of the function. This object does not change."""
        changed = function.changed_since(self.function)
        if changed is None:
            return Liveness(function)
        new = copy(self)
        new.function = function
        if function.blocks is self.function.blocks:
            new._summaries = list(self._summaries)
            for index in changed:
                new._summaries[index] = new._summarize(index)
        elif ChunkGraph(function).is_like(self._graph):
            new._summaries = new._summarize_all()
        else:
            return Liveness(function)
        stale = set(compress(count(), map(is_not, new._summaries, self._summaries)))
        names = function.redeclared_since(self.function, changed)
        redeclared = set(names)
        for index in stale:
            names |= _differences(self._summaries[index], new._summaries[index])
        needed = {*crossing_names(new._summaries[index] for index in stale)}
        crossing = [name for name in names if name in needed or self._has_crossed(name)]
        if len(crossing) > _MOST_AT_ONCE or len(self._tops.edited) > _MOST_IN_ALL:
            return Liveness(function)
        for name in crossing:
            new._solve_again(name, self.scale(name))
        if touched := redeclared.union(crossing):
            stale.update(
                index
                for index, local in enumerate(self.locals)
                if not local.scales.keys().isdisjoint(touched)
            )
        new.locals = list(self.locals)
        for index in stale:
            new.locals[index] = new._local(index)
        return new

    def scale(self, name: str) -> Scale:
        if name == PHYSICAL:
            return self.model.physical
        return self.model.scales[self.function.registers[name]]

    def weigh(self, live: Lanes) -> Load:
        return sum(scale[live[name]] for name, scale in zip(live, self._scales(live), strict=True))

    def block_in(self, block: Block) -> Lanes:
        return self._tops.at(block.chunks[0])

    def block_out(self, block: Block) -> Lanes:
        return self._bottoms.at(block.chunks[-1])

    def block_through(self, block: Block) -> Lanes:
        """The lanes that keep one value from the top of the block to its end."""
        top = self.block_in(block)
        live = {name: mask & top.get(name, 0) for name, mask in self.block_out(block).items()}
        for index in block.chunks:
            killed = self._summaries[index].killed
            for name in live.keys() & killed.keys():
                live[name] &= ~killed[name]
        return {name: mask for name, mask in live.items() if mask}

    def around(self, index: int, row: int, only: str | None = None) -> tuple[Lanes, Lanes]:
        """The lanes live before and after the step on a row of the chunk with this index."""
        live = self._bottoms.at(index, None if only is None else [only])
        for (step_row, _, _), before, _ in self.locals[index].walk():
            if step_row == row:
                return self._trimmed(live | before), self._trimmed(live)
            live |= before if only is None else {only: before.get(only, live.get(only, 0))}
        raise ValueError("no step stands on this row")

    def _trimmed(self, live: Lanes) -> Lanes:
        pairs = zip(live.items(), self._scales(live), strict=True)
        return {name: kept for (name, mask), scale in pairs if (kept := mask & scale.lanes)}

    def _scales(self, names: Collection[str]) -> Iterable[Scale]:
        scales = map(self.model.scales.__getitem__, self.function.registers.of_all(names))
        return map({PHYSICAL: self.model.physical}.get, names, scales)

    def _summarize_all(self) -> list[Summary]:
        return [self._summarize(index) for index in range(len(self.function.chunks))]

    def _summarize(self, index: int) -> Summary:
        block = self.function.block_of_chunk[index]
        entry = self._entry(block) if block and block.chunks[0] == index else None
        return summarize(self.function.chunks[index], self._effects, entry)

    def _entry(self, block: Block) -> Effect:
        """What entering a block does to the physical registers."""
        if not self.function.header.tracks_reg_liveness:
            return Effect((), [] if block.index else [(0, ALL_LANES, ALL_LANES, False)])
        units = 0
        for operand in block.live_ins:
            units |= live_in_units(operand, self.function.target)
        # Live-ins are read here, so that they are live out of every predecessor.
        return Effect([(0, units)] if units else (), [(0, units, ALL_LANES, False)])

    def _band_of(self, name: str) -> LaneLayout | None:
        return next((band for band in self._bands if name in band.by_name), None)

    def _has_crossed(self, name: str) -> bool:
        return name in self._tops.edited or self._band_of(name) is not None

    def _solve(self, band: LaneLayout, summaries: Mapping[int, Summary]) -> None:
        self._bands.append(band)
        tops, bottoms = solve(self._graph, summaries, band.pack)
        # Most sets stand at the bottom of one chunk and at the top of the next.
        frozen, weigh = cache(band.frozen), cache(band.scale.weigh)
        for index, lanes in tops.items():
            self._tops.sets[index][band] = frozen(lanes)
        for index, lanes in bottoms.items():
            self._bottoms.sets[index][band] = frozen(lanes)
            self.exits[index] += weigh(lanes)

    def _solve_again(self, name: str, old_scale: Scale) -> None:
        scale = self.scale(name)
        lanes = scale.lanes
        summaries = {
            index: summary
            for index, summary in enumerate(self._summaries)
            if name in summary.exposed or name in summary.killed or summary.phi_inputs
        }
        tops, bottoms = solve(self._graph, summaries, lambda masks: masks.get(name, 0) & lanes)
        self.exits = list(self.exits)
        for index, mask in self._bottoms.column(name, self._band_of(name)).items():
            self.exits[index] -= old_scale[mask]
        for index, mask in bottoms.items():
            self.exits[index] += scale[mask]
        self._tops = self._tops._replace(edited=self._tops.edited | {name: tops})
        self._bottoms = self._bottoms._replace(edited=self._bottoms.edited | {name: bottoms})

    def _local(self, index: int) -> Local:
        summary = self._summaries[index]
        names = summary.exposed | summary.killed
        scales = dict(zip(names, self._scales(names), strict=True))
        entry = self._tops.at(index, summary.exposed)
        missing = {
            name: unwritten
            for name, lanes in summary.exposed.items()
            if (unwritten := lanes & scales[name].lanes & ~entry.get(name, 0))
        }
        steps = follow(summary.steps, missing).steps if missing else summary.steps
        return Local(steps, self._bottoms.at(index, names), scales)


def _differences(old: Summary, new: Summary) -> set[str]:
    """The registers to which two versions of a chunk do different things."""
    pairs = [(old.exposed, new.exposed), (old.killed, new.killed), (old.undefined, new.undefined)]
    numbers = old.phi_inputs.keys() | new.phi_inputs.keys()
    pairs += [
        (old.phi_inputs.get(number, {}), new.phi_inputs.get(number, {})) for number in numbers
    ]
    names = {name for before, after in pairs for name, _ in before.items() ^ after.items()}
    return names | old.piecemeal ^ new.piecemeal

"""Register pressure before and at each instruction, by either of LLVM's AMDGPU trackers.

Both agree on "before": the lanes live into the instruction. "At", the upward tracker lets a result
reuse the registers of the inputs that die there, unless it is early-clobber; the downward tracker
holds inputs and results together. A result counts in full even if it is never read.

A chunk's profile counts only the registers that it mentions, so a live range that merely passes
through moves the chunk's base and leaves its profile valid.

Guarded by tests/flow/test_pressure.py.
"""

from enum import StrEnum
from functools import cached_property, reduce
from typing import NamedTuple

from mir_analysis.flow.effects import PHYSICAL, Step
from mir_analysis.flow.liveness import Liveness, Local
from mir_analysis.flow.scales import Counters, Load
from mir_analysis.flow.slots import LaneSet
from mir_analysis.ir.blocks import Block
from mir_analysis.syntax.body import Chunk, per_chunk


class Tracker(StrEnum):
    UPWARD = "upward"
    DOWNWARD = "downward"


class Point(NamedTuple):
    """For the step that enters a block, both loads are those at the top of the block."""

    step: Step
    before: Load
    at: Load


class Peak(NamedTuple):
    """The first instruction at which a register file is fullest."""

    registers: int
    chunk: int
    step: Step


class _Profile(NamedTuple):
    points: list[tuple[Step, Load, Load]]
    exit: Load
    highest: Load


class Pressure:
    def __init__(self, liveness: Liveness, earlier: "Pressure | None" = None) -> None:
        self.liveness = liveness
        self.model = liveness.model
        self._chunks = liveness.function.chunks
        self._profiles = [
            _profile(chunk, local, self.model.counters)
            for chunk, local in zip(self._chunks, liveness.locals, strict=True)
        ]
        self._exits: list[Load]
        if earlier and earlier.liveness.live_out is liveness.live_out:
            self._exits = earlier._exits
        else:
            self._exits = [self.weigh(lanes) for lanes in liveness.live_out]

    def weigh(self, lanes: LaneSet) -> Load:
        return self.liveness.slots.scale.weigh_once(lanes)

    def points(self, index: int, tracker: Tracker = Tracker.UPWARD) -> list[Point]:
        """One for each step of the chunk with this index, in order."""
        base = self._base(index)
        points = [
            Point(s, base + before, base + at) for s, before, at in self._profiles[index].points
        ]
        if tracker is Tracker.DOWNWARD:
            growth = _growth_by_results(self.liveness.locals[index])
            return [p._replace(at=p.before + more) for p, more in zip(points, growth, strict=True)]
        return points

    def block_in(self, block: Block) -> Load:
        first = block.chunks[0]
        return self._base(first) + self._profiles[first].points[0][1]

    def block_out(self, block: Block) -> Load:
        return self._exits[block.chunks[-1]]

    @cached_property
    def peaks(self) -> dict[str, Peak]:
        """For each of the model's files that the function uses at all."""
        count = self.model.counters.count
        highest = [
            self._base(index) + profile.highest if profile.highest >= 0 else 0
            for index, profile in enumerate(self._profiles)
        ]
        peaks = {}
        for file in self.model.files:
            counts = [count(load, file) for load in highest]
            if most := max(counts, default=0):
                index = counts.index(most)
                steps = (p.step for p in self.points(index) if count(p.at, file) == most)
                peaks[file] = Peak(most, index, next(step for step in steps if step.instruction))
        return peaks

    def _base(self, index: int) -> Load:
        return self._exits[index] - self._profiles[index].exit


@per_chunk
def _profile(_chunk: Chunk, local: Local, counters: Counters) -> _Profile:
    """`highest` is -1 for a chunk with no instruction."""
    scales, highest = local.scales, counters.highest
    now = exit_load = sum([scales[name].weigh(mask) for name, mask in local.exit.items()])
    points = []
    for step, ended, started in local.walk():
        if step.instruction is None:
            points.append((step, now, now))
            continue
        results = early = 0
        for (name, below, above), (_, lanes, _, is_early) in zip(ended, step.writes, strict=True):
            weigh = scales[name].weigh
            now += weigh(above) - weigh(below)
            # LLVM charges a whole register for each result, even for half of one that is live.
            load = weigh(above | lanes) - weigh(above) if name is PHYSICAL else weigh(lanes)
            results += load
            early += load if is_early else 0
        results += now
        for name, below, above in started:
            weigh = scales[name].weigh
            now += weigh(above) - weigh(below)
        points.append((step, now, highest(results, now + early)))
    points.reverse()
    loads = {at for step, _, at in points if step.instruction}
    return _Profile(points, exit_load, reduce(highest, loads) if loads else -1)


def _growth_by_results(local: Local) -> list[Load]:
    growth = []
    for step, ended, started in local.walk():
        live = {name: above for name, _, above in (*ended, *started)}
        load = 0
        for name, lanes, _, _ in step.writes if step.instruction else ():
            weigh = local.scales[name].weigh
            load += weigh(live[name] | lanes) - weigh(live[name])
            live[name] |= lanes
        growth.append(load)
    return growth[::-1]

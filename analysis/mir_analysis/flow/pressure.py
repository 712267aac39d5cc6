"""Register pressure before and at each instruction, by either of LLVM's AMDGPU trackers.

Both agree on "before": the lanes live into the instruction. "At", the upward tracker lets a result
reuse the registers of the inputs that die there, unless it is early-clobber; the downward tracker
holds inputs and results together. A result counts in full even if it is never read.

A chunk's profile counts only the registers that it mentions, so a live range that merely passes
through moves the chunk's base and leaves its profile valid.

Guarded by tests/flow/test_pressure.py.
"""

from enum import StrEnum
from functools import cached_property
from itertools import compress, count
from operator import add, is_not
from typing import NamedTuple

from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.flow.liveness import Liveness, Local
from mir_analysis.flow.models import Model
from mir_analysis.flow.scales import Load
from mir_analysis.flow.summary import ENTRY
from mir_analysis.ir.blocks import Block
from mir_analysis.syntax.chunk import Chunk, per_chunk


class Tracker(StrEnum):
    UPWARD = "upward"
    DOWNWARD = "downward"


class Point(NamedTuple):
    """On the row `ENTRY`, both loads are those at the top of the block."""

    row: int
    before: Load
    at: Load


class Peak(NamedTuple):
    """The first instruction at which a register file is fullest."""

    registers: int
    chunk: int
    row: int


class _Profile(NamedTuple):
    """`loads` has, upward, three for each step: before it, with its results, and with its inputs
    and early-clobber results. `rise` is how far the model's files get above the chunk's exit."""

    loads: list[Load]
    exit: Load
    rise: Load


class Pressure:
    def __init__(self, liveness: Liveness, earlier: "Pressure | None" = None) -> None:
        self.liveness: Liveness = liveness
        self.model = liveness.model
        chunks, locals_ = liveness.function.chunks, liveness.locals
        self._profiles: list[_Profile]
        if earlier and len(earlier._profiles) == len(chunks):
            self._profiles = list(earlier._profiles)
            for index in compress(count(), map(is_not, locals_, earlier.liveness.locals)):
                self._profiles[index] = _profile(chunks[index], locals_[index], self.model)
        else:
            self._profiles = [
                _profile(*pair, self.model) for pair in zip(chunks, locals_, strict=True)
            ]

    def points(self, index: int, tracker: Tracker = Tracker.UPWARD) -> list[Point]:
        """One for each step of the chunk with this index, in order."""
        local, (loads, exit_load, _) = self.liveness.locals[index], self._profiles[index]
        base = self.liveness.exits[index] - exit_load
        befores = loads[::3]
        if tracker is Tracker.UPWARD:
            ats = list(map(self.model.counters.highest, loads[1::3], loads[2::3]))
        else:
            ats = list(map(add, befores, _growth_by_results(local)))
        rows = zip(local.steps, reversed(befores), reversed(ats), strict=True)
        return [Point(step[0], base + before, base + at) for step, before, at in rows]

    def block_in(self, block: Block) -> Load:
        return self.points(block.chunks[0])[0].before

    def block_out(self, block: Block) -> Load:
        return self.liveness.exits[block.chunks[-1]]

    @cached_property
    def peaks(self) -> dict[str, Peak]:
        """For each of the model's files that the function's instructions use at all."""
        counters = self.model.counters
        highest = [
            load + profile.rise if profile.rise >= 0 else 0
            for load, profile in zip(self.liveness.exits, self._profiles, strict=True)
        ]
        peaks = {}
        for file in self.model.files:
            counts = counters.isolated(highest, file)
            if most := max(counts, default=0):
                index = counts.index(most)
                points = [point for point in self.points(index) if point.row != ENTRY]
                place = counters.isolated([point.at for point in points], file).index(most)
                peaks[file] = Peak(counters.count(most, file), index, points[place].row)
        return peaks


@per_chunk
def _profile(_chunk: Chunk, local: Local, model: Model) -> _Profile:
    """`Local.walk` and the weighing in one loop: this is a third of the time to open a file."""
    steps, live, scales = local.steps, dict(local.exit), local.scales
    now = exit_load = sum([scales[name][mask] for name, mask in live.items()])
    loads: list[Load] = []
    recounts = model.recounts_results
    for row, names, (reads, writes) in reversed(steps):
        if row == ENTRY:
            loads += (now, now, now)
            break
        results = early = 0
        for place, lanes, lost, is_early in writes:
            name = names[place]
            scale = scales[name]
            below = live.get(name, 0)
            live[name] = above = below & ~lost
            now += scale[above] - scale[below]
            is_whole = recounts and name != PHYSICAL
            load = scale[lanes] if is_whole else scale[above | lanes] - scale[above]
            results += load
            if is_early:
                early += load
        results += now
        for place, lanes in reads:
            name = names[place]
            below = live.get(name, 0)
            if (above := below | lanes) != below:
                live[name] = above
                scale = scales[name]
                now += scale[above] - scale[below]
        loads += (now, results, now + early if early else now)
    reached = set(loads[: -3 if steps and steps[0][0] == ENTRY else None])
    if not reached:
        return _Profile(loads, exit_load, rise=-1)
    counters = model.counters
    rises = (
        max(counters.isolated(reached, f)) - counters.isolated([exit_load], f)[0]
        for f in model.files
    )
    return _Profile(loads, exit_load, sum(rises))


def _growth_by_results(local: Local) -> list[Load]:
    """Upward."""
    growth = []
    for (row, names, effect), live, _ in local.walk():
        load = 0
        for place, lanes, _, _ in effect.writes if row != ENTRY else ():
            name = names[place]
            load += local.scales[name][live[name] | lanes] - local.scales[name][live[name]]
            live[name] |= lanes
        growth.append(load)
    return growth

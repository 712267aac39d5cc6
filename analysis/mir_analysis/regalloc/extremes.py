"""Where in a chunk a count of registers is highest, kept until the chunk's liveness changes."""

from collections.abc import Iterable
from typing import NamedTuple

from mir_analysis.flow.effects import PHYSICAL, Read
from mir_analysis.flow.liveness import Local
from mir_analysis.flow.summary import ENTRY, Lanes, Step
from mir_analysis.regalloc.pools import Measure
from mir_analysis.syntax.chunk import Chunk, per_chunk


class Most(NamedTuple):
    """The first row with the highest count. It is `ENTRY` if there is none to speak of."""

    registers: int
    row: int


class Extremes:
    def __init__(self, local: Local) -> None:
        self._local = local
        self._rises: dict[Measure, Most] = {}
        self._demands: dict[tuple[Measure, int], Most] = {}

    def rise(self, measure: Measure) -> Most:
        """How far the count before an instruction gets above that at the chunk's end."""
        if measure not in self._rises:
            now, upward = 0, []
            for (row, _, _), before, after in self._local.walk():
                now += self._count(measure, before) - self._count(measure, after)
                upward.append(Most(now, row))
            self._rises[measure] = _highest(reversed(upward))
        return self._rises[measure]

    def demand(self, measure: Measure, above: int) -> Most:
        """What one instruction's virtual operands need at once, if that can be above a number."""
        if (measure, above) not in self._demands:
            scales = {scale for name, scale in self._local.scales.items() if name != PHYSICAL}
            widest = max((measure(scale[scale.lanes]) for scale in scales), default=0)
            steps = (step for step in self._local.steps if len(step[1]) * widest > above)
            found = (Most(self._demand(measure, step), step[0]) for step in steps)
            self._demands[measure, above] = _highest(found)
        return self._demands[measure, above]

    def _demand(self, measure: Measure, step: Step) -> int:
        """A result can take an input's place, unless it is early-clobber."""
        _, names, (reads, writes) = step

        def count(operands: Iterable[Read]) -> int:
            live: Lanes = {}
            for place, lanes in operands:
                live[names[place]] = live.get(names[place], 0) | lanes
            return self._count(measure, live | {PHYSICAL: 0})

        early = (write[:2] for write in writes if write[3])
        return max(count([*reads, *early]), count(write[:2] for write in writes))

    def _count(self, measure: Measure, live: Lanes) -> int:
        scales = self._local.scales
        return measure(sum([scales[name][lanes] for name, lanes in live.items() if lanes]))


@per_chunk
def extremes(_chunk: Chunk, local: Local) -> Extremes:
    return Extremes(local)


def _highest(found: Iterable[Most]) -> Most:
    rows = (most for most in found if most.row != ENTRY)
    return max(rows, key=lambda most: most.registers, default=Most(0, ENTRY))

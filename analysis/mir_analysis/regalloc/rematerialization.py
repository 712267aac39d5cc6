"""The values that an allocator can make again where they are used, and so need not spill.

Like LLVM's trivially rematerializable instructions, such a value's only definition reads no
virtual register, and no memory that can change.

Guarded by tests/regalloc/test_cpu_budgets.py.
"""

import re
from collections import Counter
from itertools import chain
from weakref import WeakKeyDictionary

from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.flow.liveness import Liveness, Local
from mir_analysis.flow.pressure import Pressure
from mir_analysis.flow.summary import ENTRY, Lanes
from mir_analysis.regalloc.pools import Pool
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.target.tables import Target

_UNCHANGING_MEMORY = re.compile(r"\binvariant load\b|\bfrom (constant-pool|got|%fixed-stack)\b")

_known: WeakKeyDictionary[Liveness, set[str]] = WeakKeyDictionary()


def fits_by_rematerializing(pressure: Pressure, pool: Pool) -> bool:
    """Whether each instruction is within the pool without the constants that it does not use."""
    liveness, measure = pressure.liveness, pool.measure
    constants = rematerializable(liveness)
    if not constants:
        return False
    # The peak's chunk goes first, since it nearly always decides.
    peak = pressure.peaks[measure.files[0]]
    for index in (peak.chunk, *range(len(liveness.locals))):
        counts = {point.row: measure.at(point) for point in pressure.points(index)}
        if max(counts.values(), default=0) <= pool.capacity:
            continue
        live = {
            name: lanes for name, lanes in live_out(liveness, index).items() if name in constants
        }
        for (row, names, _), before, _ in liveness.locals[index].walk():
            live |= {name: lanes for name, lanes in before.items() if name in constants}
            if row != ENTRY and counts[row] > pool.capacity:
                idle = {name: lanes for name, lanes in live.items() if name not in names}
                if counts[row] - measure(liveness.weigh(idle)) > pool.capacity:
                    return False
    return True


def live_out(liveness: Liveness, index: int) -> Lanes:
    """All that is live at the end of the chunk with this index, which must have a step."""
    last_row = liveness.locals[index].steps[-1][0]
    return liveness.around(index, last_row)[1]


def rematerializable(liveness: Liveness) -> set[str]:
    if liveness not in _known:
        _known[liveness] = _find(liveness)
    return _known[liveness]


def _find(liveness: Liveness) -> set[str]:
    function = liveness.function
    if function.target is None:
        return set()
    found = set[str]().union(*(_made_from_nothing(c, function.target) for c in function.chunks))
    if not found:
        return found
    parts = zip(function.chunks, liveness.locals, strict=True)
    definitions = Counter(chain.from_iterable(_written(chunk, local) for chunk, local in parts))
    return {name for name in found if definitions[name] == 1}


@per_chunk
def _made_from_nothing(chunk: Chunk, target: Target) -> set[str]:
    found = set()
    for row, names, sample in chunk.sketches:
        opcode = target.opcode(sample.instruction.opcode)
        if opcode is None or not opcode.is_rematerializable:
            continue
        registers = [operand for operand in sample.instruction.operands if operand.is_virtual]
        is_constant = not opcode.may_load or _UNCHANGING_MEMORY.search(chunk.texts[row])
        if is_constant and len(registers) == 1 and registers[0].flags.is_def:
            found.add(names[0])
    return found


@per_chunk
def _written(_chunk: Chunk, local: Local) -> list[str]:
    """A name for each definition."""
    written = (names[write[0]] for _, names, effect in local.steps for write in effect.writes)
    return [name for name in written if name != PHYSICAL]

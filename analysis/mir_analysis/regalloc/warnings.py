"""Warns where more registers are live than the budget has: once for each file, at its worst.

It also warns at a call across which more are live than the call preserves.

Guarded by tests/regalloc/test_warnings.py.
"""

from collections.abc import Iterator
from heapq import nsmallest
from itertools import chain

from mir_analysis.flow.distances import distances
from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.flow.liveness import Liveness
from mir_analysis.flow.pressure import Peak, Pressure
from mir_analysis.flow.summary import ENTRY, Lanes
from mir_analysis.ir.machine import Origin
from mir_analysis.problems import Code, Note, Problem, Severity
from mir_analysis.regalloc.extremes import Most, extremes
from mir_analysis.regalloc.pools import Measure, Pool, RegisterBudget
from mir_analysis.syntax.chunk import Chunk
from mir_analysis.text import Span

OVER_BUDGET = Code(
    "over-budget",
    "More registers are live than the function may use, so it spills unless pressure is lowered.",
    "bb.0:\n  S_NOP 0, implicit-def %0:vreg_1024, implicit-def %1:vreg_1024\n"
    "  S_NOP 0, implicit-def %2:vgpr_32\n  S_NOP 0, implicit %0, implicit %1\n",
    Severity.WARNING,
    "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900",
)
OUT_OF_REGISTERS = Code(
    "out-of-registers",
    "One instruction needs more registers than the function may use, so allocation fails.",
    "bb.0:\n"
    "  S_NOP 0, implicit-def %0:vreg_1024, implicit-def %1:vreg_1024, implicit-def %2:vgpr_32\n",
    Severity.WARNING,
    "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900",
)

_SUGGESTIONS = 3


def check_budget(
    pressure: Pressure, budget: RegisterBudget, pools: list[Pool]
) -> Iterator[Problem]:
    """`pools` are the budget's `tight_pools`."""
    reported: set[str] = set()
    for pool in pools:
        if reported.isdisjoint(pool.measure.files):
            problem = _too_wide(pressure.liveness, budget, pool) or _too_many(pressure, pool)
            if problem:
                reported.update(pool.measure.files)
                yield problem
    yield from _too_many_across_a_call(pressure, budget)


def _too_many_across_a_call(pressure: Pressure, budget: RegisterBudget) -> list[Problem]:
    """Only at the first such call. Hints mark the others."""
    for index, chunk in enumerate(pressure.liveness.function.chunks):
        if found := list(budget.call_excesses(pressure, index)):
            row = found[0].row
            span = _origin(chunk, row).span
            return [OVER_BUDGET.at(span, each.in_words) for each in found if each.row == row]
    return []


def _too_wide(liveness: Liveness, budget: RegisterBudget, pool: Pool) -> Problem | None:
    chunks = liveness.function.chunks
    parts = zip(chunks, liveness.locals, strict=True)
    found = [extremes(*part).demand(pool.measure, pool.capacity) for part in parts]
    demand, index, row = _first_highest(found)
    if demand <= pool.capacity:
        return None
    origin = _origin(chunks[index], row)
    if budget.has_room_elsewhere(origin.sample.opcode, pool):
        return None
    message = f"this instruction needs {pool.measure.in_words(demand)} at once, but "
    return OUT_OF_REGISTERS.at(origin.span, message + pool.budget_in_words, notes=_cause(pool))


def _too_many(pressure: Pressure, pool: Pool) -> Problem | None:
    liveness, measure = pressure.liveness, pool.measure
    peak = pressure.peaks[measure.files[0]] if measure.is_plain else _peak(liveness, measure)
    if peak.registers <= pool.capacity:
        return None
    before, after = liveness.around(peak.chunk, peak.row)
    held = {name: lanes & after.get(name, 0) for name, lanes in before.items() if name != PHYSICAL}
    return OVER_BUDGET.at(
        _origin(liveness.function.chunks[peak.chunk], peak.row).span,
        f"{measure.in_words(peak.registers)} {'is' if peak.registers == 1 else 'are'} live here,"
        f" but {pool.budget_in_words}",
        notes=[*_cause(pool), *_worth_shortening(liveness, measure, peak, held)],
    )


def _cause(pool: Pool) -> list[Note]:
    return [Note(pool.span, "this sets the budget")] if pool.span else []


def _peak(liveness: Liveness, measure: Measure) -> Peak:
    parts = zip(liveness.function.chunks, liveness.locals, liveness.exits, strict=True)
    rises = ((extremes(chunk, local).rise(measure), measure(load)) for chunk, local, load in parts)
    return _first_highest([Most(base + most, row) for (most, row), base in rises])


def _first_highest(by_chunk: list[Most]) -> Peak:
    counts = [registers if row != ENTRY else 0 for registers, row in by_chunk]
    index = counts.index(max(counts))
    return Peak(counts[index], index, by_chunk[index].row)


def _worth_shortening(
    liveness: Liveness, measure: Measure, peak: Peak, held: Lanes
) -> Iterator[Note]:
    """The values that hold the most registers for the longest without being used."""
    widths = {
        name: n for name, lanes in held.items() if (n := measure(liveness.scale(name)[lanes]))
    }
    at_peak = next(step[1] for step in liveness.locals[peak.chunk].steps if step[0] == peak.row)
    unused = widths.keys() - set(at_peak)
    above = distances(liveness, peak.chunk, peak.row, unused, forward=False)
    below = distances(liveness, peak.chunk, peak.row, unused, forward=True)
    idle = {name: above[name].instructions + 1 + below[name].instructions for name in unused}
    ranked = nsmallest(_SUGGESTIONS, idle, key=lambda n: (-widths[n] * idle[n], len(n), n))
    for name in ranked:
        bound = "" if above[name].is_exact and below[name].is_exact else "at least "
        gap = "the instruction at" if idle[name] == 1 else f"{idle[name]} instructions around"
        message = f"`{name}` holds {widths[name]} of them, unused by {bound}{gap} the peak"
        yield Note(_first_mention(liveness, name), message)


def _first_mention(liveness: Liveness, name: str) -> Span:
    parts = zip(liveness.function.chunks, liveness.locals, strict=True)
    likely = (chunk for chunk, local in parts if name in local.scales)
    # A register that only PHIs read and nothing writes is in no chunk's scales.
    chunk, place, row = next(
        (chunk, place, row)
        for chunk in chain(likely, liveness.function.chunks)
        for place, (row, names, _) in enumerate(chunk.sketches)
        if name in names
    )
    origin = Origin(chunk, place, row)
    return next((found.register_span for found in origin.occurrences(name)), origin.span)


def _origin(chunk: Chunk, row: int) -> Origin:
    place = [sketch[0] for sketch in chunk.sketches].index(row)
    return Origin(chunk, place, row)

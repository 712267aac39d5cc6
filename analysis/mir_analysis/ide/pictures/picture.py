"""What the pictures of a function show: its blocks, its pressure, its live ranges and its spills.

A *step* is an instruction or a bundle, counted from 0 in the order of the text. Lines count from 0.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from mir_analysis.flow.pressure import Tracker
from mir_analysis.flow.scales import Load
from mir_analysis.flow.summary import ENTRY
from mir_analysis.ide.allocation.report import LABEL, refusal_for_errors
from mir_analysis.ide.allocation.view import Estimate, is_allocatable, lens_title
from mir_analysis.ide.divergence.marks import branch_label
from mir_analysis.ide.dumps.problems import problems_in_dump
from mir_analysis.ide.pictures.ranges import LiveRange, live_ranges
from mir_analysis.ide.pressure.hints import call_excesses
from mir_analysis.ide.pressure.report import summary
from mir_analysis.ide.source.groups import live_at_peaks
from mir_analysis.ide.source.summary import spills_by_file
from mir_analysis.ide.source.wording import GroupRow, group_rows
from mir_analysis.ir.blocks import Block
from mir_analysis.regalloc.events import Action, Refusal
from mir_analysis.snapshot import Document
from mir_analysis.target.backend import backend_of
from mir_analysis.uniformity.analysis import why_not_applicable
from mir_analysis.unit import Unit
from mir_analysis.words import counted

_TRAFFIC = (Action.SAVE, Action.RELOAD)
_MOST_ROWS = 16


class PictureBlock(NamedTuple):
    """A block, with the steps from `start` up to `end`. `divergence` is a label, or None."""

    name: str
    line: int
    start: int
    end: int
    successors: list[int]
    divergence: str | None


class Series(NamedTuple):
    """A register file's pressure at each step. `budget` is how many registers values can have."""

    file: str
    counts: list[int]
    budget: int | None
    reason: str
    is_over_budget: bool


class Spill(NamedTuple):
    """A save or a reload of `register`, in the estimate."""

    action: str
    register: str
    file: str | None
    line: int
    text: str


class ValueList(NamedTuple):
    """What is live at a register file's peak, which is on `line`, or what spills from the file."""

    file: str
    title: str
    line: int | None
    rows: list[GroupRow]


@dataclass(frozen=True)
class Picture:
    """`lines` has the line of each step, and `source` the body's text, from `body_line` on."""

    name: str
    line: int
    summary: str
    estimate: str
    has_errors: bool
    why_no_divergence: str | None
    lines: list[int]
    blocks: list[PictureBlock]
    series: list[Series]
    ranges: list[LiveRange]
    spills: list[Spill]
    lists: list[ValueList]
    body_line: int
    source: list[str]


def picture(document: Document, unit: Unit, estimate: Estimate | Refusal | None) -> Picture:
    """With no `estimate`, the picture says nothing of allocation."""
    lines: list[int] = []
    loads: list[Load] = []
    blocks = []
    for block in unit.function.blocks:
        start = len(lines)
        for index in block.chunks:
            points = [point for point in unit.pressure.points(index) if point.row != ENTRY]
            lines += [unit.chunk_line(index) + point.row for point in points]
            loads += [point.at for point in points]
        blocks.append(_node(unit, block, start, len(lines)))
    section = unit.section
    spills = _spills(unit, estimate) if isinstance(estimate, Estimate) else []
    return Picture(
        unit.name or "(no name)",
        section.name_line,
        summary(unit, Tracker.UPWARD),
        lens_title(unit, estimate) if estimate else "",
        _has_errors(unit),
        _why_no_divergence(unit),
        lines,
        blocks,
        [_series(unit, file, loads) for file in unit.pressure.peaks],
        live_ranges(unit.liveness),
        spills,
        list(_lists(document, unit, spills)),
        section.body_line,
        [text.rstrip() for text in section.body.texts],
    )


def estimate_of(unit: Unit) -> Estimate | Refusal | None:
    """Allocates the function now. None if it has nothing to allocate."""
    if not is_allocatable(unit):
        return None
    try:
        return refusal_for_errors(unit) or Estimate(unit)
    except Refusal as refusal:
        return refusal


def _has_errors(unit: Unit) -> bool:
    problems = problems_in_dump(unit) if unit.section.is_dump else unit.problems
    return any(problem.stops_analysis for problem in problems)


def _node(unit: Unit, block: Block, start: int, end: int) -> PictureBlock:
    uniformity = unit.uniformity if block.successors[1:] else None
    divergence = branch_label(uniformity, block) if uniformity else None
    line = unit.chunk_line(block.chunks[0])
    return PictureBlock(block.name, line, start, end, list(block.successors), divergence)


def _why_no_divergence(unit: Unit) -> str | None:
    """A reason is given only where a reader might take an unmarked branch for a uniform one."""
    target, blocks = unit.function.target, unit.function.blocks
    if backend_of(target).uniformity_rules() and any(block.successors[1:] for block in blocks):
        return why_not_applicable(unit.facts)
    return None


def _series(unit: Unit, file: str, loads: list[Load]) -> Series:
    counters = unit.pressure.model.counters
    counts = [counters.count(load, file) for load in loads]
    budget = unit.budget
    pool = budget.pools(unit.pressure).get(file) if budget else None
    if pool is None:
        return Series(file, counts, None, "", is_over_budget=False)
    is_over = any(tight.measure == pool.measure for tight in unit.tight_pools)
    sentences = [pool.budget_in_words.replace("`", ""), pool.remark]
    if not is_over and max(counts, default=0) > pool.capacity:
        sentences.append(pool.why_it_may_fit)
    sentences.append(_first_call_excess(unit, file))
    return Series(file, counts, pool.capacity, ". ".join(filter(None, sentences)), is_over)


def _first_call_excess(unit: Unit, file: str) -> str:
    for index in range(len(unit.function.chunks)):
        for excess in call_excesses(unit, index):
            if file in excess.measure.files:
                line = unit.chunk_line(index) + excess.row + 1
                return f"On line {line}, " + excess.in_words.replace("`", "")
    return ""


def _lists(document: Document, unit: Unit, spills: list[Spill]) -> Iterator[ValueList]:
    for live in live_at_peaks(document, unit):
        title = f"Live at the peak: {counted(live.count, live.file)}"
        yield ValueList(live.file, title, live.line, group_rows(live.groups, _MOST_ROWS))
    saves = [(spill.register, spill.line) for spill in spills if spill.action == Action.SAVE]
    for file, groups in spills_by_file(document, unit, saves):
        yield ValueList(file, f"Spilled ({LABEL})", None, group_rows(groups, _MOST_ROWS))


def _spills(unit: Unit, estimate: Estimate) -> list[Spill]:
    first = unit.section.body_line
    return [
        Spill(action, name, file, first + row, f"{name} {text} ({LABEL})")
        for (action, name, row, text, _), file in estimate.traffic.opened()
        if action in _TRAFFIC
    ]

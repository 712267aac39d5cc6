"""Pressure hints: at the end of each instruction and label.

A hint counts what is live at the instruction by the upward tracker, physical registers included.
"""

from collections.abc import Iterator
from typing import NamedTuple

from mir_analysis.dump.spelling import end_as_printed
from mir_analysis.faults import contained
from mir_analysis.flow.pressure import Point, Pressure, Tracker
from mir_analysis.flow.scales import Load
from mir_analysis.flow.summary import ENTRY
from mir_analysis.regalloc.pools import CallExcess, Pool
from mir_analysis.snapshot import Document
from mir_analysis.text import Position
from mir_analysis.unit import Unit

PEAK_MARK = "▲"
OVER_MARK = "!"


class Hint(NamedTuple):
    position: Position
    label: str


def pressure_hints(
    document: Document, first_line: int, last_line: int, tracker: Tracker = Tracker.UPWARD
) -> list[Hint]:
    hints: list[Hint] = []
    for unit in document.units_between(first_line, last_line):
        with contained():
            hints += _hints(document, unit, first_line, last_line, tracker)
    return hints


def _hints(
    document: Document, unit: Unit, first_line: int, last_line: int, tracker: Tracker
) -> Iterator[Hint]:
    if not unit.chunks_between(first_line, last_line):
        return
    pressure, pools = unit.pressure, unit.tight_pools
    peaks: dict[tuple[int, int], list[str]] = {}
    for file, peak in pressure.peaks.items() if tracker is Tracker.UPWARD else ():
        peaks.setdefault((peak.chunk, peak.row), []).append(file)
    at_calls: dict[tuple[int, int], list[str]] = {}
    for index in unit.chunks_between(first_line, last_line):
        for excess in call_excesses(unit, index):
            at_calls.setdefault((index, excess.row), []).extend(excess.measure.files)
    for index, line, point in points_between(unit, first_line, last_line, tracker):
        over = [file for pool in overflowing(pools, point) for file in pool.measure.files]
        over += at_calls.get((index, point.row), [])
        if label := _label(pressure, point.at, peaks.get((index, point.row), []), over):
            column = end_of_code(document, unit, line)
            yield Hint(Position(line, column), f"in {label}" if point.row == ENTRY else label)


def end_of_code(document: Document, unit: Unit, line: int) -> int:
    """The column for a hint: after the line's last token, and before any comment."""
    if unit.section.is_dump:
        # The body has the line respelt as MIR, which is shorter than what the user sees.
        return end_as_printed(document.bare_lines[line])
    index = unit.chunks_between(line, line)[0]
    chunk, row = unit.function.chunks[index], line - unit.chunk_line(index)
    return max(len(chunk.texts[row].partition(";")[0].rstrip()), chunk.shapes[row].tokens[-1].end)


def points_between(
    unit: Unit, first_line: int, last_line: int, tracker: Tracker = Tracker.UPWARD
) -> Iterator[tuple[int, int, Point]]:
    """Each with its chunk's index and its line. Of several on a line, only the last."""
    for index in unit.chunks_between(first_line, last_line):
        chunk, start = unit.function.chunks[index], unit.chunk_line(index)
        points = {point.row: point for point in unit.pressure.points(index, tracker)}
        entry = points.pop(ENTRY, None)
        if entry and chunk.label:
            points = {chunk.landmarks[0][0]: entry} | points
        for row, point in points.items():
            if first_line <= start + row <= last_line:
                yield index, start + row, point


def overflowing(pools: list[Pool], point: Point) -> list[Pool]:
    return [pool for pool in pools if pool.measure.at(point) > pool.capacity]


def call_excesses(unit: Unit, index: int) -> list[CallExcess]:
    return list(unit.budget.call_excesses(unit.pressure, index)) if unit.budget else []


def _label(pressure: Pressure, load: Load, peaks: list[str], over: list[str]) -> str:
    model = pressure.model
    parts = []
    for file, letter in model.files.items():
        if file in pressure.peaks or file in model.usual:
            peak_mark = PEAK_MARK if file in peaks else ""
            over_mark = OVER_MARK if file in over else ""
            parts.append(f"{letter}:{model.counters.count(load, file)}{peak_mark}{over_mark}")
    return " ".join(parts)

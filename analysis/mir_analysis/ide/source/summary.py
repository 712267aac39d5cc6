"""What fills the registers at the peak, and what spills: the opening of `allocate --explain`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mir_analysis.ide.dumps.problems import problems_in_dump
from mir_analysis.ide.source.groups import LiveValues, ValueGroup, live_at_peaks, spilled_values
from mir_analysis.ide.source.wording import group_lines
from mir_analysis.snapshot import Document
from mir_analysis.unit import Unit
from mir_analysis.words import counted

_MOST_LIVE_ROWS = 8
_MOST_SPILLED_ROWS = 3


class SpilledValues(NamedTuple):
    file: str
    groups: tuple[ValueGroup, ...]


def spills_by_file(
    document: Document, unit: Unit, saves: Sequence[tuple[str, int]]
) -> list[SpilledValues]:
    """`saves` has registers, each with a line at which it is saved."""
    found = (
        SpilledValues(file, spilled_values(document, unit, file, saves))
        for file in unit.pressure.peaks
    )
    return [each for each in found if each.groups]


def main_file(unit: Unit) -> str | None:
    """The register file that people mean by "the peak"."""
    peaks = unit.pressure.peaks
    fullest = max(peaks, key=lambda file: peaks[file].registers, default=None)
    return unit.pressure.model.main_file or fullest


def summary_lines(
    name: str, document: Document, unit: Unit, saves: Sequence[tuple[str, int]]
) -> Iterator[str]:
    """`name` is the MIR file's. A register file that is in no trouble gets few rows, or none."""
    problems = problems_in_dump(unit) if unit.section.is_dump else unit.problems
    if any(problem.stops_analysis for problem in problems):
        yield "  it has errors, so these figures may be wrong"
    spills = spills_by_file(document, unit, saves)
    peaks = live_at_peaks(document, unit)
    tight = {file for pool in unit.tight_pools for file in pool.measure.files}
    tight.update(each.file for each in spills)
    fullest = max(peaks, key=lambda live: live.count, default=None)
    shown = [live for live in peaks if live is fullest or live.file in (*tight, main_file(unit))]
    for live in sorted(shown, key=lambda live: -live.count):
        yield from _peak_lines(name, live, _MOST_LIVE_ROWS if live is fullest else 4)
    for file, groups in spills:
        yield f"  spilled, from values of {counted(sum(group.count for group in groups), file)}:"
        yield from (f"    {line}" for line in group_lines(groups, _MOST_SPILLED_ROWS))


def _peak_lines(name: str, live: LiveValues, most: int) -> Iterator[str]:
    yield f"  {counted(live.count, live.file)} at the peak ({name}:{live.line + 1}):"
    yield from (f"    {line}" for line in group_lines(live.groups, most))

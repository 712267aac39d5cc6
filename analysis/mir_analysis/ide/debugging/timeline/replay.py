"""Moves through a timeline, in either direction.

Guarded by tests/dap/test_stepping.py.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mir_analysis.cancel import checkpoint
from mir_analysis.ide.debugging.timeline.breakpoints import Breakpoint, Hit
from mir_analysis.ide.debugging.timeline.following import first_changed_line
from mir_analysis.ide.debugging.timeline.steps import Timeline

FORWARD, BACK = 1, -1


class Visit(NamedTuple):
    """A step that the replay passes. `hits` is keyed by the number of each breakpoint."""

    step: int
    hits: dict[int, Hit]


def visits(
    timeline: Timeline, start: int, way: int, breakpoints: Mapping[int, Breakpoint]
) -> Iterator[Visit]:
    """The steps beyond `start` that changed something, failed, or have a breakpoint."""
    for index in range(start + way, len(timeline.steps) if way == FORWARD else -1, way):
        checkpoint()
        hits = {number: hit for number, point in breakpoints.items() if (hit := point(index))}
        if hits or timeline.is_stop(index):
            yield Visit(index, hits)


def line_of(timeline: Timeline, visit: Visit) -> int:
    """The line at which a breakpoint hit, or else the line at which the step acted."""
    step = timeline.steps[visit.step]
    for line in (*(hit.line for hit in visit.hits.values()), step.line):
        if line is not None:
            return line
    before = timeline.steps[visit.step - 1].state if visit.step else None
    return first_changed_line(before, step.state)

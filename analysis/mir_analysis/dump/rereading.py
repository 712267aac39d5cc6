"""Brings the outline of llc's output up to date by reading again only the dumps around an edit.

Guarded by tests/test_edits_outside_bodies.py.
"""

from bisect import bisect_left
from collections.abc import Callable
from typing import cast

from mir_analysis.dump.marks import has_yaml
from mir_analysis.dump.outline import (
    LINES_TO_TITLE,
    Dump,
    DumpOutline,
    dump_extents,
    read_dump,
    sample_of,
    title_of,
)
from mir_analysis.dump.prefixes import LINES_BELOW_HEADING, bare_rows, patterns_at_headings
from mir_analysis.dump.spelling import in_place
from mir_analysis.syntax.changes import LineChange
from mir_analysis.syntax.outline import Outline
from mir_analysis.syntax.reoutline import move_below
from mir_analysis.target.tables import Target


def reread_dumps(
    found: Outline,
    lines: list[str],
    change: LineChange,
    keeps_target: Callable[[list[str], Target | None], bool],
) -> bool:
    """`keeps_target` says whether a new sample of the instructions leads to the same target.

    False means that all of the text must be read again. `found` is then spoilt.
    """
    if not isinstance(found, DumpOutline) or found.bare_lines is None or not found.patterns:
        return False
    if found.has_yaml or has_yaml(lines[change.start : change.new_end]):
        return False
    changed = _renew_bare_lines(found, found.bare_lines, lines, change)
    if changed is None:
        return False
    _renew_dumps(found, found.bare_lines, changed)
    sample = sample_of(found.bare_lines, (cast("Dump", each).extent for each in found.sections))
    is_same, found.sample = sample == found.sample, sample
    return bool(found.sections) and (
        is_same or keeps_target([in_place(line, None) for line in sample], found.target)
    )


def _renew_bare_lines(
    found: DumpOutline, bare_lines: list[str], lines: list[str], change: LineChange
) -> LineChange | None:
    """Gives the change to the lines without prefixes. None if it may reach all of them."""
    start, old = max(0, change.start - LINES_BELOW_HEADING), found.patterns
    new = {line: pattern for line, pattern in old.items() if line < start}
    new |= patterns_at_headings(lines, range(start, change.new_end))
    above = list(new.values())
    new |= {line + change.growth: each for line, each in old.items() if line >= change.old_end}
    if not new or next(iter(new.values())) != next(iter(old.values())):
        return None
    end = change.new_end
    # The last pattern above the change's end holds as far as the next heading.
    if above[-1:] != [pattern for line, pattern in old.items() if line < change.old_end][-1:]:
        end = next((line for line in new if line >= end), len(lines))
    found.patterns = new
    bare_lines[start : end - change.growth] = bare_rows(lines, range(start, end), new)
    return LineChange(start, end - change.growth, end)


def _renew_dumps(found: DumpOutline, lines: list[str], change: LineChange) -> None:
    dumps = cast("list[Dump]", found.sections)
    first = bisect_left(dumps, change.start, key=lambda dump: dump.extent.end)
    last = bisect_left(dumps, change.old_end, key=lambda dump: dump.line)
    start = min([change.start, *(dump.line for dump in dumps[first : first + 1])])
    move_below(found, change)
    end = dumps[last].line if last < len(dumps) else len(lines)
    _renew_titles(dumps[last:], lines, change)
    extents = dump_extents(lines, range(start, end))
    dumps[first:last] = [read_dump(lines, extent, found) for extent in extents]


def _renew_titles(below: list[Dump], lines: list[str], change: LineChange) -> None:
    """A dump's title may stand as far up as just above the heading of the dump before it."""
    for dump in below:
        line, dump.title = title_of(lines, dump.line)
        dump.title_distance = dump.line - line
        if dump.line >= change.new_end + LINES_TO_TITLE:
            return

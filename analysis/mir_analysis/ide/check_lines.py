"""The edit that takes new CHECK lines from an updated copy of a test.

LLVM's script updates a whole file. The edit for one function leaves all else as it is.

Guarded by tests/lsp/test_update_checks.py.
"""

from mir_analysis.ide.diagnostics import TextEdit
from mir_analysis.snapshot import Document
from mir_analysis.text import Position, Range
from mir_analysis.unit import Unit


def has_filecheck(document: Document) -> bool:
    """Whether the file is a test that calls llc and FileCheck."""
    if not document.is_mir or document.is_dump or not document.run_lines:
        return False
    return any("FileCheck" in line for line in document.lines[document.run_lines[0].line :])


def function_around(document: Document, line: int) -> Unit | None:
    """The function whose YAML document has this line. A comment between two is in neither."""
    return next((unit for unit in document.units if line in _lines_of(document, unit)), None)


def with_function_of(document: Document, unit: Unit, updated: Document) -> list[str] | None:
    """The document's lines with one function taken from `updated`, if it has the same functions."""
    if [each.name for each in document.units] != [each.name for each in updated.units]:
        return None
    old = _lines_of(document, unit)
    new = _lines_of(updated, updated.units[document.units.index(unit)])
    lines = document.lines
    return [*lines[: old.start], *updated.lines[new.start : new.stop], *lines[old.stop :]]


def edit_between(old: list[str], new: list[str]) -> TextEdit:
    """One edit, from the first line that differs to the last."""
    # One line of each is left between the ends, so that the range starts and ends on a line.
    spare = min(len(old), len(new)) - 1
    above = next((n for n in range(spare) if old[n] != new[n]), spare)
    spare -= above
    below = next((n for n in range(spare) if old[-1 - n] != new[-1 - n]), spare)
    last = len(old) - 1 - below
    replaced = Range(Position(above, 0), Position(last, len(old[last])))
    return TextEdit(replaced, "\n".join(new[above : len(new) - below]))


def _lines_of(document: Document, unit: Unit) -> range:
    """From below its `---` to the last line of its body that is not blank."""
    section, lines = unit.section, document.lines
    start, stop = section.line, min(section.body_line + len(section.body.texts), len(lines))
    while start > 0 and lines[start - 1].lstrip()[:1] in ("", "#"):
        start -= 1
    if start == 0 or not lines[start - 1].startswith("---"):
        start = section.line
    while stop > start and not lines[stop - 1].strip():
        stop -= 1
    return range(start, stop)

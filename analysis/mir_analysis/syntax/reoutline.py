"""Brings an outline up to date by reading again only the YAML documents that an edit touched.

Guarded by tests/test_edits_outside_bodies.py.
"""

from bisect import bisect_left, bisect_right

from mir_analysis.problems import Problem
from mir_analysis.syntax.changes import LineChange
from mir_analysis.syntax.outline import (
    DUPLICATE_FUNCTION,
    Outline,
    Section,
    read_documents,
    repeated_names,
)
from mir_analysis.syntax.split_file import File
from mir_analysis.text import Span


def reoutline(found: Outline, lines: list[str], change: LineChange) -> bool:
    """The change must leave the file's parts as they are.

    False means that it bears on other documents too. `found` is then spoilt.
    """
    index = bisect_right(found.files, change.start, key=lambda file: file.line) - 1
    file = found.files[index]
    # `end` and the other places count the old lines, until `move_below`.
    later = found.files[index + 1 :]
    file_end = later[0].line if later else len(lines) - change.growth
    above, below = (bisect_left(found.markers, line) for line in (change.start, change.old_end))
    start = max([file.content_line, *found.markers[max(0, above - 1) : above]])
    end = min([file_end, *found.markers[below : below + 1]])
    documents = LineChange(start, end, end + change.growth)
    first, last = (bisect_left(found.sections, n, key=lambda each: each.line) for n in (start, end))

    # IR is read only if nothing comes before it, which is all that passes between documents.
    was_begun = _is_begun(file, found.sections[max(0, last - 1) : last], end)
    if file.ir_text and start <= file.ir_line < end:
        file.ir_line, file.ir_text = 0, ""
    move_below(found, documents)
    # Reading IR looks at the section above it.
    previous = found.sections[max(0, first - 1) : first]
    part = Outline(sections=list(previous))
    if file.is_mir:
        read_documents(part, file, lines, documents.new_lines)
    if _is_begun(file, part.sections[-1:], documents.new_end) != was_begun and end < file_end:
        return False

    found.sections[first:last] = part.sections[len(previous) :]
    found.markers = documents.spliced(found.markers, part.markers)
    found.dag_headings = documents.spliced(found.dag_headings, part.dag_headings)
    kept = [problem for problem in found.problems if problem.code is not DUPLICATE_FUNCTION]
    found.problems = [
        *(problem for problem in kept if problem.span.row < start),
        *part.problems,
        *(_moved(problem, change.growth) for problem in kept if problem.span.row >= end),
        *repeated_names(found.sections),
    ]
    return True


def move_below(found: Outline, change: LineChange) -> None:
    """Moves the sections and files that start below a change."""
    if not (growth := change.growth):
        return
    first = bisect_left(found.sections, change.old_end, key=lambda section: section.line)
    for section in found.sections[first:]:
        section.line += growth
    for file in found.files:
        if file.name is not None:
            file.line = change.moved(file.line)
        if file.ir_text:
            file.ir_line = change.moved(file.ir_line)


def _is_begun(file: File, sections: list[Section], line: int) -> bool:
    """Whether a file has IR or a function above a line, given the last section above it."""
    return bool(file.ir_text and file.ir_line < line) or any(s.file is file for s in sections)


def _moved(problem: Problem, rows: int) -> Problem:
    def moved(span: Span) -> Span:
        return span._replace(row=span.row + rows)

    fixes = (
        fix._replace(edits=tuple(edit._replace(span=moved(edit.span)) for edit in fix.edits))
        for fix in problem.fixes
    )
    notes = (note._replace(span=moved(note.span)) for note in problem.notes)
    return problem._replace(span=moved(problem.span), notes=tuple(notes), fixes=tuple(fixes))

"""A step for each fold. Only the lines that a fold changes are kept."""

from bisect import bisect_left, insort
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import islice

from mir_analysis.folds.draft import Draft
from mir_analysis.folds.engine import RULES, WHY, Applied, edits_for, fold_in_turn
from mir_analysis.ide.debugging.model_steps.step import ModelStep, text_of, title
from mir_analysis.ide.folding.foldable import draft_of, trusted_rules
from mir_analysis.snapshot import Document
from mir_analysis.unit import Unit

_TEXTS_KEPT = 4

#: The new text of some of the input's lines, or None for one that is removed.
_LineChanges = dict[int, str | None]


def fold_steps(document: Document, unit: Unit) -> Iterator[ModelStep]:
    """Where a fold removes its instruction, the line is the one that takes its place."""
    draft = draft_of(unit)
    if draft is None:
        return
    changes: list[_LineChanges] = []
    removed: list[int] = []
    text_after = lru_cache(_TEXTS_KEPT)(partial(_text_after, list(document.lines), changes))
    for applied in fold_in_turn(draft, trusted_rules(unit, RULES)):
        changes.append(_change(document, unit, draft, applied))
        for line in (line for line, new in changes[-1].items() if new is None):
            insort(removed, line)
        instr = draft.function.instructions[applied.number]
        line = document.locate(instr.origin.span, unit).start.line
        yield ModelStep(
            applied.rule,
            title(applied.rule),
            f"{applied.title}: {WHY[applied.rule]}.",
            line - bisect_left(removed, line),
            partial(text_after, len(changes)),
            next(iter(instr.results), None),
        )


def _change(document: Document, unit: Unit, draft: Draft, applied: Applied) -> _LineChanges:
    given = draft.function.instructions
    places = (document.locate(given[n].origin.span, unit).start for n in applied.written)
    # A line that is back as it was has no edit.
    change: _LineChanges = {line: document.lines[line] for line, _ in places}
    for span, text in edits_for(draft, applied.written):
        start, end = document.locate(span, unit)
        old = document.lines[start.line]
        new = old[: start.column] + text + old[end.column :]
        change[start.line] = new if end.line == start.line else None
    return change


def _text_after(lines: list[str], changes: list[_LineChanges], count: int) -> str:
    merged: _LineChanges = dict(enumerate(lines))
    for change in islice(changes, count):
        merged |= change
    return text_of(line for line in merged.values() if line is not None)

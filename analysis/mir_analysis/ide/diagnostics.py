"""A document's problems, at their places in its text."""

from dataclasses import dataclass
from typing import NamedTuple

from mir_analysis.problems import Problem, Severity
from mir_analysis.snapshot import Document
from mir_analysis.text import Range
from mir_analysis.unit import Unit


class TextEdit(NamedTuple):
    range: Range
    text: str


class QuickFix(NamedTuple):
    title: str
    edits: tuple[TextEdit, ...]


class Related(NamedTuple):
    range: Range
    message: str


@dataclass(frozen=True)
class Diagnostic:
    range: Range
    severity: Severity
    code: str
    message: str
    function: str | None
    related: tuple[Related, ...] = ()
    fixes: tuple[QuickFix, ...] = ()


def diagnostics(document: Document) -> list[Diagnostic]:
    """In the order of the text."""
    if not document.is_mir:
        return []
    found = [_placed(document, None, problem) for problem in document.problems]
    found += [_placed(document, unit, p) for unit in document.units for p in unit.problems]
    # Every function reports a problem with the RUN line that they share.
    unique = {(entry.range, entry.code, entry.message): entry for entry in reversed(found)}
    return [unique[key] for key in sorted(unique)]


def _placed(document: Document, unit: Unit | None, problem: Problem) -> Diagnostic:
    fixes = (
        QuickFix(title, tuple(TextEdit(document.locate(span, unit), text) for span, text in edits))
        for title, edits in problem.fixes
    )
    return Diagnostic(
        document.locate(problem.span, unit),
        problem.code.severity,
        problem.code.name,
        problem.message,
        unit.name if unit and problem.span.anchor is not None else None,
        tuple(Related(document.locate(span, unit), message) for span, message in problem.notes),
        tuple(fixes),
    )

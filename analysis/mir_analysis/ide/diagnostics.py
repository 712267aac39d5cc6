"""A document's problems, at their places in its text."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from mir_analysis.cancel import with_checkpoints
from mir_analysis.faults import contained
from mir_analysis.problems import Code, Problem, Severity
from mir_analysis.queries import Query
from mir_analysis.releases.codes import RESTING_ON_TABLES
from mir_analysis.snapshot import Document
from mir_analysis.syntax.outline import BAD_DOCUMENT
from mir_analysis.syntax.triton import DAG_HEADING, SCHEDULING_DAG, dag_lines
from mir_analysis.target.backend import backend_of
from mir_analysis.text import Position, Range, Span
from mir_analysis.unit import Unit
from mir_analysis.verify.first_look import first_errors
from mir_analysis.verify.inexact import NOT_CHECKED
from mir_analysis.words import listed

EXPECTED_FAILURE = Code(
    "expected-failure",
    "The RUN line expects llc to fail, so the file's errors may be what it tests.",
    "# RUN: not llc -mtriple=amdgcn -run-pass=none %s\n"
    "---\nname: f\nbody: |\n  bb.0:\n    S_NO 0\n...\n",
    Severity.INFORMATION,
)


BAD_MACHINE_CODE = Code(
    "bad-machine-code",
    "In a dump: a report of llc's verifier, shown on the instruction that it is about.",
    "",
)
#: From this length on, verifying a function takes a tenth of a second or more.
LONG_FUNCTION_LINES = 2000
_MOST_PLACES = 12
_MOST_NAMES = 5


class TextEdit(NamedTuple):
    range: Range
    text: str


class QuickFix(NamedTuple):
    title: str
    edits: tuple[TextEdit, ...]
    is_last_resort: bool = False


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

    @property
    def rests_on_tables(self) -> bool:
        return self.code in RESTING_ON_TABLES


def diagnostics(document: Document) -> list[Diagnostic]:
    """In the order of the text."""
    return _diagnostics(document, _all_problems)


def early_errors(document: Document) -> list[Diagnostic]:
    """Some of the errors in long functions, found much sooner than `diagnostics` finds them all."""
    if document.is_dump or not any(map(_is_slow_to_verify, document.units)):
        return []
    found = _diagnostics(document, _early_problems)
    return [entry for entry in found if entry.severity is Severity.ERROR]


def _is_slow_to_verify(unit: Unit) -> bool:
    return len(unit.section.body.texts) > LONG_FUNCTION_LINES and not unit.is_checked


def _early_problems(unit: Unit) -> Iterator[Problem]:
    if _is_slow_to_verify(unit):
        yield from first_errors(unit.facts)


def _all_problems(unit: Unit) -> Iterator[Problem]:
    yield from _shown(unit)
    yield from _wait_warnings(unit)


def _diagnostics(
    document: Document, problems_of: Callable[[Unit], Iterator[Problem]]
) -> list[Diagnostic]:
    if not document.is_mir:
        return []
    placed = [
        (problem.cause, placed_problem(document, None, problem)) for problem in document.problems
    ]
    for unit in with_checkpoints(document.units):
        with contained():
            placed.extend((p.cause, placed_problem(document, unit, p)) for p in problems_of(unit))
    found = _with_one_note(document, _once_for_each_cause(placed))
    found += (_dag_notice(document, heading) for heading in document.dag_headings)
    if document.is_dump:
        found = _in_dump(document, found)
    has_errors = any(entry.severity is Severity.ERROR for entry in found)
    if has_errors and (codes := document.colour_codes):
        found = [placed_problem(document, None, codes)]
    # Every function reports a problem with the RUN line that they share.
    unique = {(entry.range, entry.code, entry.message): entry for entry in reversed(found)}
    disabled = document.options.disabled
    found = [unique[key] for key in sorted(unique) if unique[key].code not in disabled]
    return found if EXPECTED_FAILURE.name in disabled else _with_expectation(document, found)


@Query
def _wait_warnings(unit: Unit) -> list[Problem]:
    return backend_of(unit.context.target).wait_warnings(unit.facts)


def _shown(unit: Unit) -> list[Problem]:
    if not unit.section.is_dump:
        return unit.problems
    from mir_analysis.ide.dumps.problems import problems_in_dump

    return problems_in_dump(unit)


def dag_removal(document: Document, heading: int) -> TextEdit:
    rows = dag_lines(document.lines, heading)
    last = document.locate(Span(None, rows[-1], 0, len(document.lines[rows[-1]]) + 1))
    return TextEdit(Range(Position(rows.start, 0), last.end), "")


def _dag_notice(document: Document, heading: int) -> Diagnostic:
    message = "Triton's scheduling DAG is not read; remove it before `TRITON_SWAP_MIR` or llc"
    problem = SCHEDULING_DAG.at(Span(None, heading, 0, len(DAG_HEADING)), message)
    fix = QuickFix("Remove the scheduling DAG", (dag_removal(document, heading),))
    return replace(placed_problem(document, None, problem), fixes=(fix,))


def _once_for_each_cause(placed: list[tuple[str, Diagnostic]]) -> list[Diagnostic]:
    found: list[Diagnostic] = []
    groups: dict[str, list[Diagnostic]] = defaultdict(list)
    for cause, entry in placed:
        (groups[cause] if cause else found).append(entry)
    for group in groups.values():
        first, *others = sorted(group, key=lambda entry: entry.range)
        lines = {other.range.start.line: other.range for other in others[:_MOST_PLACES]}
        lines.pop(first.range.start.line, None)
        notes = (Related(place, "also here") for place in lines.values())
        found.append(replace(first, related=(*first.related, *notes)))
    return found


def _with_one_note(document: Document, found: list[Diagnostic]) -> list[Diagnostic]:
    """Says once, at the first of them, which names are left unchecked."""
    places: dict[str, Diagnostic] = {}
    for entry in sorted(found, key=lambda entry: entry.range):
        if entry.code == NOT_CHECKED.name:
            (line, start), (_, end) = entry.range
            places.setdefault(document.lines[line][start:end], entry)
    if not places:
        return found
    names = [f"`{name}`" for name in islice(places, _MOST_NAMES)]
    if len(places) > _MOST_NAMES:
        names.append(f"{len(places) - _MOST_NAMES} more")
    first, *others = places.values()
    message = (
        f"mir-ls does not know {listed(names)}, which your LLVM may have. What they stand for is"
        " not checked, though their instructions count in liveness and pressure. To check"
        " instructions, make tables from your build with `mir-ls tables`"
    )
    related = tuple(Related(other.range, other.message) for other in others[:_MOST_PLACES])
    note = replace(first, message=message, related=related)
    return [note, *(entry for entry in found if entry.code != NOT_CHECKED.name)]


def _in_dump(document: Document, ours: list[Diagnostic]) -> list[Diagnostic]:
    """Only llc's reports are errors: a dump leaves out some of what our checks go by."""
    from mir_analysis.ide.dumps.problems import explanations
    from mir_analysis.ide.dumps.reports import placed_reports

    reports = list(placed_reports(document))
    with contained():
        ours = [
            *ours,
            *(placed_problem(document, *pair) for pair in explanations(document, reports)),
        ]
    found = [
        replace(entry, severity=Severity.WARNING, fixes=())
        if entry.severity is Severity.ERROR and entry.code != BAD_DOCUMENT.name
        else replace(entry, fixes=())
        for entry in ours
    ]
    for report, place, own, unit in reports:
        related = (Related(own, "llc's report"),) if place != own else ()
        message = f"llc: {report.message}"
        if unit is None:
            message += " (the text has the report but not its function)"
        name = unit.name if unit else report.details.get("function")
        found.append(
            Diagnostic(place, Severity.ERROR, BAD_MACHINE_CODE.name, message, name, related)
        )
    return found


def _with_expectation(document: Document, found: list[Diagnostic]) -> list[Diagnostic]:
    """In a test of llc's own errors, says that they are meant."""
    runs = {unit.section.file: unit.context.run_line for unit in document.units}
    counts: Counter[Span] = Counter()
    marked = []
    for entry in found:
        run = runs.get(document.file_at(entry.range.start.line))
        if entry.severity is Severity.ERROR and run and run.expects_failure:
            counts[run.span] += 1
            entry = replace(entry, message=f"{entry.message} (the RUN line expects llc to fail)")
        marked.append(entry)
    notices = [
        placed_problem(document, None, _notice(span, count)) for span, count in counts.items()
    ]
    return sorted([*notices, *marked], key=lambda entry: entry.range)


def _notice(run_line: Span, count: int) -> Problem:
    errors = "its error may be" if count == 1 else f"its {count} errors may be"
    return EXPECTED_FAILURE.at(run_line, f"this test expects llc to fail, so {errors} meant")


def placed_problem(document: Document, unit: Unit | None, problem: Problem) -> Diagnostic:
    fixes = (
        QuickFix(
            fix.title,
            tuple(TextEdit(document.locate(span, unit), text) for span, text in fix.edits),
            fix.is_last_resort,
        )
        for fix in problem.fixes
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

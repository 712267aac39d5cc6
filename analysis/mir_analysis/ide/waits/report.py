"""A function's missing waits, at their places in the text."""

from dataclasses import dataclass

from mir_analysis.ide.diagnostics import Diagnostic, placed_problem
from mir_analysis.problems import Problem
from mir_analysis.snapshot import Document
from mir_analysis.target.backend import backend_of
from mir_analysis.unit import Unit


@dataclass(frozen=True)
class FunctionWaits:
    """`not_applicable` says why the function was not analysed."""

    name: str | None
    missing: tuple[Diagnostic, ...]
    barriers: tuple[Diagnostic, ...]
    not_applicable: str | None


def function_waits(document: Document, unit: Unit) -> FunctionWaits:
    """Takes the function as finished code, whatever it looks like."""

    def placed(problems: tuple[Problem, ...]) -> tuple[Diagnostic, ...]:
        disabled = document.options.disabled
        found = (placed_problem(document, unit, p) for p in problems if p.code.name not in disabled)
        return tuple(sorted(found, key=lambda entry: entry.range))

    found = backend_of(unit.context.target).wait_problems(unit.facts)
    if found is None:
        return FunctionWaits(unit.name, (), (), "its target is not known to have wait counters")
    return FunctionWaits(
        unit.name, placed(found.missing), placed(found.barriers), found.not_applicable
    )

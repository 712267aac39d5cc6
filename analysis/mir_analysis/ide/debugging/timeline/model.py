"""The steps of mir-ls's own folds and allocator, as a timeline.

Guarded by tests/dap/test_model.py.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from mir_analysis.ide.debugging.model_steps import ModelStep, RegisterFile, model_steps
from mir_analysis.ide.debugging.timeline.steps import (
    FunctionVersion,
    Timeline,
    TimelineStep,
    Variable,
)
from mir_analysis.regalloc.events import Action
from mir_analysis.snapshot import Document
from mir_analysis.unit import Unit

ORIGIN = "mir-ls model"

_KEEPING_THE_TEXT = {"stopped", *(action.value for action in Action)}


def model_timeline(document: Document, unit: Unit, notes: Sequence[str]) -> Timeline:
    function = unit.name or ""
    steps: list[TimelineStep] = []
    for each in model_steps(document, unit):
        if each.name in _KEEPING_THE_TEXT:
            state = steps[-1].state
        else:
            state = FunctionVersion(function, partial(getattr, each, "text"), document.options)
        fault = each.reason if each.name == "stopped" else None
        files = partial(_register_files, each) if each.has_register_file else None
        steps.append(
            TimelineStep(
                each.name,
                each.title,
                state,
                each.spills,
                True,
                each.reason,
                fault,
                each.line,
                files,
            )
        )
    return Timeline(function, ORIGIN, steps, notes, unit)


def _register_files(step: ModelStep) -> list[Variable]:
    return [
        Variable(
            file.name,
            f"{len(file.free_at_line)} free at this line",
            partial(_registers, file),
        )
        for file in step.register_file()
    ]


def _registers(file: RegisterFile) -> Iterator[Variable]:
    yield Variable("budget", f"{file.budget}: {file.budget_reason}")
    yield Variable("at this line", f"{len(file.at_line)} held", partial(_occupants, file))
    yield Variable("free at this line", " ".join(file.free_at_line) or "none")
    yield Variable("never used", " ".join(file.free) or "none")
    for holding in file.holdings:
        lines = ", lines {}–{}".format(*(n + 1 for n in holding.lines)) if holding.lines else ""
        yield Variable(holding.physical, holding.virtual + lines)


def _occupants(file: RegisterFile) -> Iterator[Variable]:
    for each in file.at_line:
        when = "" if each.is_before == each.is_after else ", ends" if each.is_before else ", begins"
        yield Variable(each.physical, (each.virtual or "named by the code") + when)

"""`mir-ls allocate`"""

import argparse
import json
import textwrap
from collections.abc import Iterator

from mir_analysis.ide.allocation.explanation import (
    Decision,
    budget_lines,
    decisions,
    why_waves_are_ignored,
)
from mir_analysis.ide.allocation.forecast import forecast, forecast_notes
from mir_analysis.ide.allocation.report import (
    FIGURES,
    LABEL,
    allocation_edits,
    allocation_of,
    figures,
    shortened,
    why_doubtful,
)
from mir_analysis.ide.diagnostics import Diagnostic, TextEdit
from mir_analysis.ide.source.summary import summary_lines
from mir_analysis.regalloc.allocate import Allocation
from mir_analysis.regalloc.events import Action, Refusal
from mir_analysis.snapshot import Document
from mir_analysis.unit import Unit
from mir_ls.cli.inputs import Output, for_each_file
from mir_ls.cli.messages import as_text, complaint, obstacles
from mir_ls.cli.rewriting import edited, open_output


def run(options: argparse.Namespace) -> int:
    options.shown = open_output()
    return for_each_file(options, _report)


def _report(
    name: str, document: Document, found: list[Diagnostic], options: argparse.Namespace
) -> Output:
    stderr = obstacles(name, document, found, colour=options.colour_stderr)
    edits: list[TextEdit] = []
    functions: list[dict[str, object]] = []
    explanation: list[str] = []
    in_words = (options.explain or options.summary) and options.format == "text"
    for unit in document.units:
        result = allocation_of(unit, options.waves)
        if isinstance(result, Refusal):
            where = "" if result.row is None else f":{unit.section.body_line + result.row + 1}"
            stderr += complaint(name + where, f"{unit.name} is left as it is: {result}")
            keys = (*FIGURES, "decisions") if options.explain else FIGURES
            functions.append({"name": unit.name, "skipped": str(result), **dict.fromkeys(keys)})
            if options.summary and in_words:
                explanation += [f"{unit.name}: not allocated"]
                explanation += [*summary_lines(name, document, unit, []), ""]
            continue
        if options.waves and (reason := why_waves_are_ignored(unit, options.waves)):
            stderr += complaint(name, f"{unit.name}: {reason}")
        if doubt := why_doubtful(unit):
            stderr += complaint(name, f"{unit.name}: {doubt}")
        edits += allocation_edits(document, unit, result)
        functions.append({"name": unit.name, "skipped": None, **figures(result)})
        if options.explain:
            made = decisions(unit, result)
            functions[-1]["decisions"] = [{**d._asdict(), "line": d.line + 1} for d in made]
        if in_words:
            explanation += _summary(name, document, unit, result)
            explanation += [""] if options.summary else _explain(name, result, made)
    if in_words:
        return Output(as_text(explanation), stderr)
    text = edited(options.text, edits)
    if options.format == "json":
        text = json.dumps({"file": name, "text": text, "functions": functions}) + "\n"
    return Output(options.shown(text), stderr)


def _summary(name: str, document: Document, unit: Unit, allocation: Allocation) -> Iterator[str]:
    yield f"{unit.name} ({LABEL}): {forecast(unit, allocation)}"
    yield from (f"  {note}" for note in forecast_notes(unit, allocation))
    yield f"  occupancy: {allocation.resources.occupancy.reason}"
    for line, text in budget_lines(document, unit, allocation):
        yield f"  budget: {text}" + ("" if line is None else f" ({name}:{line + 1})")
    saves = [(d.register, d.line) for d in decisions(unit, allocation) if d.action == Action.SAVE]
    yield from summary_lines(name, document, unit, saves)


def _explain(name: str, allocation: Allocation, made: list[Decision]) -> Iterator[str]:
    for line, action, register, text, others in made:
        if action != Action.ASSIGN:
            collides = action == Action.SPILL and others
            rivals = f"; it collides with {', '.join(others)}" if collides else ""
            yield f"{name}:{line + 1}: {action}: {register} {shortened(text)}{rivals}"
    places = [
        f"{register}={'/'.join(dict.fromkeys(home.register or 'none' for home in homes))}"
        for register, homes in allocation.homes.items()
        if homes
    ]
    yield from textwrap.wrap(
        shortened(" ".join(places)),
        width=100,
        initial_indent="  assigned: ",
        subsequent_indent="    ",
        break_long_words=False,
        break_on_hyphens=False,
    )
    yield ""

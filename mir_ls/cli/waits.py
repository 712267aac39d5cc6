"""`mir-ls waits`"""

import argparse
import json
from collections.abc import Iterable

from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.ide.waits.report import function_waits
from mir_analysis.problems import Severity
from mir_analysis.snapshot import Document
from mir_ls.cli.inputs import Output, for_each_file
from mir_ls.cli.messages import complaint, obstacles, render


def run(options: argparse.Namespace) -> int:
    return for_each_file(options, _report)


def _report(
    name: str, document: Document, found: list[Diagnostic], options: argparse.Namespace
) -> Output:
    stderr = obstacles(name, document, found, colour=options.colour_stderr)
    functions = []
    shown: list[Diagnostic] = []
    for unit in document.units:
        waits = function_waits(document, unit)
        hazards: list[Diagnostic] = []
        if waits.not_applicable:
            stderr += complaint(name, f"{unit.name}: waits are not checked: {waits.not_applicable}")
        shown += (*waits.missing, *waits.barriers, *hazards)
        functions.append(
            {
                "name": waits.name,
                "not_applicable": waits.not_applicable,
                "missing": _entries(waits.missing),
                "barriers": _entries(waits.barriers),
                "hazards": _entries(hazards),
            }
        )
    if options.format == "json":
        stdout = json.dumps({"file": name, "functions": functions}) + "\n"
    else:
        shown.sort(key=lambda entry: entry.range)
        stdout = render(name, document.lines, shown, colour=options.colour_stdout)
    # Any entry makes the exit status 1, as an error does.
    return Output(stdout, stderr, counts=(Severity.ERROR,) * len(shown))


def _entries(found: Iterable[Diagnostic]) -> list[dict[str, object]]:
    return [{"line": entry.range.start.line + 1, "message": entry.message} for entry in found]

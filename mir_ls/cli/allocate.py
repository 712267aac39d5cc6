"""`mir-ls allocate`"""

import argparse
import json

from mir_analysis.ide.allocation_report import allocation_edits, allocation_of, figures
from mir_analysis.ide.diagnostics import Diagnostic, TextEdit
from mir_analysis.regalloc.events import Refusal
from mir_analysis.snapshot import Document
from mir_ls.cli.inputs import Output, for_each_file
from mir_ls.cli.messages import complaint, obstacles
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
    for unit in document.units:
        result = allocation_of(unit, options.waves)
        if isinstance(result, Refusal):
            where = "" if result.row is None else f":{unit.section.body_line + result.row + 1}"
            stderr += complaint(name + where, f"{unit.name} is left as it is: {result}")
            functions.append({"name": unit.name, "skipped": str(result)})
            continue
        edits += allocation_edits(document, unit, result)
        functions.append({"name": unit.name, "skipped": None, **figures(result)})
    text = edited(options.text, edits)
    if options.format == "json":
        text = json.dumps({"file": name, "text": text, "functions": functions}) + "\n"
    return Output(options.shown(text), stderr)

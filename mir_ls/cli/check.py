"""`mir-ls check`"""

import argparse
import json

from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.snapshot import Document
from mir_ls.cli.inputs import Output, for_each_file
from mir_ls.cli.messages import render


def run(options: argparse.Namespace) -> int:
    return for_each_file(options, _json if options.format == "json" else _text, summarize=True)


def _text(
    name: str, document: Document, found: list[Diagnostic], options: argparse.Namespace
) -> Output:
    return Output(render(name, document.lines, found, colour=options.colour_stdout))


def _json(name: str, _: Document, found: list[Diagnostic], __: argparse.Namespace) -> Output:
    entries = [
        {
            "line": entry.range.start.line + 1,
            "column": entry.range.start.column + 1,
            "severity": entry.severity,
            "code": entry.code,
            "message": entry.message,
            "function": entry.function,
        }
        for entry in found
    ]
    return Output(json.dumps({"file": name, "diagnostics": entries}) + "\n")

"""`mir-ls check`"""

import argparse
import json

from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.snapshot import Document
from mir_ls.cli.inputs import for_each_file
from mir_ls.cli.messages import render


def run(options: argparse.Namespace) -> int:
    return for_each_file(options, _print_json if options.format == "json" else _print_text)


def _print_text(name: str, document: Document, found: list[Diagnostic]) -> None:
    for entry in found:
        print(render(name, document.lines, entry))


def _print_json(name: str, _: Document, found: list[Diagnostic]) -> None:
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
    print(json.dumps({"file": name, "diagnostics": entries}))

"""`mir-ls check`"""

import argparse
import json

from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.snapshot import Document
from mir_ls.cli.inputs import Output, for_each_file
from mir_ls.cli.messages import as_json, render


def run(options: argparse.Namespace) -> int:
    if options.llc or options.llc_path:
        from mir_ls.cli import check_llc

        return check_llc.run(options)
    return for_each_file(options, _report, summarize=True)


def _report(
    name: str, document: Document, found: list[Diagnostic], options: argparse.Namespace
) -> Output:
    if options.format == "json":
        report = {"file": name, "release": document.release.number, "diagnostics": as_json(found)}
        return Output(json.dumps(report) + "\n")
    return Output(render(name, document.lines, found, colour=options.colour_stdout))

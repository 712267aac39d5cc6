"""`mir-ls check --llc`"""

import argparse
import json
from dataclasses import replace

from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.snapshot import Document
from mir_ls.cli.inputs import FAILED, UNREADABLE, Output, for_each_file
from mir_ls.cli.llc_option import prepare_llc
from mir_ls.cli.messages import as_json, as_text, complaint, render
from mir_ls.llvm.agreement import merged
from mir_ls.llvm.llc import find_llc
from mir_ls.llvm.process import Failure
from mir_ls.llvm.verdict import verdict, verdict_calls


def run(options: argparse.Namespace) -> int:
    if not prepare_llc(options):
        return UNREADABLE
    return for_each_file(options, _report, summarize=True)


def _report(
    name: str, document: Document, ours: list[Diagnostic], options: argparse.Namespace
) -> Output:
    release = document.release
    llc, loads, failure = find_llc(options.llc_path, release), None, None
    theirs: list[Diagnostic] = []
    if calls := verdict_calls(document):
        try:
            runs = [llc.run(*call, seconds=options.time_limit) for call in calls]
            loads, theirs, overruled = verdict(llc, runs, document)
            ours = overruled.applied(document, ours)
        except Failure as error:
            failure = str(llc.explained(error, release))
    shown, only_theirs = merged(ours, theirs, str(llc))
    if options.format == "json":
        said = {"version": llc.version, "loads": loads, "failure": failure}
        report = {"file": name, "release": release.number, "diagnostics": as_json(ours)}
        text = json.dumps({**report, "llc": {**said, "diagnostics": as_json(theirs)}}) + "\n"
    else:
        labelled = [replace(entry, code=str(llc)) for entry in only_theirs]
        text = render(name, document.lines, shown + labelled, colour=options.colour_stdout)
        without = ", without its scheduling DAG" if document.dag_headings else ""
        text += as_text([f"{name}: {llc} loads it{without}"] if loads and not theirs else [])
    if failure:
        return Output(text, complaint(name, failure), (FAILED,))
    return Output(text, "", tuple(entry.severity for entry in only_theirs), shown)

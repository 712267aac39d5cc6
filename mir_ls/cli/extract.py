"""`mir-ls extract`"""

import argparse
import json
from pathlib import Path

from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.ide.extraction.extract import extract
from mir_analysis.snapshot import Document
from mir_analysis.text import Unreadable
from mir_analysis.unit import Unit
from mir_ls.cli.inputs import UNREADABLE, Output, for_each_file
from mir_ls.cli.messages import complain, complaint
from mir_ls.cli.rewriting import open_output

_MOST_NAMES = 10


def run(options: argparse.Namespace) -> int:
    if Path(options.files[0]).is_dir():
        complain(options.files[0], "extract takes a file, not a folder")
        return UNREADABLE
    options.shown = open_output()
    return for_each_file(options, _report, diagnose=False)


def _report(
    name: str, document: Document, _: list[Diagnostic], options: argparse.Namespace
) -> Output:
    text, notes = extract(document, _chosen(document, options.function), keep_ir=options.keep_ir)
    if options.format == "json":
        return Output(json.dumps({"file": name, "text": text, "notes": notes}) + "\n")
    return Output(options.shown(text), "".join(complaint(name, f"note: {note}") for note in notes))


def _chosen(document: Document, name: str | None) -> Unit:
    """Of a function that was dumped several times, the last dump."""
    units = {unit.name or "": unit for unit in document.units}
    if not any(unit.name or "body" in unit.section.rows for unit in document.units):
        raise Unreadable(
            "there is no machine function in it; `llc -stop-before=PASS` makes MIR from IR"
        )
    if name in units:
        return units[name]
    if name is None and len(units) == 1:
        return document.units[-1]
    names = ", ".join([*units][:_MOST_NAMES]) + (", ..." if len(units) > _MOST_NAMES else "")
    if name is None:
        raise Unreadable(f"choose a function with --function: {names}")
    raise Unreadable(f"there is no function {name}; the file has {names}")

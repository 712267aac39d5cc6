"""`mir-ls convert`"""

import argparse
import json

from mir_analysis.dump.outline import Dump
from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.ide.dumps.conversion import Converted, convert, why_no_dump
from mir_analysis.ide.dumps.repair import repair
from mir_analysis.snapshot import Document
from mir_analysis.text import Unreadable
from mir_analysis.unit import Unit
from mir_ls.cli.inputs import UNREADABLE, Output, for_each_file
from mir_ls.cli.messages import complain, complaint
from mir_ls.cli.rewriting import edited, open_output


def run(options: argparse.Namespace) -> int:
    if len(options.files) > 1 and options.format == "text":
        complain("convert takes one file, unless with --format json")
        return UNREADABLE
    options.shown = open_output()
    return for_each_file(options, _report, diagnose=False)


def _report(
    name: str, document: Document, _: list[Diagnostic], options: argparse.Namespace
) -> Output:
    if fix := repair(document):
        if options.function or options.after:
            raise Unreadable("--function and --after are for llc's dumps, and this is MIR")
        text, notes = Converted(edited(options.text, fix.edits), (fix.title,))
    else:
        text, notes = convert(document, _chosen(document, options))
    if options.format == "json":
        return Output(json.dumps({"file": name, "text": text, "notes": notes}) + "\n")
    return Output(options.shown(text), "".join(complaint(name, f"note: {note}") for note in notes))


def _chosen(document: Document, options: argparse.Namespace) -> list[Unit]:
    units = document.units if document.is_dump else []
    if not units:
        raise Unreadable(why_no_dump(document))
    if options.function:
        units = [unit for unit in units if unit.name == options.function]
    if options.after:
        units = [unit for unit in units if _is_after(unit, options.after)]
    if not units:
        function = f" of {options.function}" if options.function else ""
        after = f" after {options.after}" if options.after else ""
        raise Unreadable(f"there is no dump{function}{after}")
    return units


def _is_after(unit: Unit, name: str) -> bool:
    title = unit.section.title if isinstance(unit.section, Dump) else ""
    return title.startswith("After ") and f"({name})" in title

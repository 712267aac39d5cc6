"""`mir-ls report`"""

import argparse
import os
from pathlib import Path

from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.ide.pictures.picture import estimate_of, picture
from mir_analysis.snapshot import Document
from mir_analysis.unit import Unit
from mir_ls.cli.inputs import UNREADABLE, Output, for_each_file
from mir_ls.cli.messages import complain, complaint, obstacles
from mir_ls.cli.saving import would_overwrite, write_output
from mir_ls.report import page


def run(options: argparse.Namespace) -> int:
    [name] = options.files
    if name != "-" and os.path.isdir(name):  # noqa: PTH112
        fault = "this is a folder, and a report is of one file"
    elif would_overwrite(options.output, name):
        fault = "the report would overwrite it; give -o another file"
    else:
        return for_each_file(options, _report)
    complain(name, fault)
    return UNREADABLE


def _report(
    name: str, document: Document, found: list[Diagnostic], options: argparse.Namespace
) -> Output:
    stderr = obstacles(name, document, found, colour=options.colour_stderr)
    if not any(map(_has_machine_code, document.units)) and options.output.is_file():
        kept = f"there is no machine code to draw, so {options.output} is left as it was"
        return Output(stderr=stderr + complaint(name, kept))
    html = page(
        Path(name).name, [picture(document, unit, estimate_of(unit)) for unit in document.units]
    )
    write_output(options.output, html)
    return Output(stderr=stderr)


def _has_machine_code(unit: Unit) -> bool:
    """Any YAML with a `name:` reads as a function, but as one without a `bb.N:` label."""
    return unit.section.is_dump or any(block.label for block in unit.function.blocks)

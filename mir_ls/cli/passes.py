"""`mir-ls passes`"""

import argparse
import json
import sys
from collections.abc import Iterator
from typing import Any

from mir_analysis.ide.debugging.timeline.figures import figures
from mir_analysis.ide.debugging.timeline.steps import Timeline
from mir_analysis.text import Unreadable
from mir_ls.cli.inputs import DONE, HAS_ERRORS, UNREADABLE, document_options
from mir_ls.cli.messages import as_text, complaint
from mir_ls.cli.sources import source
from mir_ls.llvm.llc import release_of_named
from mir_ls.llvm.process import Failure
from mir_ls.llvm.program import read_program
from mir_ls.llvm.recording import timeline_of

_PassRow = dict[str, Any]


def run(options: argparse.Namespace) -> int:
    name = options.file
    try:
        options.llc_release = None if options.model else release_of_named(options.llc_path)
        program = read_program(
            name, source(name).read(), options.function, document_options(options)
        )
        llc = not options.model and (options.llc_path or True)
        timeline = timeline_of(program, llc, options.llc_arg, options.time_limit)
        rows = list(_rows(timeline, everything=options.all))
    except (Unreadable, Failure) as error:
        print(complaint(name, str(error).partition("\n")[0]), end="", file=sys.stderr)
        return UNREADABLE
    faults = [step.fault for step in timeline.steps if step.fault]
    if options.format == "json":
        about = {"function": timeline.function, "by": timeline.origin, "notes": timeline.notes}
        print(json.dumps({"file": name, **about, "passes": rows}))
    else:
        heading = [f"{timeline.function}, by {timeline.origin}", *timeline.notes, ""]
        print(as_text([*heading, *_table(rows)]), end="", flush=True)
        for fault in faults:
            print(as_text(f"mir-ls: {name}: {fault}".split("\n")), end="", file=sys.stderr)
    return HAS_ERRORS if faults else DONE


def _rows(timeline: Timeline, *, everything: bool) -> Iterator[_PassRow]:
    for index, step in enumerate(timeline.steps):
        if everything or timeline.is_stop(index):
            found = figures(step.state)
            yield {
                "pass": step.name,
                "label": timeline.heading(index),
                "changed": step.is_change,
                "instructions": found.instructions,
                "pressure": {file.lower(): count for file, count in found.pressure.items()},
                "spills": step.spills,
                "fault": step.fault,
            }


def _table(rows: list[_PassRow]) -> Iterator[str]:
    files = dict.fromkeys(file for row in rows for file in row["pressure"])
    cells = [["pass", "instructions", *files, "spills"]] + [
        [
            f"{row['label']} (failed)" if row["fault"] else row["label"],
            *map(str, [row["instructions"], *(row["pressure"].get(file, 0) for file in files)]),
            str(row["spills"]),
        ]
        for row in rows
    ]
    first, *widths = (max(map(len, column)) for column in zip(*cells))
    for label, *numbers in cells:
        yield "  ".join([label.ljust(first), *map(str.rjust, numbers, widths)])

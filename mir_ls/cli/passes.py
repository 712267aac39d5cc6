"""`mir-ls passes`"""

import argparse
import json
import os
import sys

from mir_analysis.text import Unreadable
from mir_ls.cli.inputs import DONE, HAS_ERRORS, UNREADABLE, document_options
from mir_ls.cli.messages import as_text, complain
from mir_ls.cli.pass_table import ending, table, timeline_json
from mir_ls.cli.sources import source
from mir_ls.launches import needing_numpy
from mir_ls.llvm.llc import release_of_named
from mir_ls.llvm.process import Failure
from mir_ls.llvm.recording import load_program, timeline_of


def run(options: argparse.Namespace) -> int:
    name = options.file
    if not options.values and (options.input or options.save):
        complain("--input and --save need --values")
        return UNREADABLE
    try:
        options.llc_release = None if options.model else release_of_named(options.llc_path)
        if options.values:
            return _check_values(options)
        llc = not options.model and (options.llc_path or True)
        text, settings = source(name).read(), document_options(options)
        program = load_program(name, text, options.function, settings, llc, options.time_limit)
        timeline = timeline_of(program, llc, options.llc_arg, options.time_limit)
        report = timeline_json(timeline, everything=options.all)
    except (Unreadable, Failure) as error:
        complain(name, str(error).partition("\n")[0])
        return UNREADABLE
    faults = [step.fault for step in timeline.steps if step.fault]
    if options.format == "json":
        print(json.dumps({"file": name, **report}))
    else:
        heading = [f"{timeline.function}, by {timeline.origin}", *timeline.notes, ""]
        end = ending(report["end"]) if report["end"] else ()
        print(as_text([*heading, *table(report["passes"]), *end]), end="", flush=True)
        for fault in faults:
            print(as_text(f"mir-ls: {name}: {fault}".split("\n")), end="", file=sys.stderr)
    return HAS_ERRORS if faults else DONE


def _check_values(options: argparse.Namespace) -> int:
    # A wave's arrays are too small for threads, and each core may have a worker already.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with needing_numpy():
        from mir_ls.cli import pass_values

    return pass_values.run(options)

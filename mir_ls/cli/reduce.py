"""`mir-ls reduce`"""

import argparse
import json
import os
import re
import signal
from pathlib import Path

from mir_analysis.faults import internal_error
from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.snapshot import Document
from mir_analysis.text import BOM, Unreadable, split_lines
from mir_analysis.words import counted
from mir_ls.cli.inputs import DONE, HAS_ERRORS, UNREADABLE, document_options, worker_count
from mir_ls.cli.messages import complain
from mir_ls.cli.rewriting import open_output
from mir_ls.cli.saving import Damaged, create_or_save, would_overwrite
from mir_ls.cli.sources import source
from mir_ls.cli.terminal import StatusLine
from mir_ls.llvm.llc import Llc, Missing, find_llc
from mir_ls.llvm.process import Failure
from mir_ls.reducing import conditions
from mir_ls.reducing.search import Reduction
from mir_ls.reducing.trials import trials

_INTERRUPTED = 130
_NEEDING_LLC = ("crash", "verifier", "differs")


def run(options: argparse.Namespace) -> int:
    name = options.file
    try:
        text = "\n".join(split_lines(source(name).read().removeprefix(BOM)))
        _check_output(name, options.output)
        condition = _condition(options, Document(text, document_options(options)))
    except (Unreadable, Failure) as why:
        complain(name, why)
        return UNREADABLE
    status_line, saved = StatusLine(), text

    def progress() -> None:
        nonlocal saved
        status_line.draw(_figures(reduction))
        if options.output and options.output.is_file() and reduction.best.text != saved:
            create_or_save(options.output, saved := reduction.best.text)

    try:
        reduction = Reduction(text, condition, progress)
    except Failure as why:
        complain(name, why)
        return HAS_ERRORS
    complain(name, f"reducing while {reduction.symptom.words}")
    status, jobs = DONE, worker_count(options.jobs)
    earlier_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if options.output and (options.output.is_file() or not options.output.exists()):
            create_or_save(options.output, text)
        with trials(condition, jobs) as trial:
            reduction.run(trial, jobs)
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except (Failure, Damaged) as why:
        status = UNREADABLE
        complain(name, why)
    except OSError:
        raise
    except Exception as error:
        status = UNREADABLE
        complain(name, internal_error(error))
    finally:
        signal.signal(signal.SIGTERM, earlier_handler)
        status_line.erase()
    _deliver(options, reduction, is_finished=status == DONE)
    return status


def _check_output(name: str, output: Path | None) -> None:
    if output and would_overwrite(output, name):
        raise Failure("the output would overwrite the input; name another file")
    if output and (output.is_dir() or not output.parent.is_dir()):
        raise Failure(f"{output} cannot be written: it is a folder, or in none")


def _condition(options: argparse.Namespace, document: Document) -> conditions.FailureCondition:
    names = [unit.name for unit in document.units]
    if document.is_dump:
        raise Failure("this is a dump; make MIR of it with `mir-ls convert` first")
    if not any(names):
        raise Failure("it has no machine function; `llc -stop-before=PASS` makes MIR from IR")
    if options.function not in (None, *names):
        raise Failure(f"it has no function {options.function!r}")
    line = options.line - 1 if options.line else None
    common = document.options, _llc(options, document), options.time_limit, options.function, line
    if not re.fullmatch(r"[\w-]+", options.condition):
        script = Path(options.condition)
        if not (script.is_file() and os.access(script, os.X_OK)):
            raise Failure(f"{options.condition} is no file that can be run")
        if options.output and would_overwrite(options.output, str(script)):
            raise Failure("the output would overwrite the script; name another file")
        return conditions.ScriptSucceeds(*common, script.absolute())
    if options.condition == "crash":
        return conditions.Crashes(*common)
    if options.condition == "verifier":
        return conditions.FailsVerifier(*common)
    if options.condition == "differs":
        from mir_ls.reducing.differs import ChangesValue

        return ChangesValue(*common)
    if Path(options.condition).is_file() and options.condition not in _codes(document):
        raise Failure(f"to run a script, give its path: --while ./{options.condition}")
    return conditions.HasDiagnostic(*common, options.condition)


def _codes(document: Document) -> set[str]:
    return {entry.code for entry in diagnostics(document)}


def _llc(options: argparse.Namespace, document: Document) -> Llc | None:
    try:
        return find_llc(options.llc_path, document.release)
    except Missing:
        if options.condition in _NEEDING_LLC:
            raise
        return None


def _figures(reduction: Reduction) -> str:
    was, now = reduction.original.size, reduction.best.size
    blocks, tries = counted(now.blocks, "block"), counted(reduction.tries, "test")
    return f"{now.instructions} of {was.instructions} instructions left, in {blocks}, after {tries}"


def _deliver(options: argparse.Namespace, reduction: Reduction, *, is_finished: bool) -> None:
    text = reduction.best.text
    if options.output:
        create_or_save(options.output, text)
    if options.format == "json":
        report = {
            "file": options.file,
            "text": text,
            "failure": reduction.symptom.words,
            "instructions_before": reduction.original.size.instructions,
            "instructions": reduction.best.size.instructions,
            "tests": reduction.tries,
            "finished": is_finished,
        }
        print(json.dumps(report))
    elif not options.output:
        print(open_output()(text), end="")
    ending = "" if is_finished else "stopped early: "
    complain(options.file, ending + _figures(reduction))

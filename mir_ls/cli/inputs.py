"""Runs a command on each of its files, on all cores if that pays, and gives the exit status.

A command supplies a `FileReporter`. Output is in the order of the input, and a file that cannot be
read or analysed does not keep the others from being reported.
"""

import argparse
import errno
import gc
import os
import sys
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mir_analysis.faults import internal_error, reported_to
from mir_analysis.ide.diagnostics import Diagnostic, diagnostics
from mir_analysis.problems import Severity
from mir_analysis.snapshot import Document, Options
from mir_analysis.target.choice import TargetOverride
from mir_analysis.text import BOM, Unreadable
from mir_ls.cli.messages import complaint
from mir_ls.cli.sources import Source, sources
from mir_ls.cli.terminal import Progress, is_terminal, summary, wants_colour
from mir_ls.reading import is_llvm_ir, reason

DONE, HAS_ERRORS, UNREADABLE = 0, 1, 2
#: Counts a file for which the command has no answer.
FAILED = "failed"

# In bytes of MIR: the work that repays starting a worker, and the overhead of each file.
_WORKER_BYTES = 100_000
_FILE_BYTES = 5_000
# ProcessPoolExecutor refuses more.
_MOST_WORKERS_ON_WINDOWS = 61
_SHORTAGES = (errno.ENOMEM, errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Output(NamedTuple):
    """What a command has to say about one file.

    `counts` decides the summary and the exit status. It has a severity for each diagnostic that
    the command adds, and `FAILED` if it has no answer. The diagnostics that the command was given
    are counted too, or else `revised` in their place.
    """

    stdout: str = ""
    stderr: str = ""
    counts: tuple[str, ...] = ()
    revised: list[Diagnostic] | None = None


#: From a file's name as it was spelt, its document, its diagnostics and the command's options to
#: the text to print. It may run in another process, so it is a module-level function.
FileReporter = Callable[[str, Document, list[Diagnostic], argparse.Namespace], Output]


def for_each_file(
    options: argparse.Namespace,
    report: FileReporter,
    *,
    summarize: bool = False,
    diagnose: bool = True,
) -> int:
    """Reports on each file, and gives the exit status."""
    counts = report_files(options, report, diagnose=diagnose)
    if summarize and is_terminal(sys.stderr):
        print(summary(counts), file=sys.stderr)
    return exit_status(counts)


def report_files(
    options: argparse.Namespace, report: FileReporter, *, diagnose: bool = True
) -> Counter[str]:
    """Gives the number of files, and the sum of their outputs' `counts`.

    `report` also finds `colour_stdout`, `colour_stderr` and the file's `text` in its options.
    """
    options.colour_stdout, options.colour_stderr = map(wants_colour, (sys.stdout, sys.stderr))
    options.diagnose = diagnose
    work = partial(_process, report, options, document_options(options))
    files = list(sources(options.files))
    worthwhile = sum(file.size + _FILE_BYTES for file in files) // _WORKER_BYTES
    workers = min(worker_count(options.jobs), len(files), worthwhile)
    if workers < 2:
        return print_outputs((work(file) for file in files), len(files))
    return print_outputs(outputs_of_workers(work, files, workers), len(files))


def exit_status(counts: Counter[str]) -> int:
    return UNREADABLE if counts[FAILED] else HAS_ERRORS if counts[Severity.ERROR] else DONE


def print_outputs(outputs: Generator[Output, None, None], files: int) -> Counter[str]:
    """Prints each file's output as it comes, and meanwhile shows the progress on a terminal."""
    counts = Counter(file=files)
    progress = Progress(files)
    try:
        with closing(outputs):
            progress.show(0)
            for done, output in enumerate(outputs, 1):
                if output.stdout or output.stderr:
                    progress.erase()
                    print(output.stderr, end="", file=sys.stderr, flush=True)
                    print(output.stdout, end="", flush=True)
                counts.update(output.counts)
                progress.show(done)
    finally:
        progress.erase()
    return counts


def document_options(options: argparse.Namespace) -> Options:
    target = TargetOverride(options.mtriple, options.mcpu, options.mattr)
    disabled = frozenset(options.disable)
    releases = options.llvm_release, options.llc_release
    return Options(target, options.run, options.tables, disabled, *releases)


def outputs_of_workers(
    work: Callable[[Source], Output], files: Sequence[Source], workers: int
) -> Generator[Output, None, None]:
    # Importing multiprocessing would slow down the check of a small file.
    from mir_ls.cli.workers import in_order

    return in_order(work, files, workers, partial(failed, why="killed; is memory short?"))


def worker_count(jobs: int | None) -> int:
    """How many processes may run at once. `jobs` is the value of `--jobs`."""
    if sys.platform == "linux":
        return jobs or len(os.sched_getaffinity(0))
    wanted = jobs or os.cpu_count() or 1
    return min(wanted, _MOST_WORKERS_ON_WINDOWS) if sys.platform == "win32" else wanted


def _process(
    report: FileReporter, options: argparse.Namespace, settings: Options, file: Source
) -> Output:
    try:
        return _analyse(report, options, settings, file)
    except MemoryError:
        # There is room for a message only once the exception has let go of the analysis.
        pass
    gc.collect()
    return failed(file, "out of memory")


def _analyse(
    report: FileReporter, options: argparse.Namespace, settings: Options, file: Source
) -> Output:
    faults: list[Exception] = []

    def note(fault: Exception) -> None:
        if isinstance(fault, MemoryError):
            raise fault
        faults.append(fault)

    try:
        options = argparse.Namespace(**vars(options), text=file.read())
        name, notice = file.name, ""
        if options.takes_ir and is_llvm_ir(name, options.text):
            from mir_ls.cli.compiling import compiled

            options.text, settings, origin = compiled(options.text, options, settings)
            notice = complaint(name, origin)
            if getattr(options, "format", None) != "json":
                # A place such as `k.ll:40` would send the reader to the wrong text.
                name += " (as MIR)"
        document = Document(options.text.removeprefix(BOM), settings)
        document.folder = Path(file.name).parent
        if not document.is_mir:
            why = "skipped: this is Rust's or the MIR JIT's format, not LLVM's"
            document, notice = Document(""), complaint(file.name, why)
        elif settings.run and settings.run > (calls := len(document.run_lines)):
            return failed(file, f"no llc RUN line {settings.run} for --run: the file has {calls}")
        with reported_to(note):
            found = diagnostics(document) if options.diagnose else []
            stdout, stderr, more, revised = report(name, document, found, options)
    except Unreadable as error:
        return failed(file, str(error))
    except MemoryError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _SHORTAGES:
            return failed(file, reason(error))
        return failed(file, internal_error(error))
    counts = (*more, *(entry.severity for entry in revised or found))
    if faults:
        stderr += complaint(file.name, internal_error(faults[0]))
        counts = (*(each for each in counts if each != FAILED), FAILED)
    return Output(stdout, notice + stderr, counts)


def failed(file: Source, why: str) -> Output:
    return Output(stderr=complaint(file.name, why), counts=(FAILED,))

"""Runs a saved test with the `llvm-lit` of the user's build.

lit gives the file's RUN lines to a shell, so this must only ever run when the user asks for it.

Guarded by tests/lsp/test_run_lens.py.
"""

import json
import re
from pathlib import Path
from typing import NamedTuple

from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.snapshot import Document
from mir_ls.llvm import process
from mir_ls.llvm.errors import on_line, quoted, unexpected
from mir_ls.llvm.executables import find_executable
from mir_ls.llvm.results import CODE, UNEXPECTED_PASS, Result, failure

NAME = "llvm-lit"

_RUN_LINE = re.compile(r"RUN: at line (\d{1,9})")
_SHOWN_LINES = 20


class LitReport(NamedTuple):
    """The result of running lit itself. `code` is lit's word for it, such as `XPASS`."""

    code: str
    output: str


def find_lit(llc_name: str | None) -> Path | None:
    """Finds the lit beside llc, which uses the tools of the same build. This runs nothing."""
    llc = find_executable(llc_name or "llc")
    folders = [llc.parent, llc.resolve().parent] if llc else []
    return next(filter(None, (find_executable(NAME, folder) for folder in folders)), None)


def run_lit(lit: Path, test: Path, seconds: float) -> LitReport:
    """Raises `Failure` if lit gives no result, as for a file that is in no test suite."""
    with process.scratch_folder() as folder:
        results = folder / "results.json"
        command = [str(lit), f"--output={results}", str(test.absolute())]
        ended = process.run(command, seconds=seconds)
        try:
            [result] = json.loads(results.read_bytes())["tests"]
            return LitReport(result["code"], result["output"])
        except (OSError, ValueError, KeyError):
            if ended.status and not ended.stopped and (said := ended.stderr.strip()):
                raise process.Failure(f"{NAME} ran no test: {quoted(said)}") from None
            raise unexpected(NAME, ended) from None


def result_of(report: LitReport, test: Path, document: Document) -> Result:
    match report.code:
        case "PASS" | "FLAKYPASS":
            return Result(f"passes with {NAME}", [], is_good=True)
        case "XFAIL":
            return Result(f"fails, as it is expected to, with {NAME}", [], is_good=True)
        case "XPASS":
            return failure(NAME, [on_line(document, 0, UNEXPECTED_PASS, CODE)])
        case "FAIL":
            return failure(NAME, _failures(report.output, test, document))
        case "UNSUPPORTED":
            return Result(f"was not run: {quoted(report.output)}", [], is_good=False)
    words = f"is {quoted(report.code)} with {NAME}: {quoted(report.output)}"
    return Result(words, [], is_good=False)


def _failures(output: str, test: Path, document: Document) -> list[Diagnostic]:
    """The errors that name a line of the test, or else the end of the output on its RUN line."""
    errors = re.findall(rf"[/\\]{re.escape(test.name)}:(\d{{1,9}}):\d+: error: (.*)", output)
    found = [(int(line), quoted(message)) for line, message in errors]
    if not found:
        last = [quoted(line) for line in output.splitlines() if line.strip("- ")][-_SHOWN_LINES:]
        line = int((_RUN_LINE.findall(output) or [1])[-1])
        found = [(line, "\n".join(["this RUN line fails", *last]))]
    return [
        on_line(document, min(max(line, 1), len(document.lines)) - 1, message, CODE)
        for line, message in found
    ]

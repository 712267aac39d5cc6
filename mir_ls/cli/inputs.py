"""Reads a command's files, and turns what became of them into the exit status."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from mir_analysis.ide.diagnostics import Diagnostic, diagnostics
from mir_analysis.problems import Severity
from mir_analysis.snapshot import Document, Options
from mir_analysis.target.choice import TargetOverride

DONE, HAS_ERRORS, UNREADABLE = 0, 1, 2

#: Given a file's name as it was spelt, its document and its diagnostics, prints the report.
Report = Callable[[str, Document, list[Diagnostic]], None]


def for_each_file(options: argparse.Namespace, report: Report) -> int:
    """One bad file does not keep the others from being reported."""
    target = TargetOverride(options.mtriple, options.mcpu, options.mattr)
    status = DONE
    for name in options.files:
        text = _read(name)
        if text is None:
            status = UNREADABLE
            continue
        document = Document(text, Options(target))
        if not document.is_mir:
            complain(name, "skipped: this is Rust's or the MIR JIT's format, not LLVM's")
            document = Document("")
        found = diagnostics(document)
        report(name, document, found)
        if any(entry.severity is Severity.ERROR for entry in found):
            status = max(status, HAS_ERRORS)
    return status


def complain(name: str, message: str) -> None:
    print(f"mir-ls: {name}: {message}", file=sys.stderr)


def _read(name: str) -> str | None:
    if name == "-" and sys.stdin is None:
        complain(name, "standard input is closed")
        return None
    try:
        data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
        return data.decode("utf-8-sig")
    except OSError as error:
        complain(name, error.strerror or str(error))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        complain(name, f"line {line} is not UTF-8; save the file as UTF-8")
    return None

"""Whether llc loads a file: it parses and verifies it, and runs no pass.

Nobody asks for this run, so the file gives it nothing but its target.

Guarded by tests/llvm/test_verdict.py.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mir_analysis.ide.diagnostics import Diagnostic, diagnostics
from mir_analysis.problems import Severity
from mir_analysis.snapshot import Document
from mir_ls.llvm.errors import CODE, complaints, printed_mir
from mir_ls.llvm.inputs import LlcCall, separate_files, whole_text
from mir_ls.llvm.llc import Llc, target_flags
from mir_ls.llvm.overruling import Overruling, overruling
from mir_ls.llvm.process import Finished


class LlcVerdict(NamedTuple):
    """What llc says of a file. `overruled` has those of our errors that llc has disproved."""

    loads: bool
    diagnostics: list[Diagnostic]
    overruled: Overruling


def verdict_calls(document: Document) -> list[LlcCall]:
    """A call of llc for each part of the text that is meant for llc."""
    if not document.is_mir or document.is_dump:
        return []
    return [
        LlcCall([*target_flags(file), "-x=mir", "-run-pass=none", "-o=-"], whole_text(file))
        for file in separate_files(document)
    ]


def verdict(
    llc: Llc, runs: Sequence[Finished], document: Document, earlier: Overruling | None = None
) -> LlcVerdict:
    """Reads the runs of `verdict_calls`. Raises `Failure` if one gave no verdict.

    `earlier` is what llc overruled in an earlier text. It still holds if llc stops at a new error
    on another line.
    """
    loaded: list[Diagnostic] = []
    refusals: list[Diagnostic] = []
    for finished, file in zip(runs, separate_files(document), strict=True):
        if finished.status or finished.stopped:
            refusals += (
                _with_release_noted(llc, file, entry) for entry in complaints(llc, finished, file)
            )
        else:
            printed_mir(llc, finished)
            loaded += diagnostics(file)
    overruled = overruling(llc, document, loaded if _may_overrule(llc, document) else [])
    remaining = [e for e in overruled.applied(document, loaded) if e.severity is Severity.ERROR]
    if refusals and earlier:
        overruled |= earlier.without_lines(document, {e.range.start.line for e in refusals})
    found = [] if CODE in document.options.disabled else refusals + _disagreement(remaining)
    return LlcVerdict(not refusals, found, overruled)


def _may_overrule(llc: Llc, document: Document) -> bool:
    """Whether this llc can disprove our errors.

    A release that the user has named counts for more than an llc that is merely on the PATH.
    """
    options = document.options
    is_release_given = options.release is not None or options.tables is not None
    return llc.is_named or not is_release_given or llc.is_of(document.release.number)


def _with_release_noted(llc: Llc, document: Document, refusal: Diagnostic) -> Diagnostic:
    """An llc of another release refuses good files. That is an error only if the user chose it."""
    mismatch = llc.mismatch(document.release)
    if mismatch is None:
        return refusal
    if llc.is_named:
        return replace(refusal, message=f"{refusal.message} ({mismatch})")
    message = (
        f"the llc on the PATH refuses the file, which need not be the file's fault: {mismatch}. "
        f"Name the right llc with llc.path or --llc-path. This one says: {refusal.message}"
    )
    return replace(refusal, severity=Severity.INFORMATION, message=message)


def _disagreement(ours: Sequence[Diagnostic]) -> list[Diagnostic]:
    if not ours:
        return []
    errors = "this error" if len(ours) == 1 else f"this error and {len(ours) - 1} more"
    message = f"llc loads the file, although mir-ls reports {errors}"
    return [Diagnostic(ours[0].range, Severity.INFORMATION, CODE, message, ours[0].function)]

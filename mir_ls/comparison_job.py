"""Compares a text with its saved or committed version. This runs in the worker process.

Guarded by tests/lsp/test_comparing.py.
"""

import json
from dataclasses import dataclass
from enum import StrEnum, auto
from importlib import invalidate_caches
from pathlib import Path

from mir_analysis.comparison.verdicts import Verdict
from mir_analysis.ide.comparing import editor_view
from mir_analysis.ide.comparing.results import ComparedFunction
from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.snapshot import Document
from mir_analysis.text import BOM, Unreadable, split_lines
from mir_ls.launches import launch_beside, needing_numpy
from mir_ls.reading import read_file
from mir_ls.versions import committed_text


class EarlierVersion(StrEnum):
    SAVED = auto()
    GIT = auto()


_TITLES = {EarlierVersion.SAVED: "the saved file", EarlierVersion.GIT: "git's HEAD"}


@dataclass(frozen=True)
class EditDifference:
    """`launch` is the text of a launch file with the input that shows it."""

    diagnostic: Diagnostic
    launch: str


@dataclass(frozen=True)
class ComparedEdit:
    message: str
    is_same: bool
    differences: tuple[EditDifference, ...] = ()


def compare_edit(
    path: Path, version: EarlierVersion | None, function: str | None, document: Document
) -> ComparedEdit | Unreadable:
    """With no `version`, it is the saved file if the text differs from that, and else git's."""
    # NumPy may have been installed since the last try.
    invalidate_caches()
    try:
        text, title = _earlier(path, version, document)
        if has_text(document, text):
            return ComparedEdit(f"The text is the same as in {title}.", is_same=True)
        with needing_numpy():
            before = Document(text.removeprefix(BOM), document.options)
            return _report(_compared(before, document, function, path), document, title)
    except Unreadable as error:
        return error


def has_text(document: Document, text: str) -> bool:
    """Editors differ in whether they pass on a BOM and the last line break."""
    ours, theirs = (
        "\n".join(lines).removeprefix(BOM).rstrip() for lines in (document.lines, split_lines(text))
    )
    return ours == theirs


def _earlier(path: Path, version: EarlierVersion | None, document: Document) -> tuple[str, str]:
    """The earlier version's text, and what messages call that version."""
    try:
        if version is not EarlierVersion.GIT:
            saved = read_file(path)
            if version or not has_text(document, saved):
                return saved, _TITLES[EarlierVersion.SAVED]
    except Unreadable as why:
        raise Unreadable(f"cannot read the saved {path.name}: {why}") from None
    try:
        return committed_text(path), _TITLES[EarlierVersion.GIT]
    except Unreadable as why:
        unchanged = "" if version else "the text is as it was saved, and "
        raise Unreadable(f"{unchanged}there is no committed version to compare: {why}") from None


def _compared(
    before: Document, after: Document, function: str | None, path: Path
) -> list[ComparedFunction]:
    """A launch file beside the text adds its input to those that the search finds."""
    from mir_analysis.ide.comparing.report import compare_documents, with_launch
    from mir_analysis.ide.running.run import MADE_UP_LAUNCH

    launch, results = launch_beside(path), compare_documents(before, after, function)
    if launch is MADE_UP_LAUNCH:
        return results
    return [with_launch(before, after, found, launch) for found in results]


def _report(functions: list[ComparedFunction], document: Document, title: str) -> ComparedEdit:
    from mir_analysis.ide.running.launch_file import launch_json

    differences = tuple(
        EditDifference(
            editor_view.difference_at(document, function.line, function, title),
            json.dumps(launch_json(function.input), indent=2) + "\n",
        )
        for function in functions
        if function.line is not None and function.input
    )
    is_same = all(function.verdict is Verdict.SAME for function in functions)
    return ComparedEdit(editor_view.summary(functions, title), is_same, differences)

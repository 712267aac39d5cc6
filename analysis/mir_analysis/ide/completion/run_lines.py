"""Completion of llc's triples, CPUs, features and passes on a RUN line.

Guarded by tests/ide/test_starting.py.
"""

import re
from collections.abc import Iterable

from mir_analysis.ide.completion.items import Item, ItemKind, words
from mir_analysis.ide.skeletons import pass_names, skeleton_targets
from mir_analysis.snapshot import Document
from mir_analysis.syntax.run_lines import RunLine
from mir_analysis.target.backend import backend_of
from mir_analysis.target.folders import find_target, table_paths
from mir_analysis.target.records import TargetSpec
from mir_analysis.target.tables import Target, UnknownTarget, open_table
from mir_analysis.text import Position

_PASS_OPTIONS = ("run-pass", "start-before", "start-after", "stop-before", "stop-after")
_OPTIONS = ("mtriple", "mcpu", "mattr", *_PASS_OPTIONS)
_ARGUMENT = re.compile(rf"""\s--?({"|".join(_OPTIONS)})(?:=|\s+(?!-))['"]?([\w.,+-]*)$""")
_OPTION = re.compile(r"\s(-[\w-]*)$")
_LONGEST_ARGUMENT = 500


def in_run_line(document: Document, position: Position) -> tuple[str, Iterable[Item]] | None:
    """The text that an item replaces and the items, or None outside a call of llc."""
    call = _call_at(document, position)
    if call is None:
        return None
    before = document.lines[position.line][: position.column][-_LONGEST_ARGUMENT:]
    if argument := _ARGUMENT.search(before):
        typed = argument[2].rpartition(",")[2]
        return typed, words(_values(document, call, argument[1], typed), typed, ItemKind.VALUE)
    # A lone `-` is the usual value of `-o`.
    if (option := _OPTION.search(before)) and option[1] != "-":
        names = [f"-{name}" for name in (*_OPTIONS, "verify-machineinstrs")]
        return option[1], words((name for name in names if name.startswith(option[1])), option[1])
    return "", ()


def _call_at(document: Document, position: Position) -> RunLine | None:
    line, column = position
    text = document.lines[line]
    if "RUN:" not in text:
        return None
    for call in reversed(document.run_lines):
        spans = [call.span, *(argument.span for argument in call.arguments)]
        ends = [span.end for span in spans if span.row == line and span.start < column]
        if ends and not text[ends[-1] : column].strip():
            return call
    return None


def _values(document: Document, call: RunLine, option: str, typed: str) -> Iterable[str]:
    if option == "mtriple":
        return _triples(document)
    target = _target(document, call)
    if option in _PASS_OPTIONS:
        names = pass_names(backend_of(target), document.release.number)
        return names if option == "run-pass" else [name for name in names if name != "none"]
    if target is None:
        return ()
    if option == "mcpu":
        return target.names("cpu")
    sign = "-" if typed.startswith("-") else "+"
    return (sign + name for name in target.names("feature"))


def _triples(document: Document) -> Iterable[str]:
    """The usual triples, then every architecture that has tables, shortest spellings first."""
    tables = map(open_table, table_paths(document.options.tables).values())
    spellings = [name for table in tables for (name,) in table.query("SELECT name FROM spelling")]
    # x86-64 is a name for -march only.
    architectures = sorted((name for name in spellings if "-" not in name), key=len)
    return dict.fromkeys([*(target.triple for target in skeleton_targets()), *architectures])


def _target(document: Document, call: RunLine) -> Target | None:
    """That of this call, which need not be the one under which the file is viewed."""
    triple = call.triple or call.arch
    if not triple:
        return next((unit.context.target for unit in document.units), None)
    try:
        return find_target(TargetSpec(triple), document.options.tables, document.release.number)
    except UnknownTarget:
        return None

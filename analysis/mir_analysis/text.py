"""Places in a text. Lines and columns start at 0, and a column counts code points."""

import re
from collections.abc import Hashable
from typing import NamedTuple


class Unreadable(Exception):
    """An input cannot be read, or lacks what was asked for. The message tells the user why."""


class Position(NamedTuple):
    line: int
    column: int


class Range(NamedTuple):
    start: Position
    end: Position


class Span(NamedTuple):
    """Columns of one line, placed so that typing above it leaves it valid.

    `row` counts from the first line of `anchor`: a chunk of a body, the key of one of the
    function's YAML fields, a definition in the embedded IR, or None for the file.
    """

    anchor: Hashable
    row: int
    start: int
    end: int


IR = "--- |"
BOM = "\ufeff"
DOCUMENT_MARKER = re.compile(r"(?:---|\.\.\.)(?:[ \t]|$)")
LINE_END = re.compile(r"\r\n?|\n")


def split_lines(text: str) -> list[str]:
    """Break at LF, CRLF and CR only, as editors do; `str.splitlines` knows five more."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n")


def has_content(line: str, comment_marks: str = "#;") -> bool:
    """Whether a line is neither blank nor a comment. YAML's mark is `#`, and a body's `;`."""
    code = line.lstrip()
    return bool(code) and code[0] not in comment_marks

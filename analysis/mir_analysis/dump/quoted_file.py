"""A whole `.mir` file with a prefix on each line, as a mail or lit's output has it.

Guarded by tests/dump/test_pasted.py.
"""

import re
from typing import NamedTuple

from mir_analysis.dump.prefixes import is_prefix, pattern_of
from mir_analysis.text import BOM, Span

_BODY = re.compile(r"(.{1,200}?)body: *+\|[-+0-9]*+\s*+")
_FIRST_LINES = ("#", "---", "name:")


class QuotedFile(NamedTuple):
    """`prefix` is where the file's first line has it."""

    text: str
    prefix: Span


def quoted_file(lines: list[str]) -> QuotedFile | None:
    """What others wrote above and below the file is left out."""
    lines = [lines[0].replace(BOM, " "), *lines[1:]]
    bodies = (found for text in lines if "body:" in text and (found := _BODY.fullmatch(text)))
    prefix = next((found[1] for found in bodies if is_prefix(found[1])), None)
    if prefix is None:
        return None
    # `body:` starts its line, so the spaces before it are the prefix's. Any more are indentation.
    spaces = len(prefix) - len(prefix.rstrip())
    pattern = re.compile(rf"{pattern_of(prefix)}\s{{0,{spaces}}}")
    ends = {row: found.end() for row, text in enumerate(lines) if (found := pattern.match(text))}
    inside = {row: lines[row][end:] for row, end in ends.items()}
    if not any(text.startswith("name:") for text in inside.values()):
        return None
    first = next(row for row, text in inside.items() if text.startswith(_FIRST_LINES))
    texts = [inside.get(row, lines[row]) for row in range(first, max(inside) + 1)]
    if not any(text.startswith("body:") for text in texts):
        return None
    start = len(lines[first]) - len(lines[first].lstrip())
    span = Span(None, first, start, len(lines[first][: ends[first]].rstrip()))
    return QuotedFile("".join(f"{text}\n" for text in texts[: _end_of_file(texts)]), span)


def _end_of_file(texts: list[str]) -> int:
    """After the last body, only a marker and comments belong to the file."""
    last_body = max(row for row, text in enumerate(texts) if text.startswith("body:"))
    is_closed = False
    for row in range(last_body + 1, len(texts)):
        text = texts[row]
        if is_closed and text.strip() and not text.startswith(_FIRST_LINES):
            return row
        if text.startswith(("...", "---")):
            is_closed = text.startswith("...")
    return len(texts)

"""What text brings along from a terminal."""

import re

from mir_analysis.problems import Edit, Fix, Problem
from mir_analysis.syntax.outline import BAD_DOCUMENT
from mir_analysis.text import Span, has_content

ESCAPE = "\x1b["
_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]?")


def colour_codes(lines: list[str], rows: list[int]) -> Problem | None:
    """Reports the first terminal colour code outside a comment, since it garbles its line.

    `rows` are those that have an `ESCAPE`.
    """
    for row in rows:
        if has_content(lines[row]):
            start = lines[row].index(ESCAPE)
            message = "the text has a terminal's colour codes (ESC [); remove them"
            return BAD_DOCUMENT.at(
                Span(None, row, start, start + 2), message, fixes=[_removing(lines, rows)]
            )
    return None


def _removing(lines: list[str], rows: list[int]) -> Fix:
    edits = (
        Edit(Span(None, row, *code.span()), "")
        for row in rows
        for code in _CODE.finditer(lines[row])
    )
    return Fix("Remove the colour codes", tuple(edits))

"""What text brings along from a terminal."""

import re
from collections.abc import Iterable

from mir_analysis.problems import Edit, Fix, Problem
from mir_analysis.syntax.outline import BAD_DOCUMENT
from mir_analysis.text import Span, has_content

ESCAPE = "\x1b["
_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]?")


def colour_codes(lines: Iterable[str]) -> Problem | None:
    """Reports the first terminal colour code outside a comment, since it garbles its line."""
    texts = list(lines)
    for row, text in enumerate(texts):
        if ESCAPE in text and has_content(text):
            start = text.index(ESCAPE)
            message = "the text has a terminal's colour codes (ESC [); remove them"
            return BAD_DOCUMENT.at(
                Span(None, row, start, start + 2), message, fixes=[_removing(texts)]
            )
    return None


def _removing(lines: list[str]) -> Fix:
    edits = (
        Edit(Span(None, row, *code.span()), "")
        for row, text in enumerate(lines)
        for code in _CODE.finditer(text)
    )
    return Fix("Remove the colour codes", tuple(edits))

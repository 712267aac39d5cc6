"""What text brings along from a terminal."""

from collections.abc import Iterable

from mir_analysis.problems import Problem
from mir_analysis.syntax.outline import BAD_DOCUMENT
from mir_analysis.text import Span, has_content

ESCAPE = "\x1b["


def colour_codes(lines: Iterable[str]) -> Problem | None:
    """Reports the first terminal colour code outside a comment, since it garbles its line."""
    for row, text in enumerate(lines):
        if ESCAPE in text and has_content(text):
            start = text.index(ESCAPE)
            message = "the text has a terminal's colour codes (ESC [); remove them"
            return BAD_DOCUMENT.at(Span(None, row, start, start + 2), message)
    return None

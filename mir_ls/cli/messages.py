"""Diagnostics as a compiler prints them: place, message, source line and caret."""

from collections.abc import Iterator, Sequence

from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.text import Range

_WIDTH = 160
# A file must not be able to steer the terminal.
_CONTROLS = dict.fromkeys(
    [*range(9), *range(10, 32), *range(127, 160)], "\N{REPLACEMENT CHARACTER}"
)


def printable(text: str) -> str:
    return text.translate(_CONTROLS)


def render(name: str, lines: Sequence[str], entry: Diagnostic) -> str:
    shown = [
        *_excerpt(name, lines, entry.range, f"{entry.severity}: {entry.message} [{entry.code}]")
    ]
    for place, message in entry.related:
        shown += _excerpt(name, lines, place, f"note: {message}")
    return "\n".join(map(printable, shown))


def _excerpt(name: str, lines: Sequence[str], place: Range, message: str) -> Iterator[str]:
    (line, start), (end_line, end) = place
    yield f"{name}:{line + 1}:{start + 1}: {message}"
    text = lines[line].rstrip().replace("\t", " ")
    end = end if end_line == line else len(text)
    left = 0 if end <= _WIDTH else max(0, start - _WIDTH // 2)
    yield f"{line + 1:>5} | {text[left : left + _WIDTH]}"
    yield f"{'':>5} | {'':{start - left}}^{'~' * (min(end, left + _WIDTH) - start - 1)}"

"""Diagnostics as a compiler prints them: place, message, source line and caret."""

import sys
from collections.abc import Iterable, Iterator, Sequence

from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.problems import Severity
from mir_analysis.snapshot import Document
from mir_analysis.text import Range

_WIDTH = 160
_BOLD, _GREEN, _CYAN = "1", "1;32", "1;36"
_STYLES = {"error": "1;31", "warning": "1;35"}
# A file must not be able to steer the terminal.
_CONTROLS = dict.fromkeys(
    [*range(9), *range(10, 32), *range(127, 160)], "\N{REPLACEMENT CHARACTER}"
)


def printable(text: str) -> str:
    return text.translate(_CONTROLS)


def as_text(lines: Iterable[str]) -> str:
    return "".join(f"{printable(line)}\n" for line in lines)


def complaint(*parts: object) -> str:
    """A line for standard error, such as `mir-ls: FILE: MESSAGE`."""
    return as_text([": ".join(map(str, ["mir-ls", *parts]))])


def complain(*parts: object) -> None:
    print(complaint(*parts), end="", file=sys.stderr)


def as_json(found: Iterable[Diagnostic]) -> list[dict[str, object]]:
    return [
        {
            "line": entry.range.start.line + 1,
            "column": entry.range.start.column + 1,
            "severity": entry.severity,
            "code": entry.code,
            "message": entry.message,
            "function": entry.function,
        }
        for entry in found
    ]


def obstacles(name: str, document: Document, found: Iterable[Diagnostic], *, colour: bool) -> str:
    """What a command other than `check` says on standard error about its input."""
    blocking = (
        entry for entry in found if entry.severity is Severity.ERROR or entry.function is None
    )
    empty = "" if document.units else complaint(name, "no machine function to report on")
    return render(name, document.lines, blocking, colour=colour) + empty


def render(name: str, lines: Sequence[str], found: Iterable[Diagnostic], *, colour: bool) -> str:
    def paint(style: str, text: str) -> str:
        return f"\x1b[{style}m{printable(text)}\x1b[0m" if colour else printable(text)

    def excerpt(place: Range, kind: str, message: str) -> Iterator[str]:
        line, column = place.start
        where = paint(_BOLD, f"{name}:{line + 1}:{column + 1}:")
        yield f"{where} {paint(_STYLES.get(kind, _CYAN), f'{kind}:')} {printable(message)}"
        text, carets = _underlined(lines[line], place)
        yield f"{line + 1:>5} | {printable(text)}"
        yield f"{'':>5} | {paint(_GREEN, carets)}"

    shown: list[str] = []
    for entry in found:
        shown += excerpt(entry.range, entry.severity, f"{entry.message} [{entry.code}]")
        shown += (f"{'':>5} = {paint(_GREEN, 'fix:')} {printable(f.title)}" for f in entry.fixes)
        for place, message in entry.related:
            shown += excerpt(place, "note", message)
    return "".join(f"{line}\n" for line in shown)


def _underlined(line: str, place: Range) -> tuple[str, str]:
    """The part of a line around a place, and the carets to go under it."""
    (first, start), (last, end) = place
    text = line.rstrip().replace("\t", " ")
    end = end if last == first else len(text)
    left = 0 if end <= _WIDTH else max(0, start - _WIDTH // 2)
    carets = f"{'':{start - left}}^{'~' * (min(end, left + _WIDTH) - start - 1)}"
    return text[left : left + _WIDTH], carets

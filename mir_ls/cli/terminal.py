"""What only a person at a terminal sees: colour, progress and a summary."""

import os
import sys
import time
from collections import Counter
from typing import TextIO

_ERASE_LINE = "\r\x1b[K"
_REDRAW_SECONDS = 0.1
_TERMINAL_VARIABLES = ("WT_SESSION", "TERM_PROGRAM", "TERM")


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def wants_colour(stream: TextIO | None) -> bool:
    return _takes_escapes(stream) and not os.environ.get("NO_COLOR")


def _takes_escapes(stream: TextIO | None) -> bool:
    # Windows's old console would print the escapes as text. The newer terminals name themselves.
    is_old_console = sys.platform == "win32" and os.environ.keys().isdisjoint(_TERMINAL_VARIABLES)
    return is_terminal(stream) and os.environ.get("TERM") != "dumb" and not is_old_console


class StatusLine:
    """One line on standard error, which must be erased before anything else is printed."""

    def __init__(self) -> None:
        self._drawn_at: float | None = None

    def draw(self, text: str) -> None:
        now = time.monotonic()
        is_due = self._drawn_at is None or now - self._drawn_at > _REDRAW_SECONDS
        if is_due and _takes_escapes(sys.stderr):
            print(f"{_ERASE_LINE}{text}", end="", file=sys.stderr, flush=True)
            self._drawn_at = now

    def erase(self) -> None:
        if self._drawn_at is not None:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
            self._drawn_at = None


class Progress(StatusLine):
    def __init__(self, total: int, things: str = "files") -> None:
        super().__init__()
        self._total = total
        self._things = things

    def show(self, done: int) -> None:
        if self._total > 1:
            self.draw(f"{done}/{self._total} {self._things}")


def summary(counts: Counter[str]) -> str:
    """`counts` has how many there were of `file`, `failed` and each severity."""

    def some(noun: str) -> str:
        return f"{counts[noun] or 'no'} {noun}{'' if counts[noun] == 1 else 's'}"

    failed = f"; {counts['failed']} could not be checked" if counts["failed"] else ""
    return f"{some('file')}: {some('error')}, {some('warning')}{failed}"

"""What only a person at a terminal sees: colour, progress and a summary."""

import os
import sys
import time
from collections import Counter
from typing import TextIO

_ERASE_LINE = "\r\x1b[K"
_REDRAW_SECONDS = 0.1


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def wants_colour(stream: TextIO | None) -> bool:
    return _takes_escapes(stream) and not os.environ.get("NO_COLOR")


def _takes_escapes(stream: TextIO | None) -> bool:
    return is_terminal(stream) and os.environ.get("TERM") != "dumb"


class Progress:
    """One line on standard error, which must be erased before anything else is printed."""

    def __init__(self, total: int, things: str = "files") -> None:
        self._total = total
        self._things = things
        self._is_wanted = total > 1 and _takes_escapes(sys.stderr)
        self._drawn_at: float | None = None

    def show(self, done: int) -> None:
        now = time.monotonic()
        if self._is_wanted and (self._drawn_at is None or now - self._drawn_at > _REDRAW_SECONDS):
            count = f"{done}/{self._total} {self._things}"
            print(f"{_ERASE_LINE}{count}", end="", file=sys.stderr, flush=True)
            self._drawn_at = now

    def erase(self) -> None:
        if self._drawn_at is not None:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
            self._drawn_at = None


def summary(counts: Counter[str]) -> str:
    """`counts` has how many there were of `file`, `failed` and each severity."""

    def some(noun: str) -> str:
        return f"{counts[noun] or 'no'} {noun}{'' if counts[noun] == 1 else 's'}"

    failed = f"; {counts['failed']} could not be checked" if counts["failed"] else ""
    return f"{some('file')}: {some('error')}, {some('warning')}{failed}"

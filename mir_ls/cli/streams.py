"""Standard output and error, set up so that no failure to write them passes in silence."""

import io
import os
import sys
from typing import TextIO


def prepare_output() -> None:
    if sys.stdout is None:
        # `print` silently drops text for a closed stream. This stand-in fails instead.
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if isinstance(sys.stdout, io.TextIOWrapper):
        if isinstance(sys.stdout.buffer, io.RawIOBase):
            # With PYTHONUNBUFFERED, Python does not notice a write that a full disk cuts short.
            sys.stdout = os.fdopen(
                sys.stdout.fileno(), "w", encoding=sys.stdout.encoding, closefd=False
            )
        sys.stdout.reconfigure(errors="backslashreplace")


def finish(stream: TextIO, text: str = "") -> None:
    """Writes what it can, and drops the rest, which Python would try again at exit."""
    try:
        stream.write(text)
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())

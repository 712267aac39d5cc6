"""Standard output and error, set up so that no failure to write them passes in silence."""

import errno
import io
import os
import stat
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


def is_closed_pipe(error: OSError) -> bool:
    # Windows reports a write to a pipe with no reader as an invalid argument.
    if sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None:
        return stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return isinstance(error, BrokenPipeError)


def finish(stream: TextIO, text: str = "") -> None:
    """Writes what it can, and drops the rest, which Python would try again at exit."""
    try:
        stream.write(text)
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())

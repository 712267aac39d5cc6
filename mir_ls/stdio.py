"""What the server and the debug adapter both need of their process."""

import os
import signal
import sys
from typing import BinaryIO


def editor_streams() -> tuple[BinaryIO, BinaryIO]:
    """The streams from and to the editor, which nothing else may then read.

    It also makes a signal to end raise `KeyboardInterrupt`, so that files are still removed.
    """
    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        signal.signal(ending, signal.default_int_handler)
    # A thread is always blocked on the editor's pipe, so that must not be standard input. Python
    # would abort at exit. On Windows, a child process or a library that so much as looks at its
    # standard input would wait for the editor's next message.
    from_editor = os.dup(sys.stdin.fileno())
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), sys.stdin.fileno())
    return open(from_editor, "rb", closefd=False), sys.stdout.buffer

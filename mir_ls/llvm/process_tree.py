"""Starts a program so that neither it nor any process that it starts outlives its use, or mir-ls.

On POSIX the program joins the process group of a small shell, which kills the group when mir-ls
dies. On Windows it joins a job object, which the system ends when mir-ls dies.

Guarded by tests/llvm/test_process.py.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

#: Waits until its input closes, and then kills its group. This takes 1 ms of CPU time for each
#: run, where the same in Python took 13 ms, a third as long as llc on a small file.
_WATCHDOG = ("/bin/sh", "-c", "read -r line; kill -s KILL 0")


@contextmanager
def started(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Like `Popen`, but leaving the block kills the program. Ctrl-C does not reach the program."""
    if sys.platform == "win32":
        from mir_ls.llvm.windows_job import job_object

        flags = subprocess.CREATE_NEW_PROCESS_GROUP
        with job_object() as add, _killed_at_end(command, creationflags=flags, **options) as child:
            add(child.pid)
            yield child
    else:
        with subprocess.Popen(
            _WATCHDOG, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0
        ) as watchdog:
            try:
                with _killed_at_end(command, process_group=watchdog.pid, **options) as child:
                    yield child
            finally:
                with suppress(OSError):
                    os.killpg(watchdog.pid, signal.SIGKILL)


@contextmanager
def _killed_at_end(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, **options) as child:
        try:
            yield child
        finally:
            child.kill()

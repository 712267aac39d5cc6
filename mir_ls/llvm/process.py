"""Runs one of LLVM's programs: with no shell, within limits, and leaving no process behind.

Guarded by tests/llvm/test_process.py.
"""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp
from typing import IO

from mir_analysis.cancel import checkpoint
from mir_analysis.limits import LLC_SECONDS
from mir_ls.llvm.process_tree import started
from mir_ls.reading import reason

OUTPUT_BYTES = 512 * 1024**2

_POLL_SECONDS = 0.005


class Failure(Exception):
    """A program gave no answer. The text is one sentence for the user, with no full stop."""


@dataclass(frozen=True, slots=True)
class Finished:
    """A run that has ended, with its output so far. `stopped` says why, if mir-ls ended it."""

    status: int
    stdout: str
    stderr: str
    stopped: str | None = None

    @property
    def crash(self) -> str | None:
        """How the program died, unless it exited or mir-ls ended it."""
        if self.stopped or 0 <= self.status < 256:
            return None
        if self.status > 0:
            # Windows has no signals. It gives the code of the exception as the status.
            return f"exception {self.status:#x}"
        return signal.strsignal(-self.status) or f"signal {-self.status}"


def ignore_progress(_: int) -> None:
    """For a caller that shows no progress."""


def run(
    command: Sequence[str],
    text: str = "",
    *,
    seconds: float = LLC_SECONDS,
    progress: Callable[[int], object] = ignore_progress,
    merged: bool = False,
    variables: Mapping[str, str] | None = None,
) -> Finished:
    """Gives the program `text` as its input, and an empty working folder that is then deleted.

    `progress` is called often, with the bytes printed so far. `cancel.interruptible` ends the run.
    With `merged`, all that it prints goes to `stderr`, in order. `variables` are added to its
    environment.
    """
    name = Path(command[0]).name
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(scratch_folder())
            # Files, not pipes: llc writes its dumps a few bytes at a time.
            stdin, stdout, stderr = (stack.enter_context(TemporaryFile()) for _ in range(3))
            stdin.write(text.encode(errors="replace"))
            stdin.seek(0)
            with started(
                command,
                env={**os.environ, **(variables or {})},
                cwd=folder,
                stdin=stdin,
                stdout=stderr if merged else stdout,
                stderr=stderr,
            ) as child:
                limit = _wait(child, (stdout, stderr), seconds, progress)
        except (OSError, ValueError) as error:
            raise Failure(f"{name} cannot be run: {reason(error)}") from None
        stopped = f"{name} was stopped {limit}" if limit else None
        return Finished(child.returncode, _contents(stdout), _contents(stderr), stopped)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A new folder for a program's files. It is deleted afterwards, as far as it can be."""
    # Windows deletes nothing that a dying process still has open.
    folder = mkdtemp(prefix="mir-ls-")
    try:
        yield Path(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _wait(
    child: subprocess.Popen[bytes],
    outputs: Sequence[IO[bytes]],
    seconds: float,
    progress: Callable[[int], object],
) -> str | None:
    """Waits for the program. If it passes a limit first, says which."""
    deadline = time.monotonic() + seconds
    while child.poll() is None:
        checkpoint()
        printed = sum(os.fstat(output.fileno()).st_size for output in outputs)
        if printed > OUTPUT_BYTES:
            return f"after printing more than {OUTPUT_BYTES // 1024**2:,} MB"
        if time.monotonic() > deadline:
            return f"after {seconds:g} s, its time limit"
        progress(printed)
        time.sleep(_POLL_SECONDS)
    return None


def _contents(output: IO[bytes]) -> str:
    output.seek(0)
    # On Windows, LLVM's programs end their lines with CRLF.
    return output.read(OUTPUT_BYTES).decode(errors="replace").replace("\r\n", "\n")

"""Runs one of LLVM's programs: with no shell, within limits, and leaving no process behind.

The program runs in a process group of its own, which is killed however the run ends. A keeper in
that group kills it if mir-ls itself dies.

Guarded by tests/llvm/test_process.py.
"""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from mir_analysis.cancel import checkpoint
from mir_analysis.limits import LLC_SECONDS
from mir_ls.reading import reason

OUTPUT_BYTES = 512 * 1024**2

_POLL_SECONDS = 0.005
#: It waits until its input closes, and then kills its group. This takes 1 ms of CPU time for each
#: run, where a keeper in Python took 13 ms, a third as long as llc on a small file.
_KEEPER = ("/bin/sh", "-c", "read -r line; kill -s KILL 0")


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
            folder = stack.enter_context(
                TemporaryDirectory(prefix="mir-ls-", ignore_cleanup_errors=True)
            )
            # Files, not pipes: llc writes its dumps a few bytes at a time.
            stdin, *outputs = (stack.enter_context(TemporaryFile()) for _ in range(3))
            stdin.write(text.encode(errors="replace"))
            stdin.seek(0)
            environment = {**os.environ, **(variables or {})}
            with _started(
                command, environment, folder, stdin, outputs[merged], outputs[1]
            ) as child:
                excess = _wait(child, outputs, seconds, progress)
        except (OSError, ValueError) as error:
            raise Failure(f"{name} cannot be run: {reason(error)}") from None
        stdout, stderr = map(_contents, outputs)
    return Finished(child.returncode, stdout, stderr, excess and f"{name} was stopped {excess}")


@contextmanager
def _started(
    command: Sequence[str],
    environment: Mapping[str, str],
    folder: str,
    stdin: IO[bytes],
    stdout: IO[bytes],
    stderr: IO[bytes],
) -> Iterator[subprocess.Popen[bytes]]:
    with (
        _process_group() as group,
        subprocess.Popen(
            command,
            env=environment,
            cwd=folder,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            process_group=group,
        ) as child,
    ):
        try:
            yield child
        finally:
            child.kill()


@contextmanager
def _process_group() -> Iterator[int | None]:
    if os.name != "posix":
        yield None
        return
    with subprocess.Popen(
        _KEEPER,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        process_group=0,
    ) as keeper:
        try:
            yield keeper.pid
        finally:
            with suppress(OSError):
                os.killpg(keeper.pid, signal.SIGKILL)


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

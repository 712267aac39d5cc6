"""Runs a command on one input, under a cap on memory and time. On Linux."""

import resource
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.figures import MIR_LS, Figure, timed

_STOPPED = "it was stopped"
_FAILURES = (_STOPPED, "internal error", "bug of mir-ls", "Traceback", "out of memory")


class Case(NamedTuple):
    """`words` must be in what the command prints. If they are empty, it must print nothing.

    The command is `run` if there is a `launch`, and else `check`. `launch` gives the launch file's
    text, and may write more files into the folder that it is given.
    """

    name: str
    text: Callable[[], str]
    words: str
    seconds: float = 5
    megabytes: int = 1024
    launch: Callable[[Path], str] | None = None

    def is_met_by(self, printed: str) -> bool:
        if any(words in printed for words in _FAILURES):
            return False
        return self.words in printed if self.words else not printed


def seconds_taken(case: Case) -> Figure:
    outputs: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        path = write(case, Path(folder))
        seconds = timed(lambda: outputs.append(checked(case, path)))
    is_right = case.is_met_by(outputs[0])
    detail = f"under {case.megabytes} MB" if is_right else f"it printed {outputs[0][:300]!r}"
    return Figure(
        f"{case.name}, seconds", seconds if is_right else float("inf"), case.seconds, detail
    )


def write(case: Case, folder: Path) -> Path:
    path = folder / "limit.mir"
    path.write_text(case.text(), encoding="utf-8")
    if case.launch:
        Path(f"{path}.launch.json").write_text(case.launch(folder), encoding="utf-8")
    return path


def checked(case: Case, path: Path) -> str:
    """All that the command prints. It is stopped at several times the case's seconds."""

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (case.megabytes * 1024**2,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (int(case.seconds * 6),) * 2)

    command = [*MIR_LS, "run" if case.launch else "check", str(path)]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)
    return done.stdout + done.stderr + (_STOPPED if done.returncode < 0 else "")

"""A measurement with its goal, and how time is taken."""

import math
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

LOAD = ("-run-pass=none", "-filetype=null")
MIR_LS = [sys.executable, "-m", "mir_ls.cli"]
NO_GOAL = math.inf


class Figure(NamedTuple):
    name: str
    value: float
    goal: float
    detail: str = ""

    @property
    def holds(self) -> bool:
        return self.value <= self.goal

    def __str__(self) -> str:
        detail = f" ({self.detail})" if self.detail else ""
        goal = "no goal" if self.goal == NO_GOAL else f"goal {self.goal:.3g}"
        return f"{self.name}: {self.value:.3g}{detail}, {goal}"


def ratio(name: str, seconds: float, reference: float, goal: float) -> Figure:
    return Figure(
        name, seconds / reference, goal, f"{seconds * 1e3:.1f} / {reference * 1e3:.1f} ms"
    )


def report(figures: Iterable[Figure]) -> int:
    """Prints each figure as it is measured, and returns the exit status."""
    short = 0
    for figure in figures:
        print("ok   " if figure.holds else "SHORT", figure, flush=True)
        short += not figure.holds
    print(f"{short} figures short of their goal")
    return bool(short)


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def command_seconds(command: list[str], rounds: int, *, must_succeed: bool = True) -> float:
    """The median time that the command takes."""

    def run() -> None:
        nowhere = subprocess.DEVNULL
        subprocess.run(command, stdout=nowhere, stderr=nowhere, check=must_succeed)

    return statistics.median(timed(run) for _ in range(rounds))


@contextmanager
def scratch_file(lines: list[str]) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "scratch.mir")
        path.write_text("\n".join([*lines, ""]))
        yield path

"""From starting the server to the first hints, as when an editor opens its first MIR file."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import kernels
from benchmarks.editing import vector_line
from benchmarks.editor import Editor, until
from benchmarks.figures import LOAD, NO_GOAL, Figure, command_seconds, ratio
from conformance.llc import LLC


def to_first_hints(path: Path | None = None, rounds: int = 3) -> Iterator[Figure]:
    path = path or kernels.path("flow-5k")
    llc = command_seconds([LLC, *kernels.TARGET, *LOAD, str(path)], 5)
    warm = median(_seconds(path, None) for _ in range(rounds))
    yield ratio("start to hints", warm, llc, NO_GOAL)
    cold = median(_cold_seconds(path) for _ in range(rounds))
    yield ratio("start to hints, with cold caches", cold, llc, NO_GOAL)


def _cold_seconds(path: Path) -> float:
    """With no parser table and no bytecode, not even the standard library's."""
    with TemporaryDirectory() as empty:
        return _seconds(path, {**os.environ, "PYTHONPYCACHEPREFIX": empty})


def _seconds(path: Path, environment: dict[str, str] | None) -> float:
    text = path.read_text()
    line, start = vector_line(text.split("\n")), time.perf_counter()
    with Editor(environment=environment) as editor:
        editor.open(path, text)
        until(lambda: editor.hints(line))
        return time.perf_counter() - start

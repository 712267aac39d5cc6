"""What ten times the input costs each analysis, in CPU time and in memory.

Each run has a process of its own, so no cache has seen its input, and the collector runs as it does
on the command line. Each analysis is measured alone, on a document that has those before it. The
small input's time is the mean of runs around the large one, so that a machine whose speed drifts
treats both alike. Memory is measured in runs of its own, because tracing it is slow.

Guarded by tests/test_benchmarks.py.
"""

import gc
import time
import tracemalloc
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from statistics import fmean

from benchmarks import kernels
from benchmarks.figures import Figure
from mir_analysis.ide.divergence.marks import register_marks
from mir_analysis.ide.folding.actions import fold_hints
from mir_analysis.ide.pressure.hints import pressure_hints
from mir_analysis.regalloc.allocate import allocate
from mir_analysis.snapshot import Document
from mir_analysis.snapshot.warm_up import warm_up
from mir_ls.cli import COLLECTOR_THRESHOLDS

_GOAL = 13
_SMALL_RUNS_ON_EACH_SIDE = 2
_Analyses = dict[str, Callable[[Document], object]]
_Measure = Callable[[Callable[[], object]], float]

_BEFORE_ALLOCATION: _Analyses = {
    "parsing": lambda document: document.units[0].facts,
    "liveness": lambda document: document.units[0].liveness,
    "pressure": lambda document: pressure_hints(document, 0, len(document.lines)),
    "verification": lambda document: document.units[0].problems,
    "allocation": lambda document: allocate(document.units[0].function),
}
_IN_SSA: _Analyses = {
    "definitions and uses": lambda document: document.units[0].machine.users,
    "uniformity": lambda document: list(register_marks(document, 0, len(document.lines))),
    "folds": lambda document: list(fold_hints(document)),
}
# By the pass that comes next.
_STAGES = {"machine-scheduler": _BEFORE_ALLOCATION, "peephole-opt": _IN_SSA}

_TINY = f"""\
# RUN: llc {" ".join(kernels.TARGET)} -run-pass=none -o - %s
---
name: tiny
tracksRegLiveness: true
body: |
  bb.0:
    %0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
    S_ENDPGM 0, implicit %0
...
"""


def on_shape(shape: str) -> Iterator[Figure]:
    measures = (
        ("CPU time", _cpu_seconds, "s", _SMALL_RUNS_ON_EACH_SIDE),
        ("memory", _megabytes, "MB", 0),
    )
    for what, measure, unit, runs_after in measures:
        for stage, analyses in _STAGES.items():
            small, large = (
                kernels.path(f"{shape}-{size}", stage).read_text() for size in ("5k", "50k")
            )
            before = [cold_costs(small, stage, measure) for _ in range(max(1, runs_after))]
            larger = cold_costs(large, stage, measure)
            after = [cold_costs(small, stage, measure) for _ in range(runs_after)]
            smaller = map(fmean, zip(*before, *after))
            for name, less, more in zip(analyses, smaller, larger, strict=True):
                detail = f"{more:.3g} / {less:.3g} {unit}"
                yield Figure(f"{shape}, {name}, {what} for ten times", more / less, _GOAL, detail)


def cold_costs(text: str, stage: str, measure: _Measure) -> list[float]:
    """The cost of each of a stage's analyses, in a new process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_costs, text, stage, measure).result()


def _costs(text: str, stage: str, measure: _Measure) -> list[float]:
    gc.set_threshold(*COLLECTOR_THRESHOLDS)
    analyses = _STAGES[stage].values()
    # Imports and the target's tables cost the same at any size, and would shrink every ratio.
    warm_up()
    tiny = Document(_TINY)
    for analysis in analyses:
        analysis(tiny)
    document = Document(text)
    return [measure(partial(analysis, document)) for analysis in analyses]


def _cpu_seconds(action: Callable[[], object]) -> float:
    start = time.process_time()
    action()
    return time.process_time() - start


def _megabytes(action: Callable[[], object]) -> float:
    tracemalloc.start()
    action()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6

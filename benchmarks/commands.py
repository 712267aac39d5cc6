"""The command line and the debugger's recording, beside llc doing the same."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.figures import LOAD, MIR_LS, Figure, command_seconds, ratio, timed
from conformance.corpus import Case
from conformance.llc import LLC, target_flags
from mir_analysis.limits import LLC_SECONDS
from mir_analysis.snapshot import Options
from mir_ls.llvm.llc import find_llc
from mir_ls.llvm.plan import plan
from mir_ls.llvm.program import read_program
from mir_ls.llvm.recording import PRINTING, timeline_of

_SMALL = Path(__file__).parents[1] / "examples" / "dot-product.mir"


def small_file() -> Iterator[Figure]:
    ours = command_seconds([*MIR_LS, "check", str(_SMALL)], 15)
    llc = command_seconds([LLC, "-mtriple=amdgcn", "-mcpu=gfx90a", *LOAD, str(_SMALL)], 15)
    yield ratio("check, a small file", ours, llc, 5)


def all_files(cases: Sequence[Case]) -> Iterator[Figure]:
    def load(case: Case) -> None:
        command_seconds(
            [LLC, *target_flags(case.text), *LOAD, str(case.path)], 1, must_succeed=False
        )

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        llc = timed(lambda: list(pool.map(load, cases)))
    check = [*MIR_LS, "check", *(str(case.path) for case in cases)]
    ours = timed(partial(_check, check))
    yield ratio(f"check, {len(cases)} files", ours, llc, 1 / 2)


def _check(command: list[str]) -> None:
    """Some tests have errors on purpose, but a failure would make the run look fast."""
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode not in (0, 1) or done.stderr:
        raise RuntimeError(f"mir-ls check failed: {done.stderr[-400:]}")


def recording(path: Path) -> Iterator[Figure]:
    text = path.read_text()
    program = read_program(path.name, text, None, Options())
    printing = [*PRINTING, f"-filter-print-funcs={program.function}", "-o", os.devnull]
    arguments = plan(program, find_llc(LLC), (), LLC_SECONDS).arguments
    command = [LLC, *arguments, *printing, str(path)]
    llc = median(
        timed(lambda: subprocess.run(command, capture_output=True, check=True)) for _ in range(3)
    )
    ours = median(
        timed(lambda: timeline_of(read_program(path.name, text, None, Options()), LLC))
        for _ in range(3)
    )
    yield ratio(f"recording {path.name}", ours, llc, 3)

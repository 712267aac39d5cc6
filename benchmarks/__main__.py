"""Time mir-ls beside llc, and hold each ratio to its goal. LLC names llc (default: llc-22)."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks import (
    background,
    commands,
    editing,
    kernels,
    memory,
    running,
    scaling,
    shapes,
    start,
)
from benchmarks.figures import Figure, report
from conformance import corpus

_Benchmark = Callable[[], Iterator[Figure]]


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all but `*-scaling`")
    parser.add_argument("--corpus", type=Path, help="adds `largest` and `corpus`, on these tests")
    parser.add_argument("--kernel", type=Path, help="adds `recording`, on this .ll file")
    parser.add_argument("--program", type=Path, help="adds `program`, which runs this MIR")
    options = parser.parse_args()
    benchmarks = _benchmarks(options.corpus, options.kernel)
    if options.program:
        benchmarks["program"] = partial(running.on_file, options.program)
    if unknown := [name for name in options.names if name not in benchmarks]:
        parser.error(f"no benchmark {unknown[0]}; there are {', '.join(benchmarks)}")
    # An installed mir-ls has its bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    names = options.names or [name for name in benchmarks if not name.endswith("-scaling")]
    return report(figure for name in names for figure in benchmarks[name]())


def _benchmarks(tests: Path | None, kernel: Path | None) -> dict[str, _Benchmark]:
    found: dict[str, _Benchmark] = {n: partial(editing.on_kernel, n) for n in kernels.SHAPES}
    found["background"] = background.while_jobs_run
    found["functions"] = shapes.many_functions
    found["dump"] = shapes.large_dump
    found["hovers"] = shapes.under_hovers
    found["blocks"] = memory.many_blocks
    found["closing"] = memory.after_closing
    found["start"] = start.to_first_hints
    found["small"] = commands.small_file
    found["running"] = running.generated
    found |= {f"{shape}-scaling": partial(scaling.on_shape, shape) for shape in ("flow", "flat")}
    if tests:
        found["largest"] = lambda: editing.on_largest_test(corpus.collect([tests]))
        found["corpus"] = lambda: commands.all_files(corpus.collect([tests]))
    if kernel:
        found["recording"] = partial(commands.recording, kernel)
    return found


if __name__ == "__main__":
    sys.exit(main())

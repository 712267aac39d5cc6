"""Score mir-ls against llc on a corpus of .mir files, such as llvm-project/llvm/test.

LLC names the reference (default: llc-22), and MIR_LS another command to score than this Python's.
llc's answers are cached, so only the first run of a suite takes minutes.
"""

import argparse
import os
import shutil
import sys
from itertools import takewhile
from pathlib import Path

from conformance import corpus, llc
from conformance.allocation import allocate
from conformance.diagnostics import accept, mutants, reject
from conformance.dumps import dumps
from conformance.estimate import estimate
from conformance.extraction import extract
from conformance.folds import fold
from conformance.pressure import pressure
from conformance.rename import rename
from conformance.uniformity import uniformity

_ALL = (accept, reject, mutants, pressure, uniformity, fold, allocate, estimate, rename, dumps)
SUITES = {suite.__name__: suite for suite in (*_ALL, extract)}


def main() -> int:
    names, cases, show = _arguments()
    tallies = []
    for name in names:
        for tally in SUITES[name](cases):
            for miss in tally.misses[:show]:
                print(f"  {miss}", flush=True)
            tallies.append(tally)
    for tally in sorted(tallies, key=lambda tally: not tally.holds):
        print("ok   " if tally.holds else "SHORT", tally)
    return 0 if tallies and all(tally.holds for tally in tallies) else 1


def _arguments() -> tuple[list[str], list[corpus.Case], int]:
    choices = [*SUITES, "all"]
    parser = argparse.ArgumentParser(
        "python -m conformance", "%(prog)s [--show N] SUITE... [PATH...]", __doc__
    )
    parser.add_argument("suite", choices=choices, metavar="SUITE", help=", ".join(choices))
    parser.add_argument(
        "rest", nargs="*", metavar="PATH", help="files or folders (default: $MIR_LS_CORPUS)"
    )
    parser.add_argument(
        "--show", type=int, default=10, metavar="N", help="misses to list per figure"
    )
    options = parser.parse_intermixed_args()
    more = list(takewhile(choices.__contains__, options.rest))
    paths = options.rest[len(more) :] or [os.environ.get("MIR_LS_CORPUS", "")]
    if not all(paths):
        parser.error("give a PATH, or set MIR_LS_CORPUS")
    if missing := [path for path in paths if not Path(path).exists()]:
        parser.error(f"no such suite, file or folder: {missing[0]}")
    if not shutil.which(llc.LLC):
        parser.error(f"cannot find {llc.LLC}; set LLC to LLVM 22's llc")
    if not (cases := corpus.collect(map(Path, paths))):
        parser.error("no .mir file there has a RUN line that calls llc")
    chosen = {options.suite, *more}
    return [name for name in SUITES if chosen & {name, "all"}], cases, options.show


if __name__ == "__main__":
    sys.exit(main())

"""Try to break mir-ls, and hold each figure to its goal."""

import argparse
import sys
from pathlib import Path
from random import Random

from benchmarks.figures import report
from trials import file_limits, launch_limits
from trials.capped import seconds_taken
from trials.interpreter import damaged_runs
from trials.long_lines import long_lines
from trials.replay import replay
from trials.sweep import sweep

_ON_FILES = ("replay", "sweep", "interpreter")
_LIMITS = (*file_limits.PAST, *launch_limits.PAST, *file_limits.WITHIN, *launch_limits.WITHIN)


def main() -> int:
    parser = argparse.ArgumentParser("python -m trials", description=__doc__)
    parser.add_argument("trial", choices=(*_ON_FILES, "limits", "long-lines"))
    parser.add_argument("corpus", type=Path, nargs="?", default="examples", help="a folder of MIR")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--edits", type=int, default=10_000, help="for replay")
    parser.add_argument("--files", type=int, help="use only so many files, chosen by the seed")
    options = parser.parse_args()
    # Triton's dumps are .txt files.
    paths = sorted([*options.corpus.rglob("*.mir"), *options.corpus.rglob("*.txt")])
    if not paths and options.trial in _ON_FILES:
        parser.error(f"there is no .mir or .txt file in {options.corpus}")
    if options.files:
        paths = Random(options.seed).sample(paths, min(options.files, len(paths)))
    faults: list[str] = []
    trials = {
        "replay": replay(paths, options.seed, options.edits, faults),
        "sweep": sweep(paths, options.seed, faults),
        "interpreter": damaged_runs(paths, options.seed, faults),
        "limits": map(seconds_taken, _LIMITS),
        "long-lines": long_lines(faults),
    }
    status = report(trials[options.trial])
    for fault in faults:
        print(fault)
    return status


if __name__ == "__main__":
    sys.exit(main())

"""Try to break mir-ls, and hold each figure to its goal."""

import argparse
import sys
from pathlib import Path

from benchmarks.figures import report
from trials.limits import refusals
from trials.long_lines import long_lines
from trials.replay import replay
from trials.sweep import sweep


def main() -> int:
    parser = argparse.ArgumentParser("python -m trials", description=__doc__)
    parser.add_argument("trial", choices=("replay", "sweep", "limits", "long-lines"))
    parser.add_argument("corpus", type=Path, nargs="?", default="examples", help="a folder of MIR")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--edits", type=int, default=10_000, help="for replay")
    options = parser.parse_args()
    paths = sorted(options.corpus.rglob("*.mir"))
    if not paths and options.trial in ("replay", "sweep"):
        parser.error(f"there is no .mir file in {options.corpus}")
    faults: list[str] = []
    trials = {
        "replay": replay(paths, options.seed, options.edits, faults),
        "sweep": sweep(paths, options.seed, faults),
        "limits": refusals(),
        "long-lines": long_lines(faults),
    }
    status = report(trials[options.trial])
    for fault in faults:
        print(fault)
    return status


if __name__ == "__main__":
    sys.exit(main())

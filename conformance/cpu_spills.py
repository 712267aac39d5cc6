"""Score the `over-budget` warning against whether llc spills, on seeded functions for CPUs.

CLANG and LLC name the compilers (default: clang-22 and llc-22). What they make is cached.
"""

import argparse
import hashlib
import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from conformance import llc, product
from conformance.corpus import Tally, in_parallel
from conformance.cpu_functions import PLATFORMS, program

CLANG = os.environ.get("CLANG", "clang-22")
_GOAL = 0.9


def score(backend: str, seeds: Iterable[int]) -> list[Tally]:
    """One tally for the functions that llc spills in, and one for the others."""
    files = in_parallel(lambda seed: _compile(backend, seed), seeds)
    reports = product.reports(["check"], [before for before, _ in files])
    spilling = Tally(f"{backend}: a warning where llc spills", _GOAL)
    fitting = Tally(f"{backend}: none where it does not", _GOAL)
    for before, after in files:
        found = reports[before]["diagnostics"]
        warnings = {d["function"]: d["message"] for d in found if d["code"] == "over-budget"}
        for name, document in llc.functions(after.read_text()).items():
            if "type: spill-slot" in document:
                spilling.add(f"{before} {name}", None if name in warnings else "no warning")
            else:
                fitting.add(f"{before} {name}", warnings.get(name))
    return [spilling, fitting]


def _compile(backend: str, seed: int) -> tuple[Path, Path]:
    """The MIR before allocation, and after it but before callee-saved registers get slots."""
    flags, source = program(backend, seed)
    key = hashlib.sha256(repr((llc.version(), CLANG, flags, source)).encode()).hexdigest()[:12]
    stem = llc.CACHE / f"{backend}-{seed}-{key}"
    before, after = stem.with_suffix(".mir"), stem.with_suffix(".allocated")
    if not after.exists():
        llc.CACHE.mkdir(exist_ok=True)
        ir = _output([CLANG, *flags, "-O2", "-S", "-emit-llvm", "-x", "c"], source)
        before.write_text(_output([llc.LLC, "-stop-before=greedy"], ir))
        after.write_text(_output([llc.LLC, "-stop-before=prologepilog"], ir))
    return before, after


def _output(command: list[str], text: str) -> str:
    arguments = [*command, "-o", "-", "-"]
    done = subprocess.run(arguments, input=text, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stderr}")
    return done.stdout


def main() -> int:
    parser = argparse.ArgumentParser("python -m conformance.cpu_spills", description=__doc__)
    parser.add_argument("--first", type=int, default=2000, help="the first seed")
    parser.add_argument("--seeds", type=int, default=48, help="how many, for each backend")
    parser.add_argument("--show", type=int, default=10, help="misses to list per figure")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.seeds)
    tallies = [tally for backend in PLATFORMS for tally in score(backend, seeds)]
    for tally in tallies:
        for miss in tally.misses[: options.show]:
            print(f"  {miss}")
        print("ok   " if tally.holds else "SHORT", tally)
    return 0 if all(tally.holds for tally in tallies) else 1


if __name__ == "__main__":
    sys.exit(main())

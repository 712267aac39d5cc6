"""Fuzz one parser with atheris. An input is kept for each place that raises, and the run goes on.

This is a program of its own, since atheris must instrument mir-ls as it is imported.
"""

import argparse
import sys
import time
import traceback
from pathlib import Path
from random import Random

import atheris  # type: ignore[import-untyped, import-not-found, unused-ignore]

# Coverage of the analyses too would make each run several times slower.
_UNWATCHED = ("flow", "folds", "regalloc", "uniformity", "verify", "target", "backends")
with atheris.instrument_imports(
    include=["mir_analysis", "mir_ls"], exclude=[f"mir_analysis.{part}" for part in _UNWATCHED]
):
    from trials.damage import damaged
    from trials.parsers import PARSERS, Parser

_LONGEST = 3000
_SEEDS = 300
_SLOW_SECONDS = 5


def main() -> None:
    options = _options()
    parser = PARSERS[options.parser]
    seeds = _seeds(parser, options.corpus)
    inputs = options.output / "inputs"
    inputs.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (inputs / f"seed-{number}").write_text(seed, encoding="utf-8")
    known: set[str] = set()

    def attempt(data: bytes) -> None:
        text = data.decode(errors="replace")
        if (fault := _fault(parser, text)) and fault not in known:
            known.add(fault)
            print("FAULT", fault, flush=True)
            (options.output / f"{fault}.txt").write_bytes(text.encode())

    def mutate(data: bytes, most: int, seed: int) -> bytes:
        random = Random(seed)
        if random.random() < 0.2:
            return bytes(atheris.Mutate(data, most))
        return damaged(data.decode(errors="replace"), random, seeds).encode()[:most]

    flags = [f"-max_total_time={options.seconds}", f"-max_len={_LONGEST}", "-timeout=60"]
    flags += ["-rss_limit_mb=4096", "-print_final_stats=1", f"-artifact_prefix={options.output}/"]
    atheris.Setup([sys.argv[0], *flags, str(inputs)], attempt, custom_mutator=mutate)
    atheris.Fuzz()


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m trials.fuzz", description=__doc__)
    parser.add_argument("parser", choices=PARSERS)
    parser.add_argument("corpus", type=Path, help="a folder of .mir files to take seeds from")
    parser.add_argument("output", type=Path, help="a folder for the inputs and the faults")
    parser.add_argument("--seconds", type=int, default=900)
    return parser.parse_args()


def _seeds(parser: Parser, corpus: Path) -> list[str]:
    paths = sorted(corpus.rglob("*.mir"))
    Random(0).shuffle(paths)
    found: list[str] = []
    while paths and len(found) < _SEEDS:
        cut = parser.seeds(paths.pop().read_text(encoding="utf-8", errors="replace"))
        found += [seed for seed in cut if 0 < len(seed) <= _LONGEST and seed not in found][:2]
    return found


def _fault(parser: Parser, text: str) -> str | None:
    start = time.process_time()
    try:
        parser.read(text)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        last = [frame for frame in frames if "site-packages" not in frame.filename][-1]
        return f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
    return "slow" if time.process_time() - start > _SLOW_SECONDS else None


if __name__ == "__main__":
    main()

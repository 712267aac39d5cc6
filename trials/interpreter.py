"""Runs, compares and checks the waits of functions that have a few lines damaged."""

import re
import signal
import traceback
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from random import Random

from benchmarks.figures import Figure
from mir_analysis.ide.comparing.report import compare_named
from mir_analysis.ide.running.listing import outcome_text, result_lines, trace_lines
from mir_analysis.ide.running.run import run_function, sample_run
from mir_analysis.ide.running.sample_view import is_runnable, value_hints
from mir_analysis.ide.waits.report import function_waits
from mir_analysis.snapshot import Document
from mir_analysis.text import has_content
from mir_analysis.unit import Unit
from mir_ls.launches import launch_beside
from trials.damage import damaged, with_awkward_number, with_other_operand

_ROUNDS = 6
_MOST_STEPS = 2_000
_HANG_SECONDS = 60
#: How a run that trips over Python's own exception says so.
TRIPPED = re.compile(r"bug of mir-ls: (.*)")


def damaged_runs(paths: Sequence[Path], seed: int, faults: list[str]) -> Iterator[Figure]:
    outcomes: Counter[str] = Counter()
    for path in paths:
        random = Random(f"{seed}{path.name}")
        sound = Document(path.read_text(encoding="utf-8", errors="replace"))
        units = list(filter(is_runnable, sound.units))
        for turn in range(_ROUNDS if units else 0):
            unit = random.choice(units)
            changes = _changes(sound, unit, random)
            lines = [changes.get(row, text) for row, text in enumerate(sound.lines)]
            try:
                with _time_limit():
                    spoilt = Document("\n".join(lines))
                    outcomes[_try(sound, spoilt, unit.name, path, compare=turn % 3 == 0)] += 1
            except Exception as error:
                where = traceback.format_exception(error, limit=-2)[1:]
                faults.append(f"{path}, with the lines (from 0) {changes}:\n{''.join(where)}")
    detail = ", ".join(f"{count} {status}" for status, count in outcomes.most_common())
    yield Figure("damaged functions, faults", len(faults), 0, detail)


def check_not_tripped(message: str) -> None:
    if tripped := TRIPPED.search(message):
        raise AssertionError(tripped[1])


def _changes(document: Document, unit: Unit, random: Random) -> dict[int, str]:
    """Mostly in the body, sometimes in the header or the IR. Most damage still parses."""
    lines, section = document.lines, unit.section
    body = range(section.body_line, section.body_line + len(section.body.texts))
    donors, changes = lines[body.start : body.stop], {}
    for _ in range(random.choice((1, 1, 2, 3))):
        rows = random.choices(
            (body, range(section.line, body.start), range(document.units[0].section.line)),
            (8, 1, 1),
        )[0]
        row = random.choice([row for row in rows if has_content(lines[row])] or body)
        kind = random.random()
        if kind < 0.3:
            changes[row] = with_awkward_number(lines[row], random)
        elif kind < 0.7 and row in body:
            changes[row] = with_other_operand(lines[row], random, donors)
        else:
            changes[row] = damaged(lines[row], random, donors)
    return changes


def _try(sound: Document, spoilt: Document, name: str | None, path: Path, *, compare: bool) -> str:
    """Gives the run's status."""
    unit = next((each for each in spoilt.units if each.name == name), None)
    if unit is None:
        return "with no function left"
    function_waits(spoilt, unit)
    launch = replace(launch_beside(path), max_steps=_MOST_STEPS)
    if compare:
        result = run_function(spoilt, unit, launch, trace=True)
        list(trace_lines(result, spoilt.lines))
        check_not_tripped(compare_named(sound, spoilt, name or "").reason)
    else:
        sample = sample_run(spoilt, unit, launch)
        list(value_hints(spoilt, unit, sample, 0, len(spoilt.lines)))
        result = sample.result
    check_not_tripped(outcome_text(result))
    list(result_lines(result))
    return result.status


@contextmanager
def _time_limit() -> Iterator[None]:
    def expire(*_: object) -> None:
        raise TimeoutError(f"it is not over after {_HANG_SECONDS} s of CPU time")

    signal.signal(signal.SIGPROF, expire)
    signal.setitimer(signal.ITIMER_PROF, _HANG_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)

"""The conditions of breakpoints: `vgpr > 128`, `spill`, `verifier`, joined by `and` and `or`.

Guarded by tests/dap/test_breakpoints.py.
"""

import operator
import re
from collections.abc import Callable
from typing import NamedTuple

from mir_analysis.ide.debugging.timeline.figures import figures
from mir_analysis.ide.debugging.timeline.steps import Timeline

SPILL, VERIFIER = "spill", "verifier"

_OPERATORS: dict[str, Callable[[int, int], bool]] = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "=": operator.eq,
    "!=": operator.ne,
}
_COMPARISON = re.compile(r"([a-z]\w*+) ?([<>=]=?|!=) ?([0-9]{1,9})")
_COUNTS = ("instructions", "blocks", "spills", "occupancy")


class BadCondition(Exception):
    """The text is a sentence for the user."""


class ConditionTerm(NamedTuple):
    quantity: str
    operator: str
    number: int

    def holds(self, timeline: Timeline, index: int) -> bool:
        value = quantity(timeline, index, self.quantity)
        return value is not None and _OPERATORS[self.operator](value, self.number)


_WORDS = {
    **dict.fromkeys(
        (SPILL, "spills", "first spill", "first-spill"), ConditionTerm("spills", ">", 0)
    ),
    **dict.fromkeys(
        (VERIFIER, "verifier error", "verifier-error"), ConditionTerm(VERIFIER, ">", 0)
    ),
}


class Condition(NamedTuple):
    """It holds if all the tests of any one alternative do."""

    alternatives: tuple[tuple[ConditionTerm, ...], ...]

    def holds(self, timeline: Timeline, index: int) -> bool:
        return bool(self._holding(timeline, index))

    def newly_true(self, timeline: Timeline, index: int) -> list[ConditionTerm]:
        """The tests by which it holds at this step, and which failed at the one before."""
        tests = self._holding(timeline, index)
        return [test for test in tests if index == 0 or not test.holds(timeline, index - 1)]

    def _holding(self, timeline: Timeline, index: int) -> tuple[ConditionTerm, ...]:
        for tests in self.alternatives:
            if all(test.holds(timeline, index) for test in tests):
                return tests
        return ()

    def mentions(self, name: str) -> bool:
        return any(test.quantity == name for tests in self.alternatives for test in tests)


def is_condition(text: str) -> bool:
    """Whether it is meant as one, rather than as the name of a step."""
    return _tidied(text) in _WORDS or bool(re.search(r"[<>=&|]| and | or ", text))


def parse_condition(text: str, timeline: Timeline) -> Condition:
    alternatives = re.split(r" or |\|\|", _tidied(text))
    parts = (re.split(r" and |&&", alternative) for alternative in alternatives)
    return Condition(tuple(tuple(_test(t.strip(), timeline) for t in tests) for tests in parts))


def _tidied(text: str) -> str:
    return " ".join(text.lower().split())


def _test(text: str, timeline: Timeline) -> ConditionTerm:
    if text in _WORDS:
        return _WORDS[text]
    match = _COMPARISON.fullmatch(text)
    if not match:
        raise BadCondition(f"'{text}' is no condition: write `vgpr > 128`, `spill` or `verifier`")
    name = quantity_named(timeline, match[1])
    if name is None:
        known = ", ".join(_quantities(timeline))
        raise BadCondition(f"'{match[1]}' is not known here; these are: {known}")
    return ConditionTerm(name, match[2], int(match[3]))


def quantity_named(timeline: Timeline, word: str) -> str | None:
    """`vgprs` is `vgpr`, and `spill` is `spills`."""
    spellings = (word, word.removesuffix("s"), word + "s")
    known = _COUNTS if set(spellings) & set(_COUNTS[:-1]) else _quantities(timeline)
    return next((name for name in spellings if name in known), None)


def _quantities(timeline: Timeline) -> list[str]:
    unit = timeline.steps[0].state.unit
    has_waves = unit.context.target is not None and unit.context.target.backend == "amdgcn"
    counts = [name for name in _COUNTS if has_waves or name != "occupancy"]
    return [*map(str.lower, unit.pressure.model.files), *counts]


def quantity(timeline: Timeline, index: int, name: str) -> int | None:
    """None where it is not known."""
    step = timeline.steps[index]
    if name == "spills":
        return step.spills
    if name == VERIFIER:
        return int(timeline.complaint is not None and timeline.complaint.step <= index)
    found = figures(step.state)
    values: dict[str, int | None] = {file.lower(): n for file, n in found.pressure.items()}
    waves = found.occupancy.waves if found.occupancy else None
    values |= {"instructions": found.instructions, "blocks": found.blocks, "occupancy": waves}
    return values.get(name, 0)

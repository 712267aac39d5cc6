"""The conditions of breakpoints: `vgpr > 128`, `spill`, `verifier`, joined by `and` and `or`.

Guarded by tests/dap/test_breakpoints.py.
"""

import operator
import re
from collections.abc import Callable
from typing import NamedTuple

from mir_analysis.ide.debugging.timeline.figures import figures
from mir_analysis.ide.debugging.timeline.steps import Timeline
from mir_analysis.target.backend import backend_of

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
_COUNTS = ("instructions", "blocks", "spills")


class BadCondition(Exception):
    """A condition cannot be understood. The message tells the user why."""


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
    """A condition holds if all the terms of any one alternative do."""

    alternatives: tuple[tuple[ConditionTerm, ...], ...]

    def holds(self, timeline: Timeline, index: int) -> bool:
        return bool(self._holding(timeline, index))

    def newly_true(self, timeline: Timeline, index: int) -> list[ConditionTerm]:
        """The terms that make the condition hold at this step, and were false at the one before."""
        terms = self._holding(timeline, index)
        return [term for term in terms if index == 0 or not term.holds(timeline, index - 1)]

    def _holding(self, timeline: Timeline, index: int) -> tuple[ConditionTerm, ...]:
        for terms in self.alternatives:
            if all(term.holds(timeline, index) for term in terms):
                return terms
        return ()

    def mentions(self, name: str) -> bool:
        return any(term.quantity == name for terms in self.alternatives for term in terms)


def is_condition(text: str) -> bool:
    """Whether the text is meant as a condition, rather than as the name of a step."""
    tidied = _tidied(text)
    return tidied in _WORDS or bool(re.search(r"[<>=&|]| and | or ", tidied))


def parse_condition(text: str, timeline: Timeline) -> Condition:
    alternatives = re.split(r" or |\|\|", _tidied(text))
    parts = (re.split(r" and |&&", alternative) for alternative in alternatives)
    return Condition(tuple(tuple(_term(t.strip(), timeline) for t in terms) for terms in parts))


def _tidied(text: str) -> str:
    return " ".join(text.lower().split())


def _term(text: str, timeline: Timeline) -> ConditionTerm:
    if text in _WORDS:
        return _WORDS[text]
    match = _COMPARISON.fullmatch(text)
    if not match:
        raise BadCondition(f"'{text}' is no condition: write `blocks > 4`, `spill` or `verifier`")
    name = quantity_named(timeline, match[1])
    if name is None:
        known = ", ".join(_quantities(timeline))
        raise BadCondition(f"'{match[1]}' is not known here; these are: {known}")
    return ConditionTerm(name, match[2], int(match[3]))


def quantity_named(timeline: Timeline, word: str) -> str | None:
    """The quantity that the word names, in the singular or in the plural."""
    spellings = (word, word.removesuffix("s"), word + "s")
    known = _COUNTS if set(spellings) & set(_COUNTS) else _quantities(timeline)
    if found := next((name for name in spellings if name in known), None):
        return found
    aliases = timeline.steps[0].state.unit.pressure.model.aliases().items()
    return next((file.lower() for alias, file in aliases if alias.lower() in spellings), None)


def _quantities(timeline: Timeline) -> list[str]:
    unit = timeline.steps[0].state.unit
    names = [*map(str.lower, unit.pressure.model.files), *_COUNTS]
    if backend_of(unit.context.target).has_occupancy:
        names.append("occupancy")
    return names


def quantity(timeline: Timeline, index: int, name: str) -> int | None:
    """The value of a quantity at a step, or None where it is not known."""
    step = timeline.steps[index]
    if name == "spills":
        return step.spills
    if name == VERIFIER:
        return int(timeline.complaint is not None and timeline.complaint.step <= index)
    found = figures(step.state)
    values: dict[str, int | None] = {file.lower(): n for file, n in found.pressure.items()}
    occupancy = found.occupancy.number if found.occupancy else None
    values |= {"instructions": found.instructions, "blocks": found.blocks, "occupancy": occupancy}
    return values.get(name, 0)

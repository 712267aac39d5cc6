"""Why an allocation came out as it did: its budget, and its decisions by line."""

from collections.abc import Iterator
from typing import NamedTuple

from mir_analysis.ide.allocation.report import shortened
from mir_analysis.regalloc.allocate import Allocation
from mir_analysis.regalloc.events import Action, AllocationEvent
from mir_analysis.snapshot import Document
from mir_analysis.target.backend import backend_of
from mir_analysis.unit import Unit


class Decision(NamedTuple):
    """`line` counts from 0, and `text` goes on from the register's name."""

    line: int
    action: str
    register: str
    text: str
    others: tuple[str, ...]


def decisions(unit: Unit, allocation: Allocation) -> list[Decision]:
    """In the order in which they were made."""
    first = unit.section.body_line
    return [
        Decision(first + event.row, event.action.value, event.register, event.text, event.others)
        for event in allocation.events
    ]


def sentence(decision: Decision | AllocationEvent) -> str:
    """What was decided and why, from the register's name on, with no full stop."""
    has_rivals = decision.action == Action.SPILL and bool(decision.others)
    rivals = f"; it collides with {', '.join(decision.others)}" if has_rivals else ""
    return f"{decision.register} {shortened(decision.text)}{rivals}"


def budget_lines(
    document: Document, unit: Unit, allocation: Allocation
) -> Iterator[tuple[int | None, str]]:
    """Each with the line of what set it, if that is written."""
    budget = allocation.budget
    for file, limit in budget.limits.items():
        if limit.registers:
            reserved = limit.registers - budget.available(file)
            less = f", {reserved} of them reserved" if reserved else ""
            line = document.locate(limit.span, unit).start.line if limit.span else None
            yield line, f"{limit.registers} {file.upper()}s{less}: {limit.reason}"


def why_waves_are_ignored(unit: Unit, waves: int) -> str | None:
    """For a function that has an allocation."""
    return backend_of(unit.context.target).machine_env(unit.context, waves).why_waves_are_ignored()

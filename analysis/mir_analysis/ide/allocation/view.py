"""An allocation as an editor shows it: in a lens, in hover, as hints and as a whole file.

Making an `Estimate` does all that grows with the function, so that a query does little.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TypeVar

from mir_analysis.ide import markdown
from mir_analysis.ide.allocation.report import LABEL, allocation_edits, shortened, summary
from mir_analysis.ide.edits import edited_lines
from mir_analysis.ide.pressure.hints import Hint
from mir_analysis.ir.function import Function
from mir_analysis.regalloc.allocate import Home, allocate
from mir_analysis.regalloc.events import Action, Event, Refusal
from mir_analysis.snapshot import Document
from mir_analysis.syntax.nodes import Instruction
from mir_analysis.text import Position, Range
from mir_analysis.unit import Unit

_MOST_LISTED = 8
_REASONS = (Action.SPILL, Action.EVICT, Action.SPLIT)
_TRAFFIC = (Action.SAVE, Action.RELOAD, Action.REMATERIALIZE)
_NAME = re.compile(r"[%$][-\w.$…]*[-\w$]")
_Item = TypeVar("_Item")


class Estimate:
    """Reads only the function, so it may be made on any thread. Raises `Refusal`."""

    def __init__(self, function: Function) -> None:
        self.allocation = allocate(function)
        self.summary = summary(self.allocation)
        self.events: dict[str, list[Event]] = defaultdict(list)
        for event in self.allocation.events:
            self.events[event.register].append(event)

    def holder(self, name: str) -> tuple[str, str]:
        """The register that was allocated in this one's place, and the subregister index or ""."""
        return self.allocation.merged.get(name, (name, ""))


def is_allocatable(unit: Unit) -> bool:
    target = None if unit.section.is_dump else unit.function.target
    is_amdgcn = target is not None and target.backend == "amdgcn"
    return is_amdgcn and unit.facts.mentions_registers


def lens_title(unit: Unit, result: Estimate | Refusal | None) -> str:
    if isinstance(result, Refusal):
        where = "" if result.row is None else f" (line {unit.section.body_line + result.row + 1})"
        return f"No {LABEL}: {result}{where}"
    return f"{LABEL}: {result.summary if result else 'allocating…'}"


def allocated_text(document: Document, unit: Unit, estimate: Estimate) -> str:
    """The whole file, with this function allocated."""
    edits = allocation_edits(document, unit, estimate.allocation)
    return "\n".join(edited_lines(document, edits))


def describe_allocation(
    document: Document,
    unit: Unit,
    estimate: Estimate,
    at: Range,
    address: Callable[[Position], str],
) -> str:
    """Markdown for the virtual register that is written `at`, if one is."""
    holder, index = estimate.holder(name := document.lines[at.start.line][at.start[1] : at.end[1]])
    homes, first_line = estimate.allocation.homes, unit.section.body_line
    if not homes.get(holder):
        return ""

    def link(row: int, text: str) -> str:
        return f"[{text}]({address(Position(first_line + row, 0))})"

    def place(home: Home) -> str:
        first, last = (first_line + row + 1 for row in home[:2])
        lines = f"line {first}" if first == last else f"lines {first} to {last}"
        where = markdown.code(shortened(home.register)) if home.register else "in no register"
        return f"{link(home.first_row, lines)}: {where}"

    def rival(other: str) -> str:
        shown = markdown.code(other)
        return link(homes[other][0].first_row, shown) if homes.get(other) else shown

    def decision(event: Event) -> str:
        text = _NAME.sub(lambda found: markdown.code(found[0]), shortened(event.text))
        rivals = f". It collides with {', '.join(map(rival, event.others))}" * bool(event.others)
        return f"At {link(event.row, f'line {first_line + event.row + 1}')} it {text}{rivals}."

    part = f" as its {markdown.code(index)}" if index else ""
    merged = f" merged into {rival(holder)}{part}, which is placed so:" if holder != name else ""
    events = estimate.events.get(holder, [])
    told = [event for action in _REASONS for event in events if event.action is action]
    return markdown.paragraphs(
        f"**Allocation** ({LABEL}):{merged}",
        _bullets(homes[holder], place),
        "Why:" if told else "",
        _bullets(told, decision),
        "What it costs:" if (traffic := [e for e in events if e.action in _TRAFFIC]) else "",
        _bullets(traffic, decision),
    )


def _bullets(items: list[_Item], show: Callable[[_Item], str]) -> str:
    rest = [f"and {len(items) - _MOST_LISTED} more"] * (len(items) > _MOST_LISTED)
    return "\n".join(f"- {text}" for text in [*map(show, items[:_MOST_LISTED]), *rest])


def register_hints(
    unit: Unit, estimate: Estimate, first_line: int, last_line: int
) -> Iterator[Hint]:
    """After each virtual register that an instruction defines."""
    for index in unit.chunks_between(first_line, last_line):
        for row, instruction in unit.function.chunks[index].instructions:
            line = unit.chunk_line(index) + row
            if first_line <= line <= last_line:
                yield from _hints(estimate, instruction, line, line - unit.section.body_line)


def _hints(estimate: Estimate, instruction: Instruction, line: int, row: int) -> Iterator[Hint]:
    for part, operand in zip(instruction.layout.operands, instruction.operands, strict=True):
        if not (operand.is_virtual and operand.flags.is_def):
            continue
        holder, index = estimate.holder(operand.name)
        homes = estimate.allocation.homes.get(holder, [])
        around = [home for home in homes if home.register and home[0] <= row <= home[1]]
        # The rows of a split register's homes may overlap, and then no hint beats a wrong one.
        names = {home.register for home in [h for h in around if h[0] == row] or around}
        if len(names) == 1:
            label = shortened(str(*names)) + f".{index}" * bool(index)
            yield Hint(Position(line, part.end), f"→ {label}")

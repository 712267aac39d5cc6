"""An allocation as an editor shows it: in a lens, in hover, as hints and as a whole file.

Making an `Estimate` does all that grows with the function, so that a query does little.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TypeVar

from mir_analysis.flow.models import model_for
from mir_analysis.ide import markdown
from mir_analysis.ide.allocation.forecast import forecast
from mir_analysis.ide.allocation.report import LABEL, shortened
from mir_analysis.ide.diagnostics import TextEdit
from mir_analysis.ide.edits import body_edit, edited_lines
from mir_analysis.ide.packed import Packed, PackedDict
from mir_analysis.ide.pictures.ranges import file_of
from mir_analysis.ide.pressure.hints import Hint
from mir_analysis.regalloc.allocate import Home, allocate
from mir_analysis.regalloc.events import Action, AllocationEvent, Refusal
from mir_analysis.regalloc.header import header_edits
from mir_analysis.snapshot import Document
from mir_analysis.syntax.nodes import Instruction
from mir_analysis.target.backend import backend_of
from mir_analysis.text import Position, Range
from mir_analysis.unit import Unit

_MOST_LISTED = 8
_REASONS = (Action.SPILL, Action.EVICT, Action.SPLIT)
_TRAFFIC = (Action.SAVE, Action.RELOAD, Action.REMATERIALIZE)
_SHOWN = (*_REASONS, *_TRAFFIC)
_NAME = re.compile(r"[%$][-\w.$…]*[-\w$]")
_Item = TypeVar("_Item")


class Estimate:
    """What an editor shows of an allocation, as data that can be pickled. Raises `Refusal`."""

    def __init__(self, unit: Unit) -> None:
        allocation = allocate(unit.function)
        self.summary = forecast(unit, allocation)
        self.homes, self.merged = PackedDict(allocation.homes), PackedDict(allocation.merged)
        self.texts = Packed(allocation.texts)
        edits = header_edits(unit.context.header, unit.section.fields, allocation)
        self.header_edits = Packed(list(edits))
        shown = [event for event in allocation.events if event.action in _SHOWN]
        by_register: dict[str, list[AllocationEvent]] = defaultdict(list)
        for event in shown:
            by_register[event.register].append(event)
        #: The decisions that are shown, by register.
        self.events = PackedDict(by_register)
        model, registers = model_for(unit.context.target), allocation.lowered.registers
        files = {name: file_of(model, registers[name]) for name in by_register}
        #: The saves, reloads and rematerializations in order, each with its register's file.
        self.traffic = Packed([(e, files[e.register]) for e in shown if e.action in _TRAFFIC])

    def holder(self, name: str) -> tuple[str, str]:
        """The register that was allocated in this one's place, and the subregister index or ""."""
        return self.merged.get(name, (name, ""))


def estimate_at(index: int, document: Document) -> Estimate | Refusal:
    """For the function with this index, which has no errors. It is a job for another process."""
    try:
        return Estimate(document.units[index])
    except Refusal as refusal:
        return refusal


def is_allocatable(unit: Unit) -> bool:
    target = None if unit.section.is_dump else unit.function.target
    return backend_of(target).has_allocator and unit.facts.mentions_registers


def lens_title(unit: Unit, result: Estimate | Refusal | None) -> str:
    if isinstance(result, Refusal):
        where = "" if result.row is None else f" (line {unit.section.body_line + result.row + 1})"
        return f"No {LABEL}: {result}{where}"
    return f"{LABEL}: {result.summary if result else 'allocating…'}"


def allocated_text(document: Document, unit: Unit, estimate: Estimate) -> str:
    """The whole file, with this function allocated."""
    in_header = estimate.header_edits.opened()
    edits = [TextEdit(document.locate(span, unit), text) for span, text in in_header]
    edits.append(body_edit(unit, estimate.texts.opened()))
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
    homes, first_line = estimate.homes, unit.section.body_line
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

    def decision(event: AllocationEvent) -> str:
        text = _NAME.sub(lambda found: markdown.code(found[0]), shortened(event.text))
        rivals = f". It collides with {', '.join(map(rival, event.others))}" if event.others else ""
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
    rest = [f"and {len(items) - _MOST_LISTED} more"] if len(items) > _MOST_LISTED else []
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
        homes = estimate.homes.get(holder, [])
        around = [home for home in homes if home.register and home[0] <= row <= home[1]]
        # The rows of a split register's homes may overlap, and then no hint beats a wrong one.
        names = {home.register for home in [h for h in around if h[0] == row] or around}
        if len(names) == 1:
            label = shortened(str(*names)) + (f".{index}" if index else "")
            yield Hint(Position(line, part.end), f"→ {label}")

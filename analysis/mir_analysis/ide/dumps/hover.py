"""Hover on a dump's slot indexes and lane masks."""

import re
from collections.abc import Callable

from mir_analysis.dump.reports import reports
from mir_analysis.dump.spelling import indent_of
from mir_analysis.ide.dumps.reports import slot_lines
from mir_analysis.ide.markdown import code, paragraphs, table
from mir_analysis.ir.lanes import cells, diagram, hex_mask, lane_names
from mir_analysis.snapshot import Document
from mir_analysis.target.records import RegisterClass
from mir_analysis.text import Position, Range
from mir_analysis.unit import Unit

WORD = re.compile(
    r"(?<![\w.%$])(?:(?P<index>[0-9]{1,10})(?P<slot>[Berd])|L?(?P<lanes>[0-9A-F]{16}))(?!\w)"
)
_REGISTER = re.compile(r"%(?!bb\.)\w++")
_SLOTS = {
    "B": ("block", "before the instruction, where a block's live ranges start and end"),
    "e": ("early-clobber", "where early-clobber results start, while the inputs are still live"),
    "r": ("register", "where the instruction's inputs end and its results start"),
    "d": ("dead", "where a result that is never read ends"),
}
_LONGEST_INSTRUCTION = 300


def dump_hover(
    document: Document, position: Position, address: Callable[[Position], str] | None
) -> tuple[Range, str] | None:
    line, column = position
    text = document.bare_lines[line]
    word = next((found for found in WORD.finditer(text) if found.end() > column), None)
    if word is None or word.start() > column:
        return None
    unit, subject = about(document, line)
    if unit and unit.chunks_between(line, line) and word.start() >= indent_of(text):
        return None
    if word["lanes"]:
        markdown = _lanes(unit, int(word["lanes"], 16), subject)
    else:
        name, meaning = _SLOTS[word["slot"]]
        there = _at_slot(document, unit, int(word["index"]), line, address) if unit else ""
        markdown = paragraphs(f"Slot index {code(word[0])}, the **{name}** slot: {meaning}.", there)
    return Range(Position(line, word.start()), Position(line, word.end())), markdown


def about(document: Document, line: int) -> tuple[Unit | None, list[str]]:
    """The dump to which a line refers, and the registers that it may be about.

    A report follows its dump. The list of live intervals comes before it.
    """
    unit, named = document.unit_at(line), _REGISTER.findall(document.bare_lines[line])[:1]
    if unit and unit.chunks_between(line, line):
        return unit, named
    for report in reports(document.bare_lines):
        if line in report.lines:
            details = (report.details.get(key, "") for key in ("v. register", "operand"))
            named += [name for text in details for name in _REGISTER.findall(text)[:1]]
            return (unit if unit and unit.name == report.details.get("function") else None), named
    return next((each for each in document.units if each.section.line > line), None), named


def _at_slot(
    document: Document,
    unit: Unit,
    index: int,
    asked: int,
    address: Callable[[Position], str] | None,
) -> str:
    slots = slot_lines(document, unit)
    if not slots or slots.get(index) == asked:
        return ""
    if index not in slots:
        return "It is the function's end." if index > max(slots) else "No instruction has it."
    line = slots[index]
    start = indent_of(document.bare_lines[line])
    place = f"line {line + 1}"
    link = f"[{place}]({address(Position(line, start))})" if address else place
    shown = document.bare_lines[line][start : start + _LONGEST_INSTRUCTION].rstrip()
    return paragraphs(f"It belongs to {link}:", table([[shown]]))


def _lanes(unit: Unit | None, mask: int, subject: list[str]) -> str:
    """An interval gives a named register's number, so the report's operand may have to tell."""
    title = f"Lane mask {code(hex_mask(mask))}"
    target = unit.context.target if unit else None
    if unit is None or target is None:
        return title
    for name in subject:
        if (found := _class_of(unit, name)) and not mask & ~found.lane_mask:
            marks = diagram(mask, cells(found.lane_mask, target))
            names = lane_names(mask, target, found)
            return paragraphs(f"{title} of {code(f'{name}:{found.name}')}: {names}", code(marks))
    exact = [index.name for index in target.subreg_indices if index.lane_mask == mask]
    return f"{title}: {' or '.join(exact[:4])}" if exact else title


def _class_of(unit: Unit, register: str) -> RegisterClass | None:
    written = re.compile(rf"{register}(?:\.\w++)?:(\w++)")
    found = next(filter(None, map(written.search, unit.section.body.texts)), None)
    return unit.context.target.register_class(found[1]) if found and unit.context.target else None

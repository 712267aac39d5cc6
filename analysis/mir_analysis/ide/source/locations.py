"""From the MIR to the source: an instruction's place, and hover and definition on `!72`.

Guarded by tests/ide/test_source.py.
"""

import re
from pathlib import Path
from typing import NamedTuple

from mir_analysis.ide import markdown
from mir_analysis.ide.source.files import SourceFiles, file_and_line, printable
from mir_analysis.ide.source.values import mark_of, tracer_of
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.snapshot import Document
from mir_analysis.syntax.debug_info import DebugInfo, SourcePlace, printed_location
from mir_analysis.text import Position, Range
from mir_analysis.unit import Unit

_NODE = re.compile(r"![0-9]+|!DILocation\((?:[^()]|\([^()]*+\))*+\)")


class SourceTarget(NamedTuple):
    """A line to open, from 0."""

    path: Path
    line: int


class _NodeMention(NamedTuple):
    """A location with the calls that it is inlined at, or a variable with its declaration."""

    range: Range
    places: list[SourcePlace]
    variable: str = ""


def location_of(document: Document, unit: Unit, instr: MachineInstr) -> list[SourcePlace]:
    """The instruction's place, and then each call that it was inlined at."""
    if unit.section.is_dump:
        return _printed_on(document, unit.section.body_line + unit.machine.row(instr))
    return tracer_of(unit).debug_info.location(mark_of(instr, "debug-location"))


def source_hover(document: Document, position: Position) -> tuple[Range, str] | None:
    mention = _mention_at(document, position)
    if mention is None:
        return None
    files, parts = SourceFiles(document.folder), []
    lead = f"Variable {markdown.code(printable(mention.variable))}, at " if mention.variable else ""
    for place in mention.places:
        parts.append(lead + _in_words(place))
        found = files.find(place.file)
        if found and found.is_changed:
            parts[-1] += " (the file has changed since it was compiled)"
        if text := files.text(place):
            parts.append(markdown.table([[text]]))
        lead = "Inlined at "
    return mention.range, markdown.paragraphs(*parts)


def source_definition(document: Document, position: Position) -> SourceTarget | None:
    """The innermost place that has a line, and whose file is found."""
    mention, files = _mention_at(document, position), SourceFiles(document.folder)
    for place in mention.places if mention else ():
        found = files.find(place.file)
        if found and 0 < place.line <= len(found.lines):
            return SourceTarget(found.path, place.line - 1)
    return None


def _mention_at(document: Document, position: Position) -> _NodeMention | None:
    line, column = position
    text = document.lines[line] if line < len(document.lines) else ""
    node = next(
        (each for each in _NODE.finditer(text) if each.start() <= column < each.end()), None
    )
    if node is None:
        return None
    where = Range(Position(line, node.start()), Position(line, node.end()))
    debug_info = DebugInfo(document.module_at(line))
    if variable := debug_info.variable(node[0]):
        return _NodeMention(where, [variable.declared], variable.name)
    places = debug_info.location(node[0])
    if not places and text[: node.start()].endswith("debug-location "):
        places = _printed_on(document, line)
    return _NodeMention(where, places) if places else None


def _printed_on(document: Document, line: int) -> list[SourcePlace]:
    after_mark = document.lines[line].partition("debug-location ")[2]
    return printed_location(after_mark.partition(";")[2])


def _in_words(place: SourcePlace) -> str:
    function = f" in {markdown.code(printable(place.function))}" if place.function else ""
    if not place.line:
        return f"no particular line{function}"
    column = f":{place.column}" if place.column else ""
    return markdown.code(file_and_line(place) + column) + function

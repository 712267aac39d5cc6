"""A file's parts and their extents: its outline, what can be folded, and what to select next."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from mir_analysis.ide.navigation.mentions import mention_at
from mir_analysis.ide.navigation.names import on_line
from mir_analysis.snapshot import Document
from mir_analysis.syntax.yaml_parser import parse_field
from mir_analysis.text import Position, Range, has_content
from mir_analysis.unit import Unit

_CHECK = re.compile(r"\s*[;#]+\s*(?!(?:RUN|NOTE|TODO|FIXME|XFAIL|REQUIRES):)[A-Z][-\w]*(\{\w+\})?:")
_NAME_FIELD = re.compile(r"^name:[ \t].*", re.MULTILINE)


class OutlineItem(NamedTuple):
    name: str
    kind: Literal["module", "function", "block"]
    range: Range
    name_range: Range
    children: tuple["OutlineItem", ...] = ()


class Foldable(NamedTuple):
    first_line: int
    last_line: int
    is_comment: bool = False


def parts(document: Document) -> list[OutlineItem]:
    """The IR, and each function with its blocks."""
    if not document.is_mir:
        return []
    found = [*_modules(document), *(_function(document, unit) for unit in document.units)]
    return sorted(found, key=lambda part: part.range)


def function_names(text: str) -> Iterator[tuple[str, int]]:
    """Each with its line, from a glance at a file that is not open."""
    line = offset = 0
    for match in _NAME_FIELD.finditer(text):
        line, offset = line + text.count("\n", offset, match.start()), match.start()
        if name := parse_field("name", match[0].rstrip()).node.text:
            yield name, line


def foldables(document: Document) -> list[Foldable]:
    extents = [each.range for part in parts(document) for each in (part, *part.children)]
    extents += [place for unit in document.units for place in _fields(document, unit)]
    found = {Foldable(start.line, end.line) for start, end in extents}
    line = 0
    for is_check, run in groupby(bool(_CHECK.match(text)) for text in document.lines):
        first, line = line, line + len(list(run))
        if is_check:
            found.add(Foldable(first, line - 1, is_comment=True))
    return sorted(each for each in found if each.first_line < each.last_line)


def selections(document: Document, position: Position) -> list[Range]:
    """Ever larger ranges around a place, of which there is at least one."""
    mention = mention_at(document, position)
    around = [mention.range] if mention else []
    if unit := document.unit_at(position.line):
        function = _function(document, unit)
        around += _in_statement(unit, position.line)
        around += [function.range, *(block.range for block in function.children)]
        around += _fields(document, unit)
    else:
        around += [part.range for part in _modules(document)]
    around.append(_lines(document, position.line, position.line))
    chain: list[Range] = []
    holding = {place for place in around if place.start <= position <= place.end}
    for place in sorted(holding, key=lambda r: (-r.start.line, -r.start.column, r.end)):
        if not chain or chain[-1].end <= place.end:
            chain.append(place)
    return chain or [Range(position, position)]


def _modules(document: Document) -> Iterator[OutlineItem]:
    for file in document.files:
        if file.ir_text:
            line = file.ir_line
            extent = _lines(document, line, line + file.ir_text.count("\n"))
            yield OutlineItem("LLVM IR", "module", extent, _lines(document, line, line))


def _function(document: Document, unit: Unit) -> OutlineItem:
    top, span = unit.section.line, unit.context.header.name_span
    extent = Range(Position(top, 0), _fields(document, unit)[-1].end)
    named = document.locate(span, unit) if span else Range(extent.start, extent.start)
    name = (unit.name or "").strip() or "(unnamed)"
    return OutlineItem(name, "function", extent, named, tuple(_blocks(document, unit)))


def _blocks(document: Document, unit: Unit) -> Iterator[OutlineItem]:
    for block in unit.function.blocks:
        if label := block.label:
            line, (_, start, end) = unit.chunk_line(block.chunks.start), label.layout.head
            extent = _lines(document, line, unit.chunk_line(block.chunks.stop) - 1)
            yield OutlineItem(label.line[start:end], "block", extent, on_line(line, start, end))


def _fields(document: Document, unit: Unit) -> list[Range]:
    section, found = unit.section, []
    for key, row in section.rows.items():
        more = len(section.body.texts) if key == "body" else section.fields[key].count("\n")
        found.append(_lines(document, section.line + row, section.line + row + more))
    return found


def _in_statement(unit: Unit, line: int) -> Iterator[Range]:
    for index in unit.chunks_between(line, line):
        for statement in unit.function.chunks[index].line(line - unit.chunk_line(index)).statements:
            layout = statement.layout
            parts = (*layout.operands, *layout.marks, *layout.memory)
            yield from (on_line(line, token.start, token.end) for token in layout.tokens)
            yield from (on_line(line, part.start, part.end) for part in parts)
            yield on_line(line, layout.start, layout.end)


def _lines(document: Document, first: int, last: int) -> Range:
    """Without the indent, nor the blank lines and YAML comments at the end."""
    lines = document.lines
    while last > first and not has_content(lines[last], "#"):
        last -= 1
    indent = len(lines[first]) - len(lines[first].lstrip())
    return Range(Position(first, indent), Position(last, len(lines[last])))

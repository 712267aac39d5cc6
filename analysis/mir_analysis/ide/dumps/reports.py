"""Finds the instruction, block or function that each of the verifier's reports is about."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from mir_analysis.dump.reports import Report, reports
from mir_analysis.dump.spelling import SLOT_PREFIX, in_place, indent_of
from mir_analysis.snapshot import Document
from mir_analysis.syntax.line import parse_line
from mir_analysis.text import Position, Range
from mir_analysis.unit import Unit

_BLOCK = re.compile(r"%bb\.([0-9]{1,9})")


class Placed(NamedTuple):
    """`own` is the report's first line, and also `range` if the text has no dump for it."""

    report: Report
    range: Range
    own: Range
    unit: Unit | None


def placed_reports(document: Document) -> Iterator[Placed]:
    seen: Counter[object] = Counter()
    for report in reports(document.bare_lines):
        own = _whole(document, report.lines.start)
        unit = document.unit_at(report.lines.start)
        if unit is None or unit.name != report.details.get("function"):
            yield Placed(report, own, own, None)
            continue
        # Equal instructions get equal reports, in order.
        alike = (unit, report.message, *report.details.values(), report.operand)
        yield Placed(report, _place(document, unit, report, seen[alike]), own, unit)
        seen[alike] += 1


def slot_of(line: str) -> int | None:
    prefix = SLOT_PREFIX.match(line)
    return int(prefix[1]) if prefix and prefix[1] else None


def slot_lines(document: Document, unit: Unit) -> dict[int, int]:
    first = unit.section.body_line
    lines = range(first, first + len(unit.section.body.texts))
    return {
        slot: line for line in lines if (slot := slot_of(document.bare_lines[line])) is not None
    }


def _place(document: Document, unit: Unit, report: Report, earlier: int) -> Range:
    named = _BLOCK.match(report.details.get("basic block", ""))
    index = unit.function.block_numbered.get(int(named[1])) if named else None
    if index is None:
        return _whole(document, unit.section.line)
    chunks = unit.function.blocks[index].chunks
    block = range(unit.chunk_line(chunks.start), unit.chunk_line(chunks.stop))
    printed = report.details.get("instruction", "")
    slot, wanted = slot_of(printed), _essence(printed, unit)
    candidates = [
        line for line in block if wanted and _essence(document.bare_lines[line], unit) == wanted
    ]
    if slot is not None:
        at_slot = [line for line in block if slot_of(document.bare_lines[line]) == slot]
        candidates = [line for line in candidates if line in at_slot] or candidates or at_slot
    if not candidates:
        return _whole(document, block.start)
    line = candidates[min(earlier, len(candidates) - 1)]
    return _operand(unit, line, report.operand) or _whole(document, line)


def _essence(line: str, unit: Unit) -> list[str]:
    return in_place(line, unit.context.target).replace("{", "").split()


def _operand(unit: Unit, line: int, index: int | None) -> Range | None:
    text = unit.section.body.texts[line - unit.section.body_line]
    found = next(iter(parse_line(text).instructions), None)
    if found is None or index is None or index >= len(found.layout.operands):
        return None
    part = found.layout.operands[index]
    return Range(Position(line, part.start), Position(line, part.end))


def _whole(document: Document, line: int) -> Range:
    text = document.bare_lines[line].rstrip()
    return Range(Position(line, min(indent_of(text), len(text))), Position(line, len(text)))

"""Where the slot indexes, blocks and registers of a report or a live interval are in the dump."""

import re

from mir_analysis.ide.dumps.hover import WORD, about
from mir_analysis.ide.dumps.reports import slot_lines
from mir_analysis.snapshot import Document
from mir_analysis.text import Position, Range

_NAME = re.compile(r"%(?:bb\.(?P<block>[0-9]{1,9})|\w++)")


def origins(document: Document, position: Position) -> list[Range]:
    line, column = position
    unit, _ = about(document, line)
    if unit is None or unit.chunks_between(line, line):
        return []

    def under_cursor(pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.finditer(document.bare_lines[line])
        return next((each for each in found if each.start() <= column <= each.end()), None)

    name, word = under_cursor(_NAME), under_cursor(WORD)
    there = None
    if name and not name["block"]:
        mentions = unit.facts.occurrences(name[0])
        return [document.locate(each.span, unit) for each in mentions if each.operand.flags.is_def]
    if name and (index := unit.function.block_numbered.get(int(name["block"]))) is not None:
        there = unit.chunk_line(unit.function.blocks[index].chunks.start)
    elif word and word["index"]:
        there = slot_lines(document, unit).get(int(word["index"]))
    return [] if there is None else [Range(Position(there, 0), Position(there, 0))]

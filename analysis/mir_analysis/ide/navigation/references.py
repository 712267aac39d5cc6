"""Where a name is mentioned, for lists of references and for highlights.

`$exec` may be on every line of a large function. Registers are therefore found by the columns
that all lines of a shape share, and only one line of each shape is parsed.

Guarded by tests/ide/test_references.py, which compares this with `mentions_of`.
"""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from mir_analysis.cancel import checkpoint
from mir_analysis.ide.navigation.mentions import (
    header_mentions,
    in_line,
    is_spelling_of,
    matcher,
    mentions_of,
)
from mir_analysis.ide.navigation.names import Access, Name, Sort
from mir_analysis.snapshot import Document
from mir_analysis.syntax.shapes import LineShape
from mir_analysis.unit import Unit


class NameReference(NamedTuple):
    line: int
    start: int
    end: int
    access: Access


def references(document: Document, name: Name, line: int, lines: range) -> list[NameReference]:
    """The places of what `mentions_of` gives."""
    unit = document.unit_at(line) if name.sort in (Sort.VIRTUAL, Sort.PHYSICAL) else None
    if unit:
        mentions = header_mentions(document, unit, name, lines)
    else:
        mentions = mentions_of(document, name, line, lines)
    found = [NameReference(m.line, m.start, m.end, m.access) for m in mentions]
    if unit:
        found += _in_body(unit, name, lines)
    return sorted(found, key=lambda each: each[:2])


def _in_body(unit: Unit, name: Name, lines: range) -> Iterator[NameReference]:
    is_wanted = cache(partial(is_spelling_of, matcher(name, unit)))
    registers: dict[LineShape, list[tuple[int, int, Access]]] = {}
    needle = "$" if name.sort is Sort.PHYSICAL else str(name.key)
    for index in unit.chunks_between(lines.start, lines.stop - 1):
        checkpoint()
        chunk, top = unit.function.chunks[index], unit.chunk_line(index)
        for row, (text, shape) in enumerate(zip(chunk.texts, chunk.shapes, strict=True)):
            if needle not in text:
                continue
            if shape not in registers:
                mentions = in_line(chunk.line(row), top + row, None, name.sort)
                registers[shape] = [(m.start, m.end, m.access) for m in mentions]
            for start, end, access in registers[shape]:
                if needle in (spelling := text[start:end]) and is_wanted(spelling):
                    yield NameReference(top + row, start, end, access)

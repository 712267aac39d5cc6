"""Completion: what may be written at the cursor, on a line that need not parse."""

from itertools import islice
from typing import NamedTuple

from mir_analysis.ide.completion.body import in_body, whole_name
from mir_analysis.ide.completion.header import in_header
from mir_analysis.ide.completion.items import LIMIT, Item
from mir_analysis.ide.completion.run_lines import in_run_line
from mir_analysis.ide.cursor import body_at, cursor_at
from mir_analysis.snapshot import Document
from mir_analysis.text import Position, Range


class Completions(NamedTuple):
    """The best few, best first. Each replaces `range`, which includes any sigil."""

    range: Range
    items: list[Item]


def completions(document: Document, position: Position) -> Completions:
    line, column = position
    if not document.is_mir or document.is_dump:
        return Completions(Range(position, position), [])
    whole = None
    if on_run_line := in_run_line(document, position):
        typed, items = on_run_line
    elif cursor := cursor_at(document, position):
        typed, items = in_body(cursor)
        whole = whole_name(cursor, typed)
    elif body_at(document, position) is None:
        typed, items = in_header(document, position)
    else:
        typed, items = "", ()
    unique = {item.label: item for item in islice(items, LIMIT)}
    # Enter accepts the first item, which must not change a name that is typed in full.
    if unique and (first := unique.get(typed, whole)):
        unique = {typed: first} | unique
    replaced = Range(Position(line, column - len(typed)), position)
    return Completions(replaced, list(unique.values())[:LIMIT])

"""Navigation through the protocol, on a text with `‸` for the cursor and `«…»` for the answers."""

import re

from lsprotocol import types

from support import CURSOR, wrap


async def opened(editor, source, **options):
    """Returns the text without marks, the cursor, and the text without the cursor."""
    marked = wrap(source, **options)
    plain = re.sub("[«»]", "", marked)
    above = plain.partition(CURSOR)[0].split("\n")
    text = plain.replace(CURSOR, "")
    if hasattr(editor, "encoding"):
        editor.replace(None, text)
    else:
        await editor.start(text)
    cursor = types.Position(len(above) - 1, editor.width(above[-1]))
    return text, cursor, marked.replace(CURSOR, "")


def edited(text, edits):
    """For texts in which every character is one UTF-16 unit."""
    lines = text.split("\n")

    def offset(position):
        return sum(len(line) + 1 for line in lines[: position.line]) + position.character

    for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
        text = text[: offset(edit.range.start)] + edit.new_text + text[offset(edit.range.end) :]
    return text


def applied(text, change):
    edits = change.document_changes[0].edits if change.document_changes else None
    return edited(text, edits or next(iter(change.changes.values())))


def with_marks(text, ranges):
    ends = [(end, mark) for each in ranges for end, mark in ((each.start, "«"), (each.end, "»"))]
    return edited(text, [types.TextEdit(types.Range(end, end), mark) for end, mark in ends])

"""The actions and the command that turn a dump into a file that LLVM loads."""

from typing import Any

from lsprotocol import types

from mir_analysis.ide.dumps.conversion import convert, why_no_dump
from mir_analysis.ide.dumps.repair import repair
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.commands import action, buffer_and_line
from mir_ls.lsp.edits import edit_action
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.server import Server
from mir_ls.lsp.showing import show_text

CONVERT = "mir-ls.convertDump"
KIND = "mir-ls.dump"


def repairs(server: Server, buffer: Buffer, kind: str) -> list[Json]:
    """On any line, as the change is to the whole file."""
    fix = repair(buffer.document)
    return [edit_action(server, buffer, fix, kind)] if fix else []


def actions(buffer: Buffer, line: int) -> list[Json]:
    unit = buffer.document.unit_at(line)
    if not (unit and unit.section.is_dump):
        return []
    return [action("Convert this dump to a .mir file", KIND, CONVERT, buffer.uri, line)]


def convert_dump(server: Server, *arguments: Any) -> None:
    buffer, line = buffer_and_line(server, CONVERT, arguments)
    unit = buffer.document.unit_at(line)
    if not (unit and unit.section.is_dump):
        why = "the cursor is in no dump of llc's"
        if not buffer.document.units:
            why = why_no_dump(buffer.document)
        server.tell(types.MessageType.Info, f"mir-ls: {why}.")
        return
    text, notes = convert(buffer.document, [unit])
    show_text(server, f"{unit.name or 'function'}.mir", text)
    if notes:
        server.tell(types.MessageType.Info, f"mir-ls: {'; '.join(notes)}.")

"""The action and the command that open one function as a file of its own."""

from typing import Any

from lsprotocol import types

from mir_analysis.ide.extraction.extract import extract
from mir_analysis.text import Unreadable
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.commands import action, buffer_and_line, heading_at
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.server import Server
from mir_ls.lsp.showing import show_text

EXTRACT = "mir-ls.extractFunction"
KIND = "mir-ls.extract"


def actions(buffer: Buffer, line: int) -> list[Json]:
    unit = heading_at(buffer, line)
    if not (unit and unit.name) or unit.section.is_dump:
        return []
    return [action("Extract this function as a test", KIND, EXTRACT, buffer.uri, line)]


def extract_function(server: Server, *arguments: Any) -> None:
    """A third argument, "ir", keeps the function's IR body and debug info."""
    keep_ir = arguments[2:] == ("ir",)
    buffer, line = buffer_and_line(server, EXTRACT, arguments[:2] if keep_ir else arguments)
    unit = buffer.document.unit_at(line)
    if unit is None:
        server.tell(types.MessageType.Info, "mir-ls: the cursor is in no machine function.")
        return
    try:
        text, notes = extract(buffer.document, unit, keep_ir=keep_ir)
    except Unreadable as error:
        server.tell(types.MessageType.Warning, f"mir-ls: {error}.")
        return
    show_text(server, f"{unit.name or 'function'}.mir", text)
    if notes:
        server.tell(types.MessageType.Info, f"mir-ls: {'; '.join(notes)}.")

"""The allocation estimate as lenses, hover, hints and a command. None of them waits for it."""

import re
import tempfile
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from mir_analysis.ide import allocation_view as view
from mir_analysis.ide.hints import Hint
from mir_analysis.text import Position, Range
from mir_analysis.unit import Unit
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.server import Server

SHOW = "mir-ls.showAllocation"
#: Not under `source`, which editors leave out of their usual menu.
KIND = "mir-ls.allocation"


def lenses(server: Server, buffer: Buffer) -> list[Json]:
    """A function keeps its lens while it is allocated again, so that the lines do not jump."""
    return [
        {
            "range": buffer.write_range(_heading(unit)),
            "command": _command(
                buffer, unit, view.lens_title(unit, server.estimates.of(buffer.uri, unit))
            ),
        }
        for unit in buffer.document.units
        if server.settings.allocation and server.estimates.covers(buffer.uri, unit)
    ]


def actions(server: Server, buffer: Buffer, line: int) -> list[Json]:
    """Only above the body, or every instruction would get the editor's light bulb."""
    unit = buffer.document.unit_at(line)
    if not unit or line >= unit.section.body_line or not _ready(server, buffer, unit):
        return []
    title = "Show the allocated function (mir-ls estimate)"
    return [{"title": title, "kind": KIND, "command": _command(buffer, unit, title)}]


def describe(server: Server, buffer: Buffer, at: Range) -> str:
    unit = buffer.document.unit_at(at.start.line)
    if unit and (estimate := _ready(server, buffer, unit)):
        return view.describe_allocation(buffer.document, unit, estimate, at, buffer.address)
    return ""


def hints(server: Server, buffer: Buffer, first_line: int, last_line: int) -> list[Hint]:
    return [
        hint
        for unit in buffer.document.units
        if (estimate := _ready(server, buffer, unit))
        for hint in view.register_hints(unit, estimate, first_line, last_line)
    ]


def show(server: Server, *arguments: Any) -> None:
    match arguments:
        case (str(uri), int(line)) if uri in server.buffers:
            buffer = server.buffers[uri]
        case _:
            raise JsonRpcInvalidParams(f"{SHOW} takes an open document's URI and a line, from 0")
    unit = buffer.document.unit_at(line)
    if not unit or not server.estimates.covers(uri, unit):
        server.tell(types.MessageType.Info, "mir-ls has no allocation for this function.")
    elif estimate := _ready(server, buffer, unit):
        _open(server, unit, view.allocated_text(buffer.document, unit, estimate))
    else:
        server.tell(types.MessageType.Info, view.lens_title(unit, server.estimates.of(uri, unit)))


def _open(server: Server, unit: Unit, text: str) -> None:
    name = re.sub(r"\W", "_", unit.name or "function", flags=re.ASCII)[:60]
    try:
        # A new folder each time, since an editor may still show the last file.
        folder = server.until_shutdown.enter_context(
            tempfile.TemporaryDirectory(prefix="mir-ls-", ignore_cleanup_errors=True)
        )
        path = Path(folder, f"{name}.estimate.mir")
        path.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        server.tell(types.MessageType.Error, f"mir-ls cannot write the allocated function: {error}")
        return
    if not server.client_can("window.show_document.support"):
        server.tell(types.MessageType.Info, f"The allocated function is in {path}")
        return
    top = types.Position(_heading(unit).start.line, 0)
    server.window_show_document(
        types.ShowDocumentParams(path.as_uri(), take_focus=True, selection=types.Range(top, top))
    )


def _ready(server: Server, buffer: Buffer, unit: Unit) -> view.Estimate | None:
    result = server.estimates.of(buffer.uri, unit) if server.settings.allocation else None
    return result if isinstance(result, view.Estimate) else None


def _heading(unit: Unit) -> Range:
    start = Position(unit.section.line + unit.section.rows.get("name", 0), 0)
    return Range(start, start)


def _command(buffer: Buffer, unit: Unit, title: str) -> Json:
    return {"title": title, "command": SHOW, "arguments": [buffer.uri, _heading(unit).start.line]}

"""The command that gives an editor the page of pictures. It never waits for a long allocation."""

from typing import Any

from pygls.exceptions import JsonRpcInvalidParams

from mir_analysis.faults import contained
from mir_analysis.ide.allocation.view import Estimate, is_allocatable
from mir_analysis.ide.pictures.picture import estimate_of, picture
from mir_analysis.regalloc.events import Refusal
from mir_analysis.unit import Unit
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.server import Server
from mir_ls.report import page

_PICTURE = "mir-ls.picture"
# The lines that one request may allocate by itself, while other requests wait.
_MOST_LINES = 300


def register(server: Server) -> None:
    server.command(_PICTURE)(_answer)


def _answer(server: Server, *arguments: Any) -> Json | None:
    match arguments:
        case (str(uri), int() | None as line):
            pass
        case (str(uri),):
            line = None
        case _:
            raise JsonRpcInvalidParams(f"{_PICTURE} takes a URI, and a line from 0 or null")
    if buffer := server.buffers.get(uri):
        with contained():
            return _page(server, buffer, line)
    return None


def _page(server: Server, buffer: Buffer, line: int | None) -> Json | None:
    document = buffer.document
    units = document.units if line is None else list(filter(None, [document.unit_at(line)]))
    if not units:
        return None
    is_small = sum(len(unit.section.body.texts) for unit in units) <= _MOST_LINES
    pictures = [
        picture(document, unit, _estimate(server, buffer, unit, is_small)) for unit in units
    ]
    name = pictures[0].name if len(pictures) == 1 else None
    return {"html": page(name or f"{len(pictures)} functions", pictures), "function": name}


def _estimate(
    server: Server, buffer: Buffer, unit: Unit, is_small: bool
) -> Estimate | Refusal | None:
    if not server.settings.allocation or not is_allocatable(unit):
        return None
    if ready := server.estimates.of(buffer.uri, unit):
        return ready
    return (
        estimate_of(unit) if is_small else Refusal("it is not ready yet, so spills are not marked")
    )

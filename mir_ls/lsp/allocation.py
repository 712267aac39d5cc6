"""The allocation estimate as lenses, hover, hints and a command. None of them waits for it."""

from typing import Any

from lsprotocol import types

from mir_analysis.ide.allocation import view
from mir_analysis.ide.pressure.hints import Hint
from mir_analysis.text import Range
from mir_analysis.unit import Unit
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.commands import action, buffer_and_line, command, heading_at, lens
from mir_ls.lsp.llc.views import COMPARE
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.server import Server
from mir_ls.lsp.showing import show_text

SHOW = "mir-ls.showAllocation"
#: Not under `source`, which editors leave out of their usual menu.
KIND = "mir-ls.allocation"


def lenses(server: Server, buffer: Buffer) -> list[Json]:
    """A function keeps its lens while it is allocated again, so that the lines do not jump."""
    return [
        _lens(server, buffer, unit)
        for unit in buffer.document.units
        if server.settings.allocation and server.estimates.covers(buffer.uri, unit)
    ]


def actions(server: Server, buffer: Buffer, line: int) -> list[Json]:
    unit = heading_at(buffer, line)
    if not unit or not _ready(server, buffer, unit):
        return []
    title = "Show the allocated function (mir-ls estimate)"
    return [action(title, KIND, SHOW, buffer.uri, unit.section.name_line)]


def describe(server: Server, buffer: Buffer, at: Range) -> str:
    unit = buffer.document.unit_at(at.start.line)
    if unit and (estimate := _ready(server, buffer, unit)):
        return view.describe_allocation(buffer.document, unit, estimate, at, buffer.address)
    return ""


def hints(server: Server, buffer: Buffer, first_line: int, last_line: int) -> list[Hint]:
    return [
        hint
        for unit in buffer.document.units_between(first_line, last_line)
        if (estimate := _ready(server, buffer, unit))
        for hint in view.register_hints(unit, estimate, first_line, last_line)
    ]


def show(server: Server, *arguments: Any) -> None:
    buffer, line = buffer_and_line(server, SHOW, arguments)
    uri = buffer.uri
    unit = buffer.document.unit_at(line)
    if not unit or not server.estimates.covers(uri, unit):
        server.tell(types.MessageType.Info, "mir-ls has no allocation for this function.")
    elif estimate := _ready(server, buffer, unit):
        text = view.allocated_text(buffer.document, unit, estimate)
        name = f"{unit.name or 'function'}.estimate.mir"
        show_text(server, name, text, unit.section.name_line)
    else:
        server.tell(types.MessageType.Info, view.lens_title(unit, server.estimates.of(uri, unit)))


def _ready(server: Server, buffer: Buffer, unit: Unit) -> view.Estimate | None:
    result = server.estimates.of(buffer.uri, unit) if server.settings.allocation else None
    return result if isinstance(result, view.Estimate) else None


def _lens(server: Server, buffer: Buffer, unit: Unit) -> Json:
    line = unit.section.name_line
    if summary := buffer.llc_summaries.get(unit):
        return lens(line, command(summary, COMPARE, buffer.uri, line))
    title = view.lens_title(unit, server.estimates.of(buffer.uri, unit))
    return lens(line, command(title, SHOW, buffer.uri, line))

"""Inlay hints: pressure, branches, registers and operand names."""

from lsprotocol import types

from mir_analysis.faults import contained
from mir_analysis.ide.divergence.marks import branch_hints
from mir_analysis.ide.pressure.hints import pressure_hints
from mir_analysis.ide.pressure.tooltips import hint_tooltip
from mir_ls.lsp import (
    allocation,
    completion,
    running,
)
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.edits import can_resolve, stamp, stamped
from mir_ls.lsp.markup import markup
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.requests import on_buffer
from mir_ls.lsp.server import Server


def register(server: Server) -> None:
    on_buffer(server, types.TEXT_DOCUMENT_INLAY_HINT, _inlay_hints)
    server.feature(types.INLAY_HINT_RESOLVE)(_resolve_hint)


def _inlay_hints(server: Server, buffer: Buffer, params: types.InlayHintParams) -> list[Json]:
    """Tooltips are costly, so they wait for `inlayHint/resolve`."""
    start, end = buffer.read_range(params.range)
    lines = buffer.document, start.line, end.line
    pressures = pressure_hints(*lines) if server.settings.pressure_hints else []
    branches = branch_hints(*lines) if server.settings.divergence_hints else []
    registers = (
        allocation.hints(server, buffer, *lines[1:]) if server.settings.register_hints else []
    )
    values = running.hints(server, buffer, *lines[1:]) if server.settings.value_hints else []
    shared: Json = {"paddingLeft": True}
    if can_resolve(server, "inlay_hint", "tooltip"):
        shared["data"] = stamp(buffer)
    names = completion.hints(buffer, *lines[1:]) if server.settings.operand_hints else []
    others = [
        {"position": buffer.write_position(hint.position), "label": hint.label, **shared}
        for hint in pressures
    ] + [
        {"position": buffer.write_position(hint.position), "label": hint.label, "paddingLeft": True}
        for hint in branches + registers + values
    ]
    return names + others


def _resolve_hint(server: Server, hint: types.InlayHint) -> types.InlayHint:
    buffer, _ = stamped(server, hint.data)
    if buffer is None:
        return hint
    with contained():
        if tooltip := hint_tooltip(buffer.document, buffer.read_position(hint.position).line):
            hint.tooltip = types.MarkupContent(*markup(server, tooltip))
    return hint

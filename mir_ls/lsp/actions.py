"""Code actions: quick fixes, and those of the other features."""

from lsprotocol import types

from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.text import Position
from mir_ls.lsp import (
    action_commands,
    allocation,
    comparing,
    dumps,
    extraction,
    folds,
    moves,
    starting,
    tidying,
)
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.diagnostics import as_json
from mir_ls.lsp.edits import edit_action
from mir_ls.lsp.llc import check_lines, hazards, reducing, views
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.requests import on_buffer
from mir_ls.lsp.server import Server

_QUICK_FIX = types.CodeActionKind.QuickFix


def register(server: Server) -> None:
    features = (allocation, views, dumps, reducing, comparing, extraction, moves)
    kinds = [_QUICK_FIX, folds.REWRITE, folds.ON_SAVE, *(each.KIND for each in features)]
    actions = types.CodeActionOptions([*kinds, *tidying.KINDS], resolve_provider=True)
    on_buffer(server, types.TEXT_DOCUMENT_CODE_ACTION, _code_actions, actions)
    server.feature(types.CODE_ACTION_RESOLVE)(_resolve_action)
    server.command(action_commands.APPLY_EDIT)(action_commands.apply_edit)


def _code_actions(server: Server, buffer: Buffer, params: types.CodeActionParams) -> list[Json]:
    only = params.context.only or ()

    def is_wanted(kind: str) -> bool:
        return not only or any(f"{kind}.".startswith(f"{asked}.") for asked in only)

    start, end = buffer.read_range(params.range)
    found: list[Json] = []
    if is_wanted(_QUICK_FIX.value):
        found += comparing.debug_actions(buffer, start.line, _QUICK_FIX)
        found += dumps.repairs(server, buffer, _QUICK_FIX)
        found += _quick_fixes(server, buffer, start, end)
        found += check_lines.fixes(buffer, start.line, end.line, _QUICK_FIX)
        found += starting.actions(buffer, _QUICK_FIX)
    if is_wanted(folds.REWRITE):
        found += folds.actions(server, buffer, start.line)
    if is_wanted(moves.KIND):
        found += moves.actions(server, buffer, start.line)
    if is_wanted(allocation.KIND):
        found += allocation.actions(server, buffer, start.line)
    if is_wanted(views.KIND):
        found += views.actions(server, buffer, start.line)
        found += hazards.actions(server, buffer, start.line)
        found += check_lines.actions(server, buffer, start.line)
    if is_wanted(reducing.KIND):
        found += reducing.actions(server, buffer, start.line, params.context.diagnostics)
    if is_wanted(comparing.KIND):
        found += comparing.actions(buffer, start.line)
    if is_wanted(dumps.KIND):
        found += dumps.actions(buffer, start.line)
    if is_wanted(extraction.KIND):
        found += extraction.actions(buffer, start.line)
    if folds.ON_SAVE in only:
        found += folds.on_save(server, buffer)
    found += tidying.actions(server, buffer, start.line, is_wanted, asked=bool(only))
    return action_commands.for_client(server, buffer, found)


def _resolve_action(server: Server, action: types.CodeAction) -> Json | types.CodeAction:
    if action.kind == moves.KIND:
        return moves.resolve(server, action)
    resolve = tidying.resolve if action.kind in tidying.KINDS else folds.resolve
    return resolve(server, action)


def _quick_fixes(server: Server, buffer: Buffer, start: Position, end: Position) -> list[Json]:
    """The fixes on the lines asked about, so that the cursor need not be on the very token."""
    sourced = [(found, "mir-ls") for found in diagnostics(buffer.document)]
    sourced += ((found, source) for source, each in buffer.findings.values() for found in each)
    offered = [
        (fix, found, source)
        for found, source in sourced
        if found.range.start.line <= end.line and start.line <= found.range.end.line
        for fix in found.fixes
    ]
    # Editors select the first.
    offered.sort(key=lambda offer: offer[0].is_last_resort)
    return [
        edit_action(server, buffer, fix, _QUICK_FIX)
        | {"diagnostics": [as_json(buffer, found) | {"source": source}]}
        | ({"isPreferred": False} if fix.is_last_resort else {})
        for fix, found, source in offered
    ]

"""Definitions, references, highlights and rename."""

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from mir_analysis.ide.diagnostics import QuickFix
from mir_analysis.ide.navigation.definitions import definitions
from mir_analysis.ide.navigation.mentions import mention_at
from mir_analysis.ide.navigation.names import Access
from mir_analysis.ide.navigation.references import NameReference, references
from mir_analysis.ide.navigation.rename import RenameError, renamable_at, rename, rename_warning
from mir_analysis.ide.source.locations import source_definition
from mir_analysis.text import Position
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.edits import workspace_edit
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.requests import on_buffer
from mir_ls.lsp.server import Server

_HIGHLIGHTS = {
    Access.READ: types.DocumentHighlightKind.Read,
    Access.WRITE: types.DocumentHighlightKind.Write,
}
# Editors ask for highlights at every move of the cursor, and `$exec` may be on all 50,000 lines.
_HIGHLIGHT_REACH = 1000


def register(server: Server) -> None:
    on_buffer(server, types.TEXT_DOCUMENT_DEFINITION, _definitions)
    on_buffer(server, types.TEXT_DOCUMENT_REFERENCES, _references)
    on_buffer(server, types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT, _highlights)
    on_buffer(server, types.TEXT_DOCUMENT_PREPARE_RENAME, _prepare_rename)
    on_buffer(server, types.TEXT_DOCUMENT_RENAME, _rename)


def _definitions(_: Server, buffer: Buffer, params: types.DefinitionParams) -> list[Json]:
    position = buffer.read_position(params.position)
    if target := source_definition(buffer.document, position):
        start = {"line": target.line, "character": 0}
        return [{"uri": target.path.as_uri(), "range": {"start": start, "end": start}}]
    found = definitions(buffer.document, position)
    return [{"uri": buffer.uri, "range": buffer.write_range(place)} for place in found]


def _references(_: Server, buffer: Buffer, params: types.ReferenceParams) -> list[Json]:
    left_out = () if params.context.include_declaration else (Access.DECLARE, Access.WRITE)
    return [
        {"uri": buffer.uri, "range": _range(buffer, mention)}
        for mention in _mentions(buffer, params.position, len(buffer.document.lines))
        if mention.access not in left_out
    ]


def _highlights(_: Server, buffer: Buffer, params: types.DocumentHighlightParams) -> list[Json]:
    return [
        {
            "range": _range(buffer, mention),
            "kind": _HIGHLIGHTS.get(mention.access, types.DocumentHighlightKind.Text),
        }
        for mention in _mentions(buffer, params.position, _HIGHLIGHT_REACH)
    ]


def _mentions(buffer: Buffer, position: types.Position, reach: int) -> list[NameReference]:
    document = buffer.document
    here = mention_at(document, buffer.read_position(position))
    if here is None:
        return []
    lines = range(max(0, here.line - reach), here.line + reach)
    return references(document, here.name, here.line, lines)


def _range(buffer: Buffer, mention: NameReference) -> Json:
    line, start, end, _ = mention
    write = buffer.write_position
    return {"start": write(Position(line, start)), "end": write(Position(line, end))}


def _prepare_rename(
    _: Server, buffer: Buffer, params: types.PrepareRenameParams
) -> Json | JsonRpcException:
    try:
        here = renamable_at(buffer.document, buffer.read_position(params.position))
    except RenameError as error:
        return _refusal(error)
    # The range must hold the cursor, which may be on the prefix.
    placeholder = buffer.document.lines[here.line][here.start : here.end]
    return {"range": buffer.write_range(here.range), "placeholder": placeholder}


def _rename(server: Server, buffer: Buffer, params: types.RenameParams) -> Json | JsonRpcException:
    position = buffer.read_position(params.position)
    try:
        edits = rename(buffer.document, position, params.new_name)
    except RenameError as error:
        return _refusal(error)
    if warning := rename_warning(buffer.document, position, params.new_name):
        server.tell(types.MessageType.Warning, f"mir-ls: {warning}.")
    return workspace_edit(server, buffer, QuickFix("Rename", tuple(edits)))


def _refusal(error: RenameError) -> JsonRpcException:
    return JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed.value)

"""Symbols, folding ranges and selection ranges."""

from collections.abc import Iterator
from heapq import nsmallest
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path

from mir_analysis.ide.structure import OutlineItem, foldables, parts, selections
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.requests import on_buffer
from mir_ls.lsp.server import Server
from mir_ls.lsp.workspace_index import WorkspaceIndex

_KINDS = {
    "module": types.SymbolKind.Module,
    "function": types.SymbolKind.Function,
    "block": types.SymbolKind.Namespace,
}
_MOST_SYMBOLS = 500


def register(server: Server) -> None:
    on_buffer(server, types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, _symbols)
    on_buffer(server, types.TEXT_DOCUMENT_FOLDING_RANGE, _folding_ranges)
    on_buffer(server, types.TEXT_DOCUMENT_SELECTION_RANGE, _selection_ranges)
    index = WorkspaceIndex()

    @server.feature(types.WORKSPACE_SYMBOL)
    def workspace_symbols(params: types.WorkspaceSymbolParams) -> list[Json]:
        query = params.query.lower()
        found = (each for each in _functions(server, index) if _has_letters(each["name"], query))
        return nsmallest(_MOST_SYMBOLS, found, key=lambda each: query not in each["name"].lower())


def _symbols(server: Server, buffer: Buffer, _: types.DocumentSymbolParams) -> list[Json]:
    found = parts(buffer.document)
    if server.client_can("text_document.document_symbol.hierarchical_document_symbol_support"):
        return [_nested(buffer, part) for part in found]
    return [_flat(buffer, each) for part in found for each in (part, *part.children)]


def _nested(buffer: Buffer, part: OutlineItem) -> Json:
    return {
        "name": part.name,
        "kind": _KINDS[part.kind],
        "range": buffer.write_range(part.range),
        "selectionRange": buffer.write_range(part.name_range),
        "children": [_nested(buffer, child) for child in part.children],
    }


def _flat(buffer: Buffer, part: OutlineItem) -> Json:
    location = {"uri": buffer.uri, "range": buffer.write_range(part.name_range)}
    return {"name": part.name, "kind": _KINDS[part.kind], "location": location}


def _functions(server: Server, index: WorkspaceIndex) -> Iterator[Json]:
    for buffer in server.buffers.values():
        yield from (_flat(buffer, p) for p in parts(buffer.document) if p.kind == "function")
    uris = list(server.workspace.folders) or [server.workspace.root_uri or ""]
    roots = [Path(path) for uri in uris if (path := to_fs_path(uri))]
    opened = {Path(path) for uri in server.buffers if (path := to_fs_path(uri))}
    for file, functions in index.scan(roots).items():
        uri = file.as_uri()
        for name, line in () if file in opened else functions:
            start = {"line": line, "character": 0}
            location = {"uri": uri, "range": {"start": start, "end": start}}
            yield {"name": name, "kind": _KINDS["function"], "location": location}


def _has_letters(name: str, query: str) -> bool:
    letters = iter(name.lower())
    return all(letter in letters for letter in query)


def _folding_ranges(_: Server, buffer: Buffer, __: types.FoldingRangeParams) -> list[Json]:
    comment = {"kind": types.FoldingRangeKind.Comment}
    return [
        {"startLine": first, "endLine": last, **(comment if is_comment else {})}
        for first, last, is_comment in foldables(buffer.document)
    ]


def _selection_ranges(_: Server, buffer: Buffer, params: types.SelectionRangeParams) -> list[Json]:
    found = []
    for position in params.positions:
        outer: Json = {}
        for place in reversed(selections(buffer.document, buffer.read_position(position))):
            outer = {"range": buffer.write_range(place), **({"parent": outer} if outer else {})}
        found.append(outer)
    return found

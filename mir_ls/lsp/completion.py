"""Completion, signature help and operand-name hints, in the protocol's terms."""

import re
from itertools import count

from lsprotocol import types

from mir_analysis.ide.completion import completions
from mir_analysis.ide.completion.items import Blank, Item, ItemKind
from mir_analysis.ide.opcodes import operand_hints, signature
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.requests import on_buffer
from mir_ls.lsp.server import Server

_KINDS = {
    ItemKind.OPCODE: types.CompletionItemKind.Function,
    ItemKind.REGISTER: types.CompletionItemKind.Variable,
    ItemKind.CLASS: types.CompletionItemKind.Class,
    ItemKind.INDEX: types.CompletionItemKind.Field,
    ItemKind.PLACE: types.CompletionItemKind.Reference,
    ItemKind.KEYWORD: types.CompletionItemKind.Keyword,
    ItemKind.KEY: types.CompletionItemKind.Property,
    ItemKind.VALUE: types.CompletionItemKind.EnumMember,
}
#: A client that lists no kinds knows only those of the protocol's first version.
_FIRST_KINDS = _KINDS | {ItemKind.VALUE: types.CompletionItemKind.Value}
_OFFSETS = (
    "text_document.signature_help.signature_information.parameter_information.label_offset_support"
)


def register(server: Server) -> None:
    sigils = types.CompletionOptions(trigger_characters=["%", "$", ".", ":", "@", "(", "="])
    on_buffer(server, types.TEXT_DOCUMENT_COMPLETION, _complete, sigils)
    separators = types.SignatureHelpOptions(trigger_characters=[" ", ","])
    on_buffer(server, types.TEXT_DOCUMENT_SIGNATURE_HELP, _signature_help, separators)


def hints(buffer: Buffer, first_line: int, last_line: int) -> list[Json]:
    return [
        {
            "position": buffer.write_position(hint.position),
            "label": hint.label,
            "kind": types.InlayHintKind.Parameter,
            "paddingRight": True,
        }
        for hint in operand_hints(buffer.document, first_line, last_line)
    ]


def _complete(server: Server, buffer: Buffer, params: types.CompletionParams) -> Json:
    """A list is never complete: another letter can bring in names that were held back."""
    position = buffer.read_position(params.position)
    found = completions(buffer.document, position)
    # The colon that ends a label, a key or `liveins` is followed by Enter or a space.
    before = buffer.document.lines[position.line][: position.column]
    if before.endswith(":") and "%" not in before:
        return {"isIncomplete": False, "items": []}
    # Only on a RUN line does a value follow `=` with no space.
    if before.endswith("=") and "RUN:" not in before:
        return {"isIncomplete": False, "items": []}
    has_snippets = server.client_can("text_document.completion.completion_item.snippet_support")
    replaced = buffer.write_range(found.range)
    knows_new_kinds = server.client_can("text_document.completion.completion_item_kind.value_set")
    kinds = _KINDS if knows_new_kinds else _FIRST_KINDS
    items = []
    for place, item in enumerate(found.items):
        is_snippet = bool(has_snippets) and any(isinstance(p, Blank) for p in item.pieces)
        items.append(
            {
                "label": item.label,
                "kind": kinds[item.kind],
                "filterText": item.label,
                "sortText": f"{place:03}",
                "textEdit": {
                    "range": replaced,
                    "newText": _snippet(item) if is_snippet else _plain(item),
                },
                **({"detail": item.detail} if item.detail else {}),
                **({"insertTextFormat": types.InsertTextFormat.Snippet} if is_snippet else {}),
            }
        )
    return {"isIncomplete": True, "items": items}


def _plain(item: Item) -> str:
    return "".join(p.name if isinstance(p, Blank) else p for p in item.pieces) or item.label


def _snippet(item: Item) -> str:
    stops = count(1)
    return "".join(
        f"${{{next(stops)}:{_escaped(p.name)}}}" if isinstance(p, Blank) else _escaped(p)
        for p in item.pieces
    )


def _escaped(text: str) -> str:
    return re.sub(r"[\\$}]", r"\\\g<0>", text)


def _signature_help(
    server: Server, buffer: Buffer, params: types.SignatureHelpParams
) -> Json | None:
    found = signature(buffer.document, buffer.read_position(params.position))
    if found is None:
        return None
    has_offsets = server.client_can(_OFFSETS)
    parameters = [
        {"label": [start, end] if has_offsets else found.label[start:end]}
        for start, end in found.parameters
    ]
    only = {"label": found.label, "parameters": parameters, "documentation": found.properties}
    return {"signatures": [only], "activeSignature": 0, "activeParameter": found.active}

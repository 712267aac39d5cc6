"""Symbols, folding and selection ranges, and semantic tokens."""

from lsprotocol import types

from editor import URI
from mir_ls.lsp.tokens import LEGEND

TEXT = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx90a %s
--- |
  define void @kernel() { ret void }
...
---
name: kernel
body: |
  ; GCN-LABEL: name: kernel
  ; GCN: S_NOP
  bb.0:
    %0:vgpr_32 = COPY /* 🙂 */ killed $vgpr0

  bb.1:
    S_ENDPGM 0
...
"""


async def test_document_symbols(editor):
    await editor.start(TEXT)
    params = types.DocumentSymbolParams(editor.document)
    module, function = await editor.client.text_document_document_symbol_async(params)
    assert (module.name, function.selection_range) == ("LLVM IR", editor.find(5, "kernel", TEXT))
    blocks = [(each.name, each.range.end.line) for each in function.children]
    assert blocks == [("bb.0", 10), ("bb.1", 13)]


async def test_workspace_symbols(editor, tmp_path):
    async def search(query):
        found = await editor.client.workspace_symbol_async(types.WorkspaceSymbolParams(query))
        return [(each.name, each.location.uri, each.location.range.start.line) for each in found]

    file = tmp_path / "other.mir"
    file.write_text("---\nname: 'kernel two'\n...\n---\nname: helper\n")
    (tmp_path / "other.yaml").write_text("name: kernel\n")
    await editor.start(TEXT)
    added = types.WorkspaceFoldersChangeEvent([types.WorkspaceFolder(tmp_path.as_uri(), "w")], [])
    editor.client.workspace_did_change_workspace_folders(
        types.DidChangeWorkspaceFoldersParams(added)
    )
    assert await search("Krnl") == [("kernel", URI, 5), ("kernel two", file.as_uri(), 1)]
    file.write_text("name: changed\n")
    assert await search("changed") == [("changed", file.as_uri(), 0)]


async def test_folding_ranges(editor):
    await editor.start(TEXT)
    params = types.FoldingRangeParams(editor.document)
    found = await editor.client.text_document_folding_range_async(params)
    lines = [(each.start_line, each.end_line) for each in found]
    assert lines == [(1, 2), (5, 13), (6, 13), (7, 8), (9, 10), (12, 13)]
    assert [each.start_line for each in found if each.kind == "comment"] == [7]


async def test_selection_ranges(editor):
    await editor.start(TEXT)
    register = editor.find(10, "$vgpr0", TEXT)
    params = types.SelectionRangeParams(editor.document, [register.start])
    [found] = await editor.client.text_document_selection_range_async(params)
    starts = []
    while found:
        starts.append(found.range.start)
        found = found.parent
    words = [(10, "$vgpr0"), (10, "killed"), (10, "%0"), (9, "bb.0"), (6, "body"), (5, "name")]
    assert starts == [editor.find(*each, TEXT).start for each in words]


async def test_semantic_tokens_in_a_range(editor):
    await editor.start(TEXT)
    params = types.SemanticTokensRangeParams(editor.document, editor.find(10, "COPY", TEXT))
    data = (await editor.client.text_document_semantic_tokens_range_async(params)).data
    kinds = [LEGEND.token_types[kind] for kind in data[3::5]]
    assert kinds == ["variable", "type", "function", "modifier", "parameter"]
    last = editor.find(10, "$vgpr0", TEXT).start
    assert (sum(data[::5]), sum(data[1::5]), data[-3]) == (last.line, last.character, 6)

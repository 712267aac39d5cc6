import pytest
from lsprotocol import types
from pytest_lsp import client_capabilities

from editor import URI
from navigating import opened
from support import wrap

LINE = 6
FMAC = "%1:vgpr_32 = V_FMAC_F32_e64 1, %0, 0, %0, 0, %0, 0, 0, implicit $mode, implicit $exec"


def with_line(line):
    return wrap(f"bb.0:\n  %0:vgpr_32 = IMPLICIT_DEF\n  {line}", header="")


def end_of(editor, text):
    return types.Position(LINE, editor.width(text.splitlines()[LINE]))


async def complete(editor, position):
    params = types.CompletionParams(editor.document, position)
    return await editor.client.text_document_completion_async(params)


@pytest.mark.parametrize(
    ("has_snippets", "inserted"),
    [
        (True, r"${1:vdst} = V_MOV_B32_e32 ${2:src0}, implicit \$exec"),
        (False, "vdst = V_MOV_B32_e32 src0, implicit $exec"),
    ],
)
async def test_an_opcode_brings_its_operands(editor, has_snippets, inserted):
    capabilities = client_capabilities("visual-studio-code")
    capabilities.text_document.completion.completion_item.snippet_support = has_snippets
    await editor.client.initialize_session(types.InitializeParams(capabilities))
    item = types.TextDocumentItem(URI, "mir", 0, with_line("V_MOV_B32_e3"))
    editor.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    first = (await complete(editor, types.Position(LINE, 99))).items[0]
    assert first.text_edit.new_text == inserted
    assert (first.insert_text_format == types.InsertTextFormat.Snippet) == has_snippets


async def test_a_long_list_is_cut_short_and_has_no_encodings(editor):
    text = with_line("V_")
    await editor.start(text)
    found = await complete(editor, end_of(editor, text))
    assert found.is_incomplete
    assert len(found.items) == 100
    assert not any("_gfx" in item.label for item in found.items)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
async def test_the_edit_replaces_the_sigil(editor, encoding):
    text = with_line("S_NOP 0, /* 😀 */ implicit $exe")
    await editor.start(text, encoding)
    edit = (await complete(editor, end_of(editor, text))).items[0].text_edit
    assert (edit.range, edit.new_text) == (editor.find(LINE, "$exe", text), "$exec")


async def test_signature_help(editor):
    text = with_line("%1:vgpr_32 = V_ADD_F32_e64 0, %0, ")
    await editor.start(text)
    params = types.SignatureHelpParams(editor.document, end_of(editor, text))
    found = await editor.client.text_document_signature_help_async(params)
    [only] = found.signatures
    label = only.parameters[found.active_parameter].label
    assert (label if isinstance(label, str) else only.label[slice(*label)]) == "src1_modifiers: imm"


@pytest.mark.parametrize("is_on", [True, False])
async def test_operand_names_are_hinted_on_request(editor, is_on):
    text = with_line("%1:vgpr_32 = V_MOV_B32_e32 7, implicit $exec")
    await editor.start(text, options={"hints": {"operands": True}} if is_on else None)
    lines = types.Range(types.Position(0, 0), types.Position(99, 0))
    params = types.InlayHintParams(editor.document, lines)
    hints = await editor.client.text_document_inlay_hint_async(params)
    names = [(h.position, h.label) for h in hints if h.kind == types.InlayHintKind.Parameter]
    assert names == [(editor.find(LINE, "7", text).start, "src0:")] * is_on


async def test_hover_on_an_opcode_and_on_a_modifier(editor):
    text = with_line(FMAC)
    await editor.start(text)
    place = editor.find(LINE, "V_FMAC_F32_e64", text)
    found = await editor.hover(place.start)
    assert found.range == place
    shown = found.contents.value
    assert shown.index("tied to vdst") < shown.index("implicit $exec") < shown.index("1 VGPR")
    modifier = await editor.hover(editor.find(LINE, "1, %0", text).start)
    assert modifier.contents.value == "`src0_modifiers` = 1: neg (1)"


IR = """
    @table = addrspace(1) global i32 0
    @"a b" = addrspace(1) global i32 0
    define void @f(ptr %out) {
    entry:
      %next = getelementptr i8, ptr %out, i64 4
      ret void
    }
"""


@pytest.mark.parametrize(
    ("line", "first"),
    [
        ("V_ADD_F32‸", ["V_ADD_F32_e32", "V_ADD_F32_e64", "V_ADD_F32_dpp"]),
        ("liveins: $sgpr4_‸", ["$sgpr4_sgpr5"]),
        ("S_NOP 0, implicit $vgpr4_‸", ["$vgpr4_vgpr5"]),
        ("$sgpr0 = S_MOV_B32 @‸", ["@f", "@table", '@"a b"']),
        ("$sgpr0 = S_MOV_B32 target-flags(amdgpu-abs32-lo) @ta‸", ["@table"]),
        ("S_NOP 0 :: (load (s32) from %ir.‸)", ["%ir.out", "%ir.next"]),
        ("S_NOP 0 :: (load (s32) from @t‸)", ["@table"]),
        ("bb.1 (%ir-block.‸):", ["%ir-block.entry"]),
    ],
)
async def test_what_is_offered_first(editor, line, first):
    _, cursor, _ = await opened(editor, f"bb.0:\n  {line}", ir=IR)
    items = sorted((await complete(editor, cursor)).items, key=lambda item: item.sort_text)
    assert [item.label for item in items[: len(first)]] == first

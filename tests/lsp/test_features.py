"""The real server, as pytest-lsp's client sees it with the capabilities of real editors."""

import asyncio

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from editor import KERNEL, UNITS, URI

MOVE, END = 7, 9


@pytest.mark.parametrize("encoding", UNITS)
async def test_columns_after_wide_characters(editor, encoding):
    await editor.start(encoding=encoding)
    assert await editor.diagnostics() == []
    before = (await editor.hints())[MOVE]
    assert before.position.character == editor.width(KERNEL.splitlines()[MOVE])

    register = editor.find(END, "%0")
    hover = await editor.hover(register.start)
    assert hover.range.start == register.start
    assert "vreg_64" in hover.contents.value

    editor.replace(editor.find(END, "sub1"), "sub0_sub1")
    assert "2" in before.label
    assert "3" in (await editor.hints())[MOVE].label

    editor.replace(editor.find(END, "sub1"), "oops")
    [error] = await editor.diagnostics()
    assert error.severity == types.DiagnosticSeverity.Error
    assert error.range.end == editor.find(END, "oops_sub1", KERNEL.replace("sub1", "oops_sub1")).end


@pytest.mark.parametrize("name", ["neovim@v0.11.0", "visual-studio-code", "emacs"])
async def test_a_quick_fix_mends_a_misspelt_opcode(editor, name):
    await editor.start(name=name)
    opcode = editor.find(MOVE, "V_MOV_B32_e32")
    editor.replace(opcode, "V_MOV_B32_e23")
    [error] = await editor.diagnostics()
    assert error.range == opcode
    assert await editor.actions(editor.find(END, "%0")) == []
    assert await editor.actions(opcode, only=["refactor"]) == []

    fix, *_ = await editor.actions(opcode)
    assert list(fix.diagnostics) == [error]
    if editor.client.capabilities.workspace.workspace_edit.document_changes:
        [change] = fix.edit.document_changes
        assert change.text_document.version == editor.version
        [edit] = change.edits
    else:
        [edit] = fix.edit.changes[URI]
    editor.replace(edit.range, edit.new_text)
    assert await editor.diagnostics() == []


async def test_hints_cover_the_lines_asked_for(editor):
    await editor.start()
    assert set(await editor.hints(MOVE, MOVE + 1)) == {MOVE, MOVE + 1}


async def test_a_tooltip_is_resolved_unless_the_text_has_changed(editor):
    await editor.start()
    hint = (await editor.hints())[MOVE]
    assert hint.tooltip is None
    assert "%1" in (await editor.client.inlay_hint_resolve_async(hint)).tooltip.value
    editor.replace(editor.find(1, "---"), "\n---")
    assert (await editor.client.inlay_hint_resolve_async(hint)).tooltip is None


async def test_replacing_the_whole_text_and_closing(editor):
    await editor.start()
    editor.replace(None, KERNEL.replace("S_NOP", "S_NOPE").replace("\n", "\r\n"))
    assert [error.range.start.line for error in await editor.diagnostics()] == [MOVE + 1]
    editor.client.text_document_did_close(types.DidCloseTextDocumentParams(editor.document))
    editor.version = None
    assert await editor.diagnostics() == []
    assert await editor.hover(editor.find(END, "%0").start) is None


async def test_a_file_of_rust_gets_nothing(editor):
    await editor.start("// MIR for `main` after built\n\nfn main() -> () {\n    bb0: {\n    }\n}\n")
    assert await editor.diagnostics() == []
    assert await editor.hints() == {}


async def test_changed_settings_refresh_the_hints(editor):
    await editor.start(options={"hints": {"pressure": False}, "llc": {"enabled": False}})
    assert await editor.hints() == {}
    editor.configure({"hints": {"pressure": True}})
    await asyncio.wait_for(editor.refreshed.wait(), 60)
    assert MOVE in await editor.hints()
    assert editor.client.messages == []


async def test_a_wrong_setting_is_reported_once_and_the_others_hold(editor):
    text = KERNEL.replace("amdgcn-amd-amdhsa", "nonesuch")
    await editor.start(text, options={"target": {"triple": "amdgcn", "cpu": 900}})
    assert await editor.diagnostics() == []
    assert MOVE in await editor.hints()
    assert [shown.message for shown in editor.client.messages] == [
        "mir-ls.target.cpu is ignored: it must be a string, not 900."
    ]


@pytest.mark.parametrize("name", ["neovim@v0.11.0", "visual-studio-code"])
async def test_a_lens_switches_the_target(editor, name):
    await editor.start(KERNEL + "# RUN: llc -mtriple=x86_64 %s\n", name=name)
    assert await editor.diagnostics() == []
    await editor.execute((await editor.lenses())["View as x86_64"])
    assert "Target: x86_64 (RUN line)" in await editor.lenses()
    while not await editor.diagnostics():
        pass


async def test_a_lens_beats_the_settings_and_another_returns_to_them(editor):
    await editor.start(options={"target": {"cpu": "gfx90a"}})
    before = await editor.lenses()
    await editor.execute(before["View as amdgcn-amd-amdhsa gfx900"])
    lenses = await editor.lenses()
    assert "Target: amdgcn-amd-amdhsa gfx900 (RUN line)" in lenses
    await editor.execute(lenses["View as in your settings"])
    assert await editor.lenses() == before


async def test_wrong_arguments_to_the_command_are_refused(editor):
    await editor.start()
    for arguments in None, ["untitled:other", 1], [URI, 0], [URI, "1"]:
        with pytest.raises(JsonRpcException, match="takes an open document"):
            await editor.execute(types.Command("", "mir-ls.selectRun", arguments=arguments))
    assert editor.client.messages == []


async def test_disabling_a_code_takes_its_diagnostics_away(editor):
    await editor.start(KERNEL.replace("S_NOP", "S_NOPE"))
    [error] = await editor.diagnostics()
    editor.configure({"diagnostics": {"disabled": [error.code]}})
    while await editor.diagnostics():
        pass

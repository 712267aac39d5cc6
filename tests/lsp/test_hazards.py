"""llc's hazards, as a client sees them."""

from llc_session import from_llc, message, start
from lsprotocol import types

from editor import URI

TEXT = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 %s
---
name: f
body: |
  bb.0:
    $m0 = S_MOV_B32 -1
    S_SENDMSG 3, implicit $exec, implicit $m0
    S_ENDPGM 0
...
"""
FIND = types.Command("", "mir-ls.findHazards", arguments=[URI, 0])


async def test_a_hazard_has_a_fix_and_goes_with_the_next_edit(editor, llc):
    await start(editor, TEXT, llc)
    await editor.execute(FIND)
    [found] = await from_llc(editor)
    assert (found.range.start.line, found.code) == (6, "hazard")
    assert (await message(editor)).endswith("finds 1 hazard in 1 function.")
    [fix] = await editor.actions(found.range, ["quickfix"])
    assert fix.title == "Insert `S_NOP 0`"
    [edit] = fix.edit.document_changes[0].edits
    editor.replace(edit.range, edit.new_text)
    assert await editor.diagnostics() == []
    await editor.execute(FIND)
    assert "finds no hazard" in await message(editor)


async def test_llc_is_not_run_when_it_is_switched_off(editor):
    await start(editor, TEXT, "llc", enabled=False)
    await editor.execute(FIND)
    assert "switched off" in await message(editor)

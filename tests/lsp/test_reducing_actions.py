"""Reducing a failure, as a client sees it."""

from pathlib import Path

from llc_session import message, start
from lsprotocol import types
from pygls.uris import to_fs_path

from editor import URI

TEXT = """\
# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=machine-cse %s
---
name: f
body: |
  bb.0:
    %0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
    %1:sreg_32 = S_MOV_B32 %0
    S_ENDPGM 0
...
"""


def reduce(*arguments):
    return types.Command("", "mir-ls.reduce", arguments=[URI, *arguments])


async def titles(editor, line, shown=()):
    where = types.Range(types.Position(line, 0), types.Position(line, 0))
    context = types.CodeActionContext(list(shown), ["mir-ls.reduce"])
    params = types.CodeActionParams(editor.document, where, context)
    return [each.title for each in await editor.client.text_document_code_action_async(params)]


async def test_the_actions_are_on_a_failure_and_on_the_run_line(editor, llc):
    await editor.start(TEXT, options={"llc": {"path": llc}}, name="visual_studio_code")
    shown = await editor.diagnostics()
    assert await titles(editor, 6, shown) == ["Reduce while mir-ls reports register-class"]
    assert await titles(editor, 5) == []
    assert len(await titles(editor, 0)) == 3


async def test_the_result_opens(editor, llc):
    await start(editor, TEXT, llc)
    await editor.execute(reduce("verifier", 6))
    assert "from 3 instructions to 1" in await message(editor)
    text = Path(to_fs_path(editor.client.shown_documents.pop().uri)).read_text()
    assert "S_MOV_B32 undef %0:vgpr_32" in text
    await editor.execute(reduce("crash"))
    assert "does not crash" in await message(editor)
    await editor.execute(reduce("./script.sh"))
    assert "on the command line" in await message(editor)

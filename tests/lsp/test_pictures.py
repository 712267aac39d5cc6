from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from editor import URI

CROWDED = Path(__file__).with_name("crowded.mir").read_text(encoding="utf-8")
TWO = CROWDED + "---\nname: second\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\n"


async def ask(editor, *arguments):
    params = types.ExecuteCommandParams("mir-ls.picture", list(arguments))
    return await editor.client.workspace_execute_command_async(params)


async def test_a_line_chooses_the_function_and_null_all_of_them(editor):
    await editor.start(TWO)
    one, both = await ask(editor, URI, 15), await ask(editor, URI, None)
    assert one["function"] == "crowded"
    assert "1 spill (16 dwords), 1 reload (16 dwords)" in one["html"]
    assert '"name":"second"' not in one["html"]
    assert '"name":"second"' in both["html"]
    assert '"name":"crowded"' in both["html"]


async def test_where_there_is_no_function_there_is_no_picture(editor):
    await editor.start(TWO)
    assert await ask(editor, URI, 0) is None
    assert await ask(editor, "file:///closed.mir", None) is None
    with pytest.raises(JsonRpcInvalidParams):
        await ask(editor, URI, "top")

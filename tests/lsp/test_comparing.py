"""Comparing a buffer with its saved or committed version, as a client sees it."""

import json
import subprocess
from pathlib import Path

import pytest
from llc_session import message, until
from lsprotocol import types
from pygls.uris import to_fs_path

import editor as editor_module
from support import wrap

ADD = "$vgpr1 = V_ADD_U32_e32 100, $vgpr0, implicit $exec"
MOVE = "$vgpr2 = V_MOV_B32_e32 7, implicit $exec"
SHIFT = "$vgpr0 = V_LSHLREV_B32_e32 1, $vgpr0, implicit $exec"
END = "S_ENDPGM 0, implicit $vgpr0, implicit $vgpr1, implicit $vgpr2"
FIRST_LINE = 7


def text_of(*lines):
    return wrap("\n  ".join(["bb.0:", "liveins: $vgpr0", *lines]))


SAVED = text_of(ADD, MOVE, SHIFT, END)
SAFE = text_of(MOVE, ADD, SHIFT, END)
UNSAFE = text_of(SHIFT, ADD, MOVE, END)


@pytest.fixture
async def file(editor, tmp_path, monkeypatch):
    path = tmp_path / "é a.mir"
    path.write_bytes(SAVED.replace("\n", "\r\n").encode("utf-8-sig"))
    editor.document.uri = path.as_uri()
    monkeypatch.setattr(editor_module, "URI", path.as_uri())
    await editor.start(SAVED, options={"llc": {"enabled": False}}, name="visual_studio_code")
    return path


async def execute(editor, name, *arguments):
    command = types.Command("", f"mir-ls.{name}", arguments=[editor.document.uri, *arguments])
    await editor.execute(command)


async def compared(editor, *version):
    await execute(editor, "compareEdit", FIRST_LINE, *version)
    assert await message(editor) == "Comparing f…"
    return await message(editor)


async def differences(editor):
    return [found for found in await editor.diagnostics() if found.code == "differs"]


async def test_a_safe_reorder_and_an_unsafe_one(editor, file):
    editor.replace(None, SAFE)
    assert "f behaves as in the saved file on " in await compared(editor)

    editor.replace(None, UNSAFE)
    assert "f differs from the saved file" in await compared(editor)
    while not (found := await differences(editor)):
        pass
    [difference] = found
    assert difference.range.start.line == FIRST_LINE + 1
    assert "$vgpr1 is " in difference.message
    assert ", and was " in difference.message
    [debug] = await editor.actions(difference.range, ["quickfix"])
    assert debug.title.startswith("Debug the input")
    # A client that cannot start the debugger is shown the launch.
    await execute(editor, "debugDifference", FIRST_LINE + 1)
    [shown] = await until(lambda: editor.client.shown_documents)
    assert "$vgpr0" in json.loads(Path(to_fs_path(shown.uri)).read_text())["registers"]

    editor.replace(None, UNSAFE + "\n")
    assert not await differences(editor)
    assert not await editor.actions(difference.range, ["quickfix"])


async def test_a_saved_text_is_compared_with_gits(editor, file):
    assert "no committed version" in await compared(editor)
    git = ["git", "-C", file.parent, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "first"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    assert await compared(editor) == "The text is the same as in git's HEAD."
    editor.replace(None, UNSAFE)
    file.write_text(UNSAFE)
    assert "f differs from git's HEAD" in await compared(editor)
    assert await compared(editor, "saved") == "The text is the same as in the saved file."


async def test_a_launch_file_adds_an_input_that_the_search_would_miss(editor, file):
    def is_square_of(number):
        return text_of(
            "$vgpr1 = V_MUL_LO_U32_e64 $vgpr0, $vgpr0, implicit $exec",
            f"V_CMP_EQ_U32_e32 {number**2}, $vgpr1, implicit-def $vcc, implicit $exec",
            "$vgpr0 = V_CNDMASK_B32_e64 0, 0, 0, 1, $vcc, implicit $exec",
            "S_ENDPGM 0, implicit $vgpr0",
        )

    file.write_text(is_square_of(12345))
    editor.replace(None, is_square_of(12347))
    assert "f behaves as in the saved file" in await compared(editor)
    Path(f"{file}.launch.json").write_text(json.dumps({"registers": {"$vgpr0": 12345}}))
    assert "f differs from the saved file" in await compared(editor)


async def test_what_cannot_be_run_is_unknown(editor, file):
    editor.replace(None, text_of("S_NO_SUCH_THING 0", ADD, MOVE, SHIFT, END))
    assert "Unknown whether f behaves as in the saved file, after " in await compared(editor)


async def test_an_edit_stops_a_comparison(editor, file):
    editor.replace(None, UNSAFE)
    params = types.ExecuteCommandParams("mir-ls.compareEdit", [editor.document.uri, FIRST_LINE])
    editor.client.workspace_execute_command(params)
    editor.replace(None, SAFE)
    await message(editor)
    assert "the text has changed" in await message(editor)
    assert "behaves as in" in await compared(editor)

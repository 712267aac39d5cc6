"""Sample runs, as a client sees them."""

import asyncio
import json
from pathlib import Path

import pytest

import editor as editor_module
from support import wrap

RUN, SHOW, CLEAR = "mir-ls.runFunction", "mir-ls.showRun", "mir-ls.clearRun"
TEXT = wrap("""
    bb.0:
      liveins: $vgpr0
      $vgpr0 = V_ADD_U32_e32 100, $vgpr0, implicit $exec
      %low:sreg_64 = V_CMP_LT_U32_e64 $vgpr0, $sgpr0, implicit $exec
      S_ENDPGM 0, implicit %low
""")
ADD, COMPARE = 7, 8
LAUNCH = {"exec": 255, "registers": {"$vgpr0": list(range(64)), "$sgpr0": 104}}
OPTIONS = {"hints": {"values": True, "pressure": False}, "llc": {"enabled": False}}


@pytest.fixture
async def opened(editor, tmp_path, monkeypatch):
    uri = editor.document.uri = (tmp_path / "é a.mir").as_uri()
    monkeypatch.setattr(editor_module, "URI", uri)
    (tmp_path / "é a.mir.launch.json").write_text(json.dumps(LAUNCH))
    await editor.start(TEXT, options=OPTIONS, name="visual_studio_code")
    return editor


async def outcome(editor):
    async with asyncio.timeout(60):
        while True:
            editor.lenses_changed.clear()
            [title] = await editor.lenses(SHOW)
            if title != "Running…":
                return title
            await editor.lenses_changed.wait()


async def hover_text(editor, line, word):
    return (await editor.hover(editor.find(line, word, TEXT).start)).contents.value


async def test_a_run_is_shown_once_asked_for_and_follows_edits(opened):
    await opened.diagnostics()
    assert not await opened.lenses(SHOW)
    await opened.execute((await opened.lenses(RUN))["Run"])
    assert await outcome(opened) == "Sample run on the launch file: done after 3 instructions"
    assert "100…107" in await hover_text(opened, ADD, "$vgpr0 =")
    before = await hover_text(opened, ADD, "$vgpr0,")
    assert "before this instruction" in before
    assert "8…63 inactive  8…63" in before
    assert "lanes {0…3}" in await hover_text(opened, COMPARE, "%low")
    assert (await opened.hints())[ADD].label == "sample: [0…7] 100…107 · 8/64 lanes"
    if (maps := Path(f"/proc/{opened.client._server.pid}/maps")).exists():
        assert "numpy" not in maps.read_text()

    opened.replace(opened.find(ADD, "100", TEXT), "102")
    await outcome(opened)
    assert (await opened.hints())[COMPARE].label == "sample: lanes {0…1} · 8/64 lanes"

    await opened.execute((await opened.lenses(CLEAR))["Clear"])
    assert not await opened.hints()


async def test_a_bad_launch_is_told(opened, tmp_path):
    (tmp_path / "é a.mir.launch.json").write_text('{"exec": "all"}')
    await opened.execute((await opened.lenses(RUN))["Run"])
    assert "exec: expected an integer" in await outcome(opened)
    assert "launch.json" in opened.client.messages[-1].message


async def test_other_targets_have_no_lens(editor):
    await editor.start(wrap("bb.0:\n  RET64", flags="-mtriple=x86_64"))
    assert not await editor.lenses(RUN)

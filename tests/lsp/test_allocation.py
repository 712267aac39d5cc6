"""The allocation estimate, as a client sees it."""

import asyncio
import sys
from pathlib import Path

import pytest
import pytest_lsp
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.uris import to_fs_path
from pytest_lsp import ClientServerConfig, LanguageClient

from editor import KERNEL, URI, Editor

HERE = Path(__file__).parent
CROWDED = (HERE / "crowded.mir").read_text(encoding="utf-8")
SHOW = "mir-ls.showAllocation"
VSCODE = "visual_studio_code"


@pytest_lsp.fixture(
    config=ClientServerConfig(server_command=[sys.executable, str(HERE / "faulty_server.py")])
)
async def client(lsp_client: LanguageClient):
    yield
    if not getattr(lsp_client, "is_shut_down", False):
        await lsp_client.shutdown_session()


async def announced(editor: Editor):
    """The command of the only lens, once the server has said that it is ready."""
    async with asyncio.timeout(60):
        while True:
            await editor.lenses_changed.wait()
            editor.lenses_changed.clear()
            for title, command in (await editor.lenses(SHOW)).items():
                if "allocating" not in title:
                    return command


async def hover_text(editor, line, word, text):
    return (await editor.hover(editor.find(line, word, text).start)).contents.value


async def test_the_lens_and_hover_tell_of_a_spill(editor):
    await editor.start(CROWDED, name=VSCODE)
    title = (await announced(editor)).title
    assert title.startswith("mir-ls estimate: 16 VGPRs")
    assert "1 spill (16 dwords), 1 reload (16 dwords) · 68 B scratch · occupancy 10" in title
    spilled = await hover_text(editor, 14, "%0", CROWDED)
    assert "leaves the registers" in spilled
    assert f"collides with [`%1`]({URI}#L16,1)" in spilled
    kept = await hover_text(editor, 15, "%1", CROWDED)
    assert f"[lines 16 to 17]({URI}#L16,1): `$vgpr0…15`" in kept
    assert "Why" not in kept


async def test_the_lens_goes_with_the_last_virtual_register(editor):
    await editor.start(CROWDED, name=VSCODE)
    await announced(editor)
    editor.replace(types.Range(types.Position(14, 0), types.Position(18, 0)), "")
    async with asyncio.timeout(60):
        await editor.lenses_changed.wait()
    assert await editor.lenses(SHOW) == {}


async def test_hover_follows_a_merged_register(editor):
    text = KERNEL.replace(
        "S_NOP 0, implicit %1",
        "%2:vreg_64 = REG_SEQUENCE %1, %subreg.sub1, undef %3:vgpr_32, %subreg.sub0",
    )
    text = text.replace("implicit %0.sub1", "implicit %2")
    await editor.start(text, name=VSCODE)
    await announced(editor)
    assert "as its `sub1`" in await hover_text(editor, 7, "%1", text)


async def test_requests_are_answered_during_an_allocation_and_an_edit_abandons_it(editor):
    await editor.start(KERNEL.replace("pair", "hang"), name=VSCODE)
    await editor.diagnostics()
    await asyncio.sleep(0.5)  # Lets it start. The test holds either way.
    assert list(await editor.lenses(SHOW)) == ["mir-ls estimate: allocating…"]
    assert "Allocation" not in await hover_text(editor, 7, "%1", KERNEL)
    assert await editor.hints()
    editor.replace(None, KERNEL)
    assert "no spills" in (await announced(editor)).title


async def test_a_function_with_errors_says_why_it_has_no_estimate(editor):
    await editor.start(name=VSCODE)
    await announced(editor)
    editor.replace(editor.find(8, "S_NOP"), "S_NOPE")
    assert "Allocation" not in await hover_text(editor, 7, "%1", KERNEL)
    assert (await announced(editor)).title == "No mir-ls estimate: it has errors"


async def test_a_bug_is_reported_once(editor):
    await editor.start(KERNEL.replace("pair", "fail"), name=VSCODE)
    assert "bug" in (await announced(editor)).title
    editor.replace(editor.find(8, "0"), "1")
    await announced(editor)
    assert len(editor.client.messages) == 1


async def test_register_hints_come_when_asked_for(editor):
    hints = {"registers": True, "pressure": False}
    await editor.start(CROWDED, options={"hints": hints})
    async with asyncio.timeout(60):
        while not await editor.hints():
            await editor.refreshed.wait()
            editor.refreshed.clear()
    assert (await editor.hints())[15].label == "→ $vgpr0…15"


async def test_it_can_be_turned_off(editor):
    await editor.start(name=VSCODE)
    await announced(editor)
    editor.lenses_changed.clear()
    editor.configure({"allocation": {"enabled": False}})
    await editor.lenses_changed.wait()
    assert await editor.lenses(SHOW) == {}
    assert "Allocation" not in await hover_text(editor, 7, "%1", KERNEL)


async def test_the_allocated_function_is_shown_in_a_file_that_goes_at_exit(editor):
    await editor.start(CROWDED, name=VSCODE)
    command = await announced(editor)
    (action,) = await editor.actions(editor.find(6, "name", CROWDED), ["mir-ls.allocation"])
    # lsprotocol reads any action with a command as a bare command, whose name is then a string.
    assert SHOW in action.command
    await editor.execute(command)
    path = Path(to_fs_path(editor.client.shown_documents[0].uri))
    assert "SI_SPILL_V512_SAVE" in path.read_text(encoding="utf-8")
    with pytest.raises(JsonRpcInvalidParams):
        await editor.execute(types.Command("", command=SHOW, arguments=["untitled:other", 0]))
    await editor.client.shutdown_session()
    editor.client.is_shut_down = True
    assert not path.parent.exists()

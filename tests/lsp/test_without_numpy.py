"""The server as the VS Code extension bundles it: NumPy comes later, if at all."""

import asyncio
import os

import pytest
from lsprotocol import types
from pytest_lsp import make_test_lsp_client

from editor import SERVE, Editor

RUN, SHOW = "mir-ls.runFunction", "mir-ls.showRun"


@pytest.fixture
async def client(tmp_path):
    (tmp_path / "numpy.py").write_text("raise ModuleNotFoundError(name='numpy')")
    started = make_test_lsp_client()
    await started.start_io(*SERVE, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    yield started
    await started.shutdown_session()
    await started.stop()


async def test_one_message_and_a_run_once_it_is_there(editor: Editor, tmp_path):
    told = asyncio.Queue()
    editor.client.protocol.fm.features[types.WINDOW_SHOW_MESSAGE] = told.put_nowait
    await editor.start(name="visual_studio_code", options={"llc": {"enabled": False}})
    run = (await editor.lenses(RUN))["Run"]
    async with asyncio.timeout(60):
        await editor.execute(run)
        assert "needs NumPy" in (await told.get()).message
        assert not await editor.lenses(SHOW)

        (tmp_path / "numpy.py").unlink()
        await editor.execute(run)
        while "Running…" in (titles := await editor.lenses(SHOW)):
            await editor.lenses_changed.wait()
            editor.lenses_changed.clear()
    assert next(iter(titles)).startswith("Sample run on made-up inputs")

"""The user's llc and its dumps, as a client sees them."""

import asyncio
import re
from pathlib import Path

import pytest
from llc_session import from_llc, message, start, until
from lsprotocol import types
from pygls.uris import to_fs_path

from editor import URI
from stand_ins import CRASHES, HANGS, NONSENSE, assert_all_ended, calls, processes, stand_in
from support import run_llc, wrap

FIXTURES = Path(__file__).parents[1] / "dap"
SCALE = (FIXTURES / "scale.mir").read_text()
CROWDED = Path(__file__).with_name("crowded.mir").read_text()
WRONG = wrap("bb.0:\n  S_NOP 0, implicit $sgpr7")
TOP = types.Range(types.Position(0, 0), types.Position(0, 0))


def save(editor):
    editor.client.text_document_did_save(types.DidSaveTextDocumentParams(editor.document))


async def shown(editor):
    await until(lambda: editor.client.shown_documents or editor.client.messages)
    assert editor.client.shown_documents, editor.client.messages
    return Path(to_fs_path(editor.client.shown_documents.pop().uri)).read_text()


async def act(editor, line, words):
    where = types.Range(types.Position(line, 0), types.Position(line, 0))
    [action] = [each for each in await editor.actions(where) if words in each.title]
    # lsprotocol reads any action with a command as a bare command, and that as its repr.
    name = re.search(r"mir-ls\.\w+", action.command)[0]
    await editor.execute(types.Command("", name, arguments=[URI, line]))


def choose(editor, title):
    def answer(params):
        return next(item for item in params.actions if title in item.title)

    editor.client.protocol.fm.features[types.WINDOW_SHOW_MESSAGE_REQUEST] = answer


def has_llcs_note(diagnostics):
    [found] = diagnostics
    return any(note.message.startswith("llc 22.") for note in found.related_information or [])


async def test_saving_adds_llcs_verdict_until_the_next_edit(editor, llc):
    await start(editor, WRONG, llc)
    save(editor)
    assert has_llcs_note(await editor.diagnostics())
    editor.replace(TOP, "\n")
    assert not has_llcs_note(await editor.diagnostics())


async def test_a_setting_that_is_not_llcs_keeps_its_verdict(editor, llc):
    await start(editor, WRONG, llc)
    save(editor)
    assert has_llcs_note(await editor.diagnostics())
    editor.configure({"hints": {"pressure": False}})
    assert has_llcs_note(await editor.diagnostics())
    editor.configure({"llc": {"enabled": False}})
    assert not has_llcs_note(await editor.diagnostics())


async def test_saving_gives_llc_only_the_target_and_opening_runs_nothing(editor, tmp_path):
    program = stand_in(tmp_path, "print('---')")
    await start(editor, WRONG.replace("-o -", "-load=a.so -o out"), program)
    assert calls(program) == []
    save(editor)
    await until(lambda: calls(program))
    [call] = calls(program)
    assert call.endswith(" -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -x=mir -run-pass=none -o=-")


async def test_switched_off_it_never_runs(editor, tmp_path):
    program = stand_in(tmp_path, "")
    await start(editor, SCALE, program, enabled=False)
    save(editor)
    await editor.execute(types.Command("", "mir-ls.runPass", arguments=[URI, 2, "machine-cse"]))
    assert "switched off" in await message(editor)
    assert (calls(program), await editor.lenses("mir-ls.runTest")) == ([], {})


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (CRASHES, "llc 22.0.0git crashed (Aborted)"),
        (NONSENSE, "printed what mir-ls cannot read"),
        (HANGS, "stopped after 3 s"),
        (None, "there is no program 'no-such-llc'"),
    ],
)
async def test_a_failure_gives_one_message(editor, tmp_path, body, words):
    await start(editor, SCALE, stand_in(tmp_path, body) if body else "no-such-llc", timeLimit=3)
    save(editor)
    assert words in await message(editor)
    assert await editor.hints()
    assert not editor.client.messages


async def test_a_long_run_shows_progress_and_can_be_cancelled(editor, tmp_path):
    program = stand_in(tmp_path, HANGS)
    await start(editor, SCALE, program)
    await editor.execute((await editor.lenses("mir-ls.runTest"))["Run"])
    reports = editor.client.progress_reports
    [token] = await until(lambda: [token for token in reports if reports[token]])
    processes(program)
    assert await editor.hints()
    editor.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token))
    assert await message(editor) == "mir-ls: RUN line 1: cancelled."
    await until(lambda: reports[token][-1].kind == "end")
    assert_all_ended(program)


async def test_an_edit_ends_the_check_of_the_old_text(editor, tmp_path):
    program = stand_in(tmp_path, HANGS)
    await start(editor, SCALE, program)
    save(editor)
    await asyncio.to_thread(processes, program)
    editor.replace(TOP, "\n")
    await editor.diagnostics()
    assert_all_ended(program)
    assert not editor.client.messages


async def test_the_lenses_run_the_file_or_one_function(editor, llc):
    other = "---\nname: other\nbody: |\n  bb.0:\n# CHECK-LABEL: name: other\n# CHECK: S_NOP\n"
    text = SCALE.replace("%s", "%s | FileCheck %s\n# CHECK-LABEL: name: scale") + other
    await start(editor, text, llc)
    lenses = await editor.lenses("mir-ls.runTest")
    assert list(lenses) == ["Run", "Run line 1 on this function"]
    await editor.execute(lenses["Run"])
    assert "RUN line 1 fails with llc 22" in await message(editor)
    [failure] = await from_llc(editor)
    assert text.split("\n")[failure.range.start.line] == "# CHECK: S_NOP"
    await editor.execute(types.Command("", "mir-ls.runTest", arguments=[URI, 0, 5]))
    assert "RUN line 1 on scale passes" in await message(editor)


async def test_running_a_pass(editor, llc):
    await start(editor, SCALE, llc)
    choose(editor, "dead-mi-elimination")
    await act(editor, 2, "Run a pass")
    text = await shown(editor)
    assert ("%area" in text, "V_MOV_B32_e32 77" in text) == (True, False)
    await editor.execute(types.Command("", "mir-ls.runPass", arguments=[URI, 2, "no-such-pass"]))
    assert "no-such-pass is not registered" in await message(editor)


async def test_the_real_allocation_beside_ours(editor, llc):
    await start(editor, CROWDED, llc)
    await act(editor, 6, "Compare")
    # With no register for its scratch offset, llc cannot print the function.
    assert (await message(editor)).endswith("fault) in the pass 'AMDGPU Assembly Printer'.")
    offset = "  argumentInfo: { privateSegmentWaveByteOffset: { reg: '$sgpr7' } }\nbody:"
    editor.replace(None, CROWDED.replace("body:", offset))
    await act(editor, 6, "Compare")
    lines = filter(None, (await shown(editor)).split("\n"))
    rows = {row[0]: row[1:] for row in map(re.compile("  +").split, lines)}
    assert (rows["Spills"], rows["Scratch bytes"]) == (["1", "1"], ["68", "68"])
    assert rows[""][-1] == "mir-ls estimate"


async def test_ir_as_mir_at_a_stage(editor, llc):
    await start(editor, "", llc)
    command = types.Command("", "mir-ls.showMir", arguments=[(FIXTURES / "crowded.ll").as_uri()])
    for stage, spills in [("After scheduling", False), ("After register allocation", True)]:
        choose(editor, stage)
        await editor.execute(command)
        assert ("SI_SPILL_V" in await shown(editor)) == spills


async def test_a_dump_has_hints_and_converts(editor, llc):
    dump = run_llc(llc, SCALE, "-run-pass=liveintervals", "-print-after-all", "-o=-").stderr
    await start(editor, dump, llc)
    line = min(await editor.hints())
    await act(editor, line, "Convert")
    assert run_llc(llc, await shown(editor)).returncode == 0
    assert "a dump has no IR" in await message(editor)

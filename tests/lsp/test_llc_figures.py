"""llc's own figures in the allocation lens."""

import asyncio
from pathlib import Path

from llc_session import start, until
from lsprotocol import types

from stand_ins import HANGS, assert_all_ended, calls, stand_in

# With no register for its scratch offset, llc cannot print the function.
OFFSET = "  argumentInfo: { privateSegmentWaveByteOffset: { reg: '$sgpr7' } }\nbody:"
CROWDED = Path(__file__).with_name("crowded.mir").read_text().replace("body:", OFFSET)
TWO = CROWDED.replace("  attributes", "  define void @second() { ret void }\n  attributes") + (
    "---\nname: second\ntracksRegLiveness: true\nbody: |\n  bb.0:\n"
    "    S_NOP 0, implicit-def %0:vgpr_32\n    SI_RETURN\n...\n"
)
OURS, LLCS = "mir-ls.showAllocation", "mir-ls.compareAllocation"
TOP = types.Range(types.Position(0, 0), types.Position(0, 0))
LOADS = "if '-run-pass=none' in sys.argv: print('---'); sys.exit()\n"


def save(editor):
    editor.client.text_document_did_save(types.DidSaveTextDocumentParams(editor.document))


async def announced(editor, command, count=1):
    async with asyncio.timeout(60):
        while True:
            await editor.lenses_changed.wait()
            editor.lenses_changed.clear()
            titles = [title for title in await editor.lenses(command) if "allocating" not in title]
            if len(titles) == count:
                return titles


async def test_a_save_brings_llcs_figures_and_an_edit_ours(editor, llc):
    await start(editor, TWO, llc)
    await announced(editor, OURS, 2)
    save(editor)
    kernel, second = await announced(editor, LLCS, 2)
    assert kernel.startswith("llc 22.")
    assert "1 spill, 1 reload · 68 B scratch · occupancy 10" in kernel
    assert ": 1 VGPR, " in second
    assert await editor.lenses(OURS) == {}
    editor.replace(TOP, "\n")
    assert all(title.startswith("mir-ls estimate") for title in await announced(editor, OURS, 2))
    assert await editor.lenses(LLCS) == {}


async def test_a_failing_llc_leaves_ours_and_gets_only_the_target(editor, tmp_path):
    program = stand_in(tmp_path, LOADS + "sys.exit('error: no')")
    await start(editor, TWO.replace("-run-pass=none", "-O1 -load=a.so"), program)
    ours = await announced(editor, OURS, 2)
    save(editor)
    await until(lambda: any("=second" in call for call in calls(program)))
    assert (list(await editor.lenses(OURS)), editor.client.messages) == (ours, [])
    assert not any("-O1" in call or "a.so" in call for call in calls(program))


async def test_a_slow_llc_leaves_ours_and_ends_with_an_edit(editor, tmp_path):
    program = stand_in(tmp_path, LOADS + HANGS)
    await start(editor, CROWDED, program)
    ours = await announced(editor, OURS)
    save(editor)
    await until(Path(f"{program}.pids").exists)
    assert list(await editor.lenses(OURS)) == ours
    editor.replace(TOP, "\n")
    await editor.diagnostics()
    assert_all_ended(program)


async def test_ours_come_again_when_llc_is_late_to_name_the_same_release(editor, tmp_path):
    program, gate = Path(stand_in(tmp_path, LOADS)), tmp_path / "gate"
    waiting = f"    while not os.path.exists({str(gate)!r}): time.sleep(0.01)\n"
    program.write_text(program.read_text().replace('    print("LLVM', waiting + '    print("LLVM'))
    await start(editor, CROWDED, str(program))
    ours = await announced(editor, OURS)
    gate.touch()
    assert await announced(editor, OURS) == ours

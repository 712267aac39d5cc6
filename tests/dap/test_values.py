"""Debugging values: stepping, breakpoints, variables and memory, through the real adapter."""

import base64
import os
import struct
from contextlib import closing
from pathlib import Path

import pytest

from debugging import Debugger, Refused

HEAD = "# RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -run-pass=none -o - %s\n"
# Lane n has 2n - 4, 2n - 8 and 2n - 12 after the three trips. Then lanes 0 to 3 go on alone.
LOOP = """\
---
name: loop
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0
    %id:vgpr_32 = COPY $vgpr0
    %sum:vgpr_32 = V_LSHLREV_B32_e32 1, %id, implicit $exec
    %left:sreg_32 = S_MOV_B32 3
  bb.1:
    %sum:vgpr_32 = V_ADD_U32_e32 -4, %sum, implicit $exec
    %left:sreg_32 = S_ADD_I32 %left, -1, implicit-def $scc
    S_CMP_LG_U32 %left, 0, implicit-def $scc
    S_CBRANCH_SCC1 %bb.1, implicit $scc
  bb.2:
    $exec = S_MOV_B64 15
    %sum:vgpr_32 = V_MAX_I32_e32 -8, %sum, implicit $exec
    %half:vgpr_32 = V_MOV_B32_e32 1056964608, implicit $exec
    %one:vgpr_32 = V_ADD_F32_e32 %half, %half, implicit $mode, implicit $exec
    S_ENDPGM 0, implicit %sum, implicit %one
...
"""
# Each work-item stores its ID in LDS. After the barrier it copies that word to its buffer.
KERNEL = """\
--- |
  define amdgpu_kernel void @copy(ptr addrspace(1) %out) { ret void }
  define void @twice() { ret void }
...
---
name: copy
tracksRegLiveness: true
machineFunctionInfo:
  isEntryFunction: true
  ldsSize: 1024
  argumentInfo:
    kernargSegmentPtr: { reg: '$sgpr4_sgpr5' }
    workItemIDX: { reg: '$vgpr0' }
body: |
  bb.0:
    liveins: $vgpr0, $sgpr4_sgpr5
    $sgpr6_sgpr7 = S_LOAD_DWORDX2_IMM $sgpr4_sgpr5, 0, 0
    $vgpr1 = V_LSHLREV_B32_e32 2, $vgpr0, implicit $exec
    DS_WRITE_B32_gfx9 $vgpr1, $vgpr0, 0, 0, implicit $exec
    S_BARRIER
    $vgpr2 = DS_READ_B32_gfx9 $vgpr1, 0, 0, implicit $exec
    $sgpr8_sgpr9 = SI_PC_ADD_REL_OFFSET target-flags(amdgpu-rel32-lo) @twice, target-flags(amdgpu-rel32-hi) @twice, implicit-def $scc
    $sgpr30_sgpr31 = SI_CALL $sgpr8_sgpr9, @twice, implicit $vgpr2, implicit-def $vgpr2
    GLOBAL_STORE_DWORD_SADDR $vgpr1, $vgpr2, $sgpr6_sgpr7, 0, 0, implicit $exec
    S_ENDPGM 0
...
---
name: twice
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr2
    $vgpr2 = V_ADD_U32_e32 $vgpr2, $vgpr2, implicit $exec
    SI_RETURN implicit $vgpr2
...
"""
FOREVER = "---\nname: spin\nbody: |\n  bb.0:\n    S_BRANCH %bb.0\n...\n"
LANES = {"registers": {"$vgpr0": list(range(64))}}


def two_waves(words=128):
    return {"group_size": [128, 1, 1], "args": [{"buffer": "00" * 4 * words}]}


@pytest.fixture
def start(debugger, tmp_path):
    def start(text=LOOP, launch=LANES):
        (path := tmp_path / "a.mir").write_text(HEAD + text, "utf-8")
        debugger.launch(path, mode="values", input=launch, stopOnEntry=True).go()
        return path

    return start


def move(debugger, command, **arguments):
    """In the wave that has stopped. Gives the opcode that is next."""
    debugger.ask(command, **{"threadId": debugger.stop["threadId"]} | arguments)
    debugger.stop = debugger.event("stopped")["body"]
    return debugger.line.rpartition(" = ")[2].split()[0]


def watch(debugger, expression, **more):
    data_id = debugger.ask("dataBreakpointInfo", name=expression)["dataId"]
    debugger.ask("setDataBreakpoints", breakpoints=[{"dataId": data_id, **more}])


def test_a_condition_is_met_on_some_trips_forwards_and_backwards(debugger, start):
    debugger.break_at(start(), "S_CMP_LG", condition="%sum[3] < 0")
    seen = []
    for command in ("continue", "continue", "reverseContinue"):
        assert move(debugger, command) == "S_CMP_LG_U32"
        seen.append(debugger.evaluate("%sum[3]"))
    assert seen == ["-2", "-6", "-2"]
    assert (move(debugger, "reverseContinue"), debugger.stop["reason"]) == ("COPY", "entry")


def test_stepping_back_retraces_every_step(debugger, start):
    start()
    forwards = [(debugger.line, debugger.variables("Registers"))]
    for _ in range(9):
        move(debugger, "next")
        forwards.append((debugger.line, debugger.variables("Registers")))
    for expected in reversed(forwards[:-1]):
        move(debugger, "stepBack")
        assert (debugger.line, debugger.variables("Registers")) == expected


def test_lanes_conditions_and_origins(debugger, start):
    debugger.break_at(start(), "S_ENDPGM", condition="exec != -1")
    move(debugger, "continue")
    registers = debugger.variables("Registers")
    assert list(registers) == ["exec", "%one", "%sum"]
    assert registers["%one"] == "[0…3] 1.0  [4…63 inactive] undef"
    lanes = debugger.variables("Registers", "%sum")
    assert (lanes["[0]"], lanes["[3]"], lanes["[4]"]) == ("-8", "-6", "-4 (inactive)")
    holding = ["%sum == -6", "%sum[0] > 0x10", "%one == 1", "%one[1] > 0.5", "exec[3] == 1"]
    holding += ["%one[4] == undef", "exec == 15 && %sum[0] < %sum[3]", "exec == 0 or $exec_lo > 1"]
    failing = ["%sum == -4", "%one[4] != 7", "%one == undef", "exec[4] == 1", "%sum[0] > 16"]
    assert [each for each in holding + failing if debugger.evaluate(each) == "true"] == holding
    # The maximum left lane 3 as it was, but wrote it. It did not write lane 4.
    assert move(debugger, "mir-ls/origin", expression="%sum[3]") == "V_MAX_I32_e32"
    move(debugger, "continue")
    assert (
        move(debugger, "evaluate", expression="origin %sum[4]", context="repl") == "V_ADD_U32_e32"
    )
    assert debugger.evaluate("%left") == "1"
    with pytest.raises(Refused, match=r"no instruction has written \$vgpr0"):
        debugger.ask("mir-ls/origin", expression="$vgpr0[1]")


def test_a_bad_condition_says_why(debugger, start):
    path = start()
    messages = {
        "%sum": "is not a comparison",
        "%sum[64] < 0": "no lane 64",
        "%nine < 0": "loop has no register %nine",
        "$vgprx == 1": "$vgprx is not known",
        "%sum.sub7 == 1": "has no sub7",
        "%sum < undef": "only `==` and `!=`",
        "print('x') == 1": "expected a register or an address",
        "exec == 1 or " * 100: "at most 1,000 characters",
    }
    for condition, message in messages.items():
        point = debugger.break_at(path, "S_ENDPGM", condition=condition)
        assert not point["verified"]
        assert message in point["message"]


def test_a_write_to_a_register_stops_after_it(debugger, start):
    start()
    watch(debugger, "%sum[9]", condition="%sum[9] < 12")
    assert move(debugger, "continue") == "S_ADD_I32"
    assert (debugger.stop["reason"], debugger.evaluate("%sum[9]")) == ("data breakpoint", "10")
    move(debugger, "continue")
    assert move(debugger, "continue") == "S_ENDPGM"
    assert "The run is done" in debugger.stop["text"]
    assert debugger.go("continue") is None


def test_waves_are_threads_and_calls_are_frames(debugger, start):
    start(KERNEL, two_waves())
    names = [thread["name"] for thread in debugger.ask("threads")["threads"]]
    assert names == ["wave 0 of group 0,0,0", "wave 1 of group 0,0,0"]
    opcodes = [move(debugger, "next") for _ in range(6)]
    assert (opcodes[-1], debugger.stop["threadId"]) == ("SI_CALL", 1)
    assert move(debugger, "stepIn") == "V_ADD_U32_e32"
    frames = debugger.ask("stackTrace", threadId=1)["stackFrames"]
    assert [frame["name"] for frame in frames] == ["twice", "copy"]
    assert move(debugger, "stepOut") == "GLOBAL_STORE_DWORD_SADDR"
    assert debugger.variables("Registers")["$vgpr2"] == "0, 2, … 126"
    back = [move(debugger, "stepBack") for _ in range(6)]
    assert back[:3] + back[-1:] == ["SI_RETURN", "V_ADD_U32_e32", "SI_CALL", "S_BARRIER"]
    assert [move(debugger, "next") for _ in range(4)][-1] == "GLOBAL_STORE_DWORD_SADDR"


def test_memory_is_watched_and_read(debugger, start):
    start(KERNEL, two_waves())
    debugger.break_on("write lds[280]")
    assert (move(debugger, "continue"), debugger.stop["threadId"]) == ("S_BARRIER", 2)
    assert "from lane 6" in debugger.stop["text"]
    read = debugger.ask("readMemory", memoryReference="lds[0x0]", offset=504, count=20)
    assert base64.b64decode(read["data"]) == struct.pack("<2i", 126, 127)
    assert (read["address"], read["unreadableBytes"]) == ("0x1f8", 12)
    move(debugger, "continue")
    memory = debugger.variables("Memory")
    assert any(value.endswith("0, 2, 4, 6, 8, 10, 12, 14, …") for value in memory.values())
    assert debugger.variables("Memory", "LDS", "0x200…")["0x200"] == "undef"
    assert move(debugger, "mir-ls/origin", expression="lds[4]") == "DS_WRITE_B32_gfx9"
    assert debugger.stop["threadId"] == 1


def test_a_fault_stops_as_an_exception(debugger, start):
    start(KERNEL, two_waves(words=70))
    assert move(debugger, "continue") == "GLOBAL_STORE_DWORD_SADDR"
    assert (debugger.stop["reason"], debugger.stop["threadId"]) == ("exception", 2)
    assert "lane 6 stores" in debugger.ask("exceptionInfo", threadId=2)["description"]
    assert move(debugger, "stepBack") == "SI_RETURN"


def test_a_run_without_end_can_be_paused_and_goes_on(debugger, start):
    start(FOREVER, {"max_steps": 1_000_000_000})
    debugger.ask("continue", threadId=1)
    assert (move(debugger, "pause"), debugger.stop["reason"]) == ("S_BRANCH", "pause")
    assert (move(debugger, "next"), debugger.stop["reason"]) == ("S_BRANCH", "step")


def test_a_bad_launch_is_refused(debugger, tmp_path):
    (path := tmp_path / "a.mir").write_text(HEAD + LOOP)
    (tmp_path / "b.json").write_text("{")
    for arguments, message in [
        ({"mode": "lanes"}, "`mode` must be"),
        ({"function": "lop"}, "it has loop"),
        ({"input": 3}, "`input` must be"),
        ({"input": "b.json"}, "b.json: line 1 is not JSON"),
        ({"input": {"grups": 1}}, "grups"),
        ({"target": {"triple": "x86_64", "cpu": "generic"}}, "only AMDGPU"),
    ]:
        with pytest.raises(Refused, match=message):
            debugger.ask("launch", **{"program": str(path), "mode": "values"} | arguments)


def test_passes_need_no_numpy_and_hand_a_step_over(debugger, mir_ls, tmp_path):
    (tmp_path / "numpy.py").write_text("raise ModuleNotFoundError(name='numpy')")
    program = Path(__file__).with_name("scale.mir")
    with closing(Debugger(mir_ls, os.environ | {"PYTHONPATH": str(tmp_path)})) as passes:
        passes.launch(program, llc=False, input=LANES, stopOnEntry=True).go()
        passes.go("next")
        launch = passes.ask("mir-ls/runStep")
        with pytest.raises(Refused, match="needs NumPy"):
            passes.ask("restart", arguments=launch)
        debugger.launch(**launch).go()
        assert debugger.path == passes.path
        assert debugger.evaluate("$vgpr0[7]") == "7"

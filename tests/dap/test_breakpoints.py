from pathlib import Path

import pytest

SCALE = Path(__file__).with_name("scale.mir")
CROWDED = Path(__file__).with_name("crowded.ll")
PRODUCTS = Path(__file__).with_name("products.ll")


def test_the_first_spill_is_in_the_allocation_of_vgprs(debugger, llc):
    debugger.launch(CROWDED, llc=llc, function="crowded")
    debugger.ask("setExceptionBreakpoints", filters=["spill"])
    assert debugger.go() == "greedy (3 of 3)"
    assert debugger.variables("Function")["spills"] == str(debugger.text.count("_SAVE ")) != "0"
    debugger.go("stepBack")
    assert "SI_SPILL" not in debugger.text


def test_a_name_stops_at_each_run_of_the_pass_in_both_directions(debugger, llc):
    debugger.launch(SCALE, llc=llc).break_on("greedy")
    moves = ["configurationDone", "continue", "continue", "reverseContinue"]
    assert list(map(debugger.go, moves)) == [f"greedy ({n} of 3)" for n in (1, 2, 3, 2)]


@pytest.mark.parametrize(
    ("condition", "step"),
    [
        ("vgpr > 64", "amdgpu-isel"),
        ("vgpr <= 64", "greedy (3 of 3)"),
        ("spills > 0 and sgpr > 2", "prologepilog"),
        ("Spill OR verifier", "greedy (3 of 3)"),
        ("vgpr > 128", None),
    ],
)
def test_a_condition_stops_where_it_becomes_true(debugger, llc, condition, step):
    debugger.launch(CROWDED, llc=llc, function="crowded").break_on(condition)
    assert debugger.go() == step


def test_a_line_follows_its_instruction(debugger, llc):
    debugger.launch(SCALE, llc=llc).break_at(SCALE, "V_LSHLREV")
    assert debugger.go() == "si-fold-operands (1 of 2)"
    assert debugger.line == "%at:vgpr_32 = V_LSHLREV_B32_e64 4, %id, implicit $exec"
    assert debugger.go("continue") == "si-shrink-instructions (1 of 2)"
    assert debugger.go("continue") == "virtregrewriter (3 of 3)"
    assert "$vgpr0" in debugger.line


def test_a_line_stops_where_its_instruction_is_removed(debugger, llc):
    debugger.launch(SCALE, llc=llc).break_at(SCALE, "%unused")
    assert debugger.go() == "dead-mi-elimination (1 of 4)"
    assert "removed `%unused" in debugger.stop["text"]


def test_a_line_of_a_step_leads_back_to_the_pass_that_made_it(debugger, llc):
    debugger.launch(CROWDED, llc=llc, function="crowded").break_on("postrapseudos")
    debugger.go()
    debugger.break_on()
    debugger.break_at(debugger.path, "BUFFER_STORE")
    assert debugger.go("reverseContinue") == "prologepilog"


def test_a_verifier_error_stops_at_the_step_that_has_it(debugger, llc, tmp_path):
    file = tmp_path / "unfinished.mir"
    file.write_text(SCALE.read_text().replace("%base:sgpr_64", "%base:sreg_64"))
    debugger.launch(file, llc=llc).ask("setExceptionBreakpoints", filters=["verifier"])
    assert debugger.go() == "input"
    assert "Illegal virtual register" in debugger.stop["text"]


def test_a_verifier_error_stops_on_its_instruction(debugger, llc, tmp_path):
    file = tmp_path / "wrong.mir"
    file.write_text(SCALE.read_text().replace("%four:sreg_32", "%four:vgpr_32"))
    debugger.launch(file, llc=llc).break_on("verifier")
    debugger.go()
    [frame] = debugger.ask("stackTrace", threadId=1)["stackFrames"]
    assert "S_MOV_B32 4" in debugger.text.split("\n")[frame["line"] - 1]


def test_a_breakpoint_that_cannot_work_says_why(debugger, llc):
    debugger.launch(CROWDED, llc=llc)
    found = [*debugger.break_on("gredy", "vpgr > 1", "vgpr >"), debugger.break_at(CROWDED, "ret")]
    assert not any(point["verified"] for point in found)
    wanted = ["did you mean 'greedy'", "'vpgr' is not known", "no condition", "a step's file"]
    assert all(words in point["message"] for words, point in zip(wanted, found))


def test_breakpoints_may_come_before_the_launch(debugger, llc):
    debugger.ask("initialize", adapterID="mir-ls")
    assert not debugger.break_on("livevars")[0]["verified"]
    debugger.ask("configurationDone")
    debugger.ask("launch", program=str(SCALE), llc=llc)
    assert debugger.event("breakpoint")["body"]["breakpoint"]["verified"]
    assert debugger.event("stopped")["body"]["description"] == "Paused after livevars"


def products_in(debugger):
    return [n for n, line in enumerate(debugger.text.split("\n"), 1) if " V_MFMA" in line]


@pytest.mark.parametrize("which", [0, 1, 2])
def test_a_tied_instruction_is_followed_to_its_registers_and_back(debugger, llc, which):
    debugger.launch(PRODUCTS, llc=llc, stopOnEntry=True).go()
    source, points = {"path": str(debugger.path)}, [{"line": products_in(debugger)[which]}]
    debugger.ask("setBreakpoints", source=source, breakpoints=points)
    stops = []
    while debugger.go("continue") and debugger.stop["reason"] == "breakpoint":
        assert debugger.frame["line"] == products_in(debugger)[which], debugger.stop["text"]
        stops.append(debugger.frame["name"].split()[0])
    assert {"twoaddressinstruction", "register-coalescer", "virtregrewriter"} <= set(stops)
    debugger.ask("setBreakpoints", source=source, breakpoints=[])
    source, points = {"path": str(debugger.path)}, [{"line": products_in(debugger)[which]}]
    debugger.ask("setBreakpoints", source=source, breakpoints=points)
    for name in reversed(stops):
        assert debugger.go("reverseContinue").startswith(name)
        assert debugger.frame["line"] == products_in(debugger)[which]


def test_a_spill_stops_on_its_store_and_the_reason_is_said_last(debugger, llc):
    debugger.launch(CROWDED, llc=llc, function="crowded").break_on("spill")
    debugger.go()
    assert debugger.line.startswith("SI_SPILL_V")
    assert debugger.ask("mir-ls/diff")["line"] == debugger.frame["line"]
    assert debugger.output.endswith("\n`spill` holds from here\n")


def test_pressure_stops_at_its_peak(debugger, llc):
    debugger.launch(CROWDED, llc=llc, function="crowded").break_on("vgpr > 64")
    debugger.go()
    peak = debugger.variables("Function", "pressure", "vgpr")["peak at line"]
    assert debugger.frame["line"] == int(peak)


def test_a_removal_stops_where_the_instruction_stood(debugger, llc, tmp_path):
    file = tmp_path / "two.mir"
    last = "    %late:sreg_32 = S_MOV_B32 9\n    S_ENDPGM"
    file.write_text(SCALE.read_text().replace("    S_ENDPGM", last))
    debugger.launch(file, llc=llc).break_at(file, "%late")
    debugger.go()
    assert debugger.line.startswith("S_ENDPGM")


def test_a_breakpoint_in_a_steps_file_outlives_a_restart(debugger, llc, tmp_path):
    file = tmp_path / "edited.mir"
    file.write_text(SCALE.read_text())
    debugger.launch(file, llc=llc, stopOnEntry=True).go()
    step = debugger.path
    debugger.break_at(step, "V_LSHLREV")
    file.write_text(SCALE.read_text().replace("S_MOV_B32 4", "S_MOV_B32 5"))
    assert debugger.go("restart") == "input"
    assert debugger.path == step
    assert "S_MOV_B32 5" in debugger.text
    debugger.go("continue")
    assert "V_LSHLREV_B32_e64 5," in debugger.line


@pytest.mark.parametrize("offset", [0, 4])
def test_a_load_is_followed_into_the_one_that_it_is_merged_with(debugger, llc, tmp_path, offset):
    file = tmp_path / "pair.mir"
    file.write_text("""\
# RUN: llc -mtriple=amdgcn -mcpu=gfx90a -run-pass=si-load-store-opt %s
---
name: pair
body: |
  bb.0:
    %0:vgpr_32 = COPY $vgpr0
    %1:vgpr_32 = DS_READ_B32_gfx9 %0, 0, 0, implicit $exec :: (load (s32), addrspace 3)
    %2:vgpr_32 = DS_READ_B32_gfx9 %0, 4, 0, implicit $exec :: (load (s32), addrspace 3)
    S_ENDPGM 0, implicit %1, implicit %2
...
""")
    debugger.launch(file, llc=llc).break_at(file, f"%0, {offset}, 0")
    assert debugger.go() == "si-load-store-opt"
    assert "DS_READ2_B32" in debugger.line


def test_an_expanded_instruction_is_followed_into_its_parts(debugger, llc, tmp_path):
    file = tmp_path / "wide.mir"
    file.write_text("""\
# RUN: llc -mtriple=amdgcn -mcpu=gfx90a -run-pass=finalize-isel %s
---
name: wide
body: |
  bb.0:
    %0:vreg_64_align2 = COPY $vgpr0_vgpr1
    %1:vreg_64_align2 = V_ADD_U64_PSEUDO %0, %0, implicit-def dead $vcc, implicit $exec
    S_ENDPGM 0, implicit %1
...
""")
    debugger.launch(file, llc=llc).break_at(file, "V_ADD_U64_PSEUDO")
    assert debugger.go() == "finalize-isel"
    assert " = V_ADD" in debugger.line
    assert "_U32_e64" in debugger.line


@pytest.mark.parametrize("condition", ["gpr > 0", "gr16 > 0"])
def test_a_cpus_file_is_also_known_by_its_pressure_set(debugger, llc, tmp_path, condition):
    file = tmp_path / "x86.ll"
    file.write_text('target triple = "x86_64"\ndefine i32 @f(i32 %x) {\n  ret i32 %x\n}\n')
    [point] = debugger.launch(file, llc=llc).break_on(condition)
    assert point["verified"]

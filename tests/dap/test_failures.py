"""An llc that crashes, hangs or prints nonsense."""

from pathlib import Path

import pytest

from debugging import Refused
from stand_ins import CRASHES, HANGS, NONSENSE, assert_all_ended, processes, stand_in

SCALE = Path(__file__).with_name("scale.mir")

# The real llc, until it comes to the scheduler.
DIES_IN_THE_SCHEDULER = """
log = subprocess.run([{llc!r}, *sys.argv[1:]], stderr=subprocess.PIPE, text=True).stderr
before, found, after = log.partition("Executing Pass 'Machine Instruction Scheduler'")
sys.stderr.write(before + found + after.partition("\\n")[0] + "\\n")
sys.stderr.flush()
if found:
    os.abort()
"""
TOO_OLD = """print("Executing Pass 'Machine Sinking' on Function 'scale'...", file=sys.stderr)"""


def test_a_crash_stops_at_its_pass_and_keeps_what_came_before(debugger, llc, tmp_path):
    debugger.launch(SCALE, llc=stand_in(tmp_path, DIES_IN_THE_SCHEDULER.format(llc=llc)))
    assert debugger.go() == "machine-scheduler"
    assert debugger.stop["reason"] == "exception"
    assert "crashed (Aborted) in machine-scheduler" in debugger.ask("exceptionInfo")["description"]
    assert debugger.go("stepBack") == "liveintervals"
    assert debugger.go("reverseContinue") == "input"


@pytest.mark.parametrize(
    ("body", "why"), [(CRASHES, "crashed"), (NONSENSE, "printed no pass"), (TOO_OLD, "newer llc")]
)
def test_with_nothing_recorded_the_launch_fails(debugger, tmp_path, body, why):
    with pytest.raises(Refused, match=why):
        debugger.launch(SCALE, llc=stand_in(tmp_path, body))


def test_a_hang_meets_the_time_limit(debugger, tmp_path):
    program = stand_in(tmp_path, HANGS)
    with pytest.raises(Refused, match="stopped after 3 s"):
        debugger.launch(SCALE, llc=program, timeLimit=3)
    assert_all_ended(program)


def test_a_recording_shows_progress_and_can_be_cancelled(debugger, tmp_path):
    program = stand_in(tmp_path, HANGS)
    debugger.ask("initialize", supportsProgressReporting=True)
    launch = debugger.send("launch", program=str(SCALE), llc=program)
    progress = debugger.event("progressStart")["body"]
    processes(program)
    debugger.send("cancel", progressId=progress["progressId"])
    with pytest.raises(Refused, match="cancelled"):
        debugger.response(launch)
    assert_all_ended(program)


def test_a_file_that_llc_refuses_gives_the_line(debugger, llc, tmp_path):
    (tmp_path / "a.mir").write_text(SCALE.read_text().replace("S_ENDPGM", "S_ENDPGN"))
    with pytest.raises(Refused, match=r"failed at line 16: unknown machine .* 'S_ENDPGN'"):
        debugger.launch(tmp_path / "a.mir", llc=llc)


def test_a_failure_in_selection_gives_llcs_error_and_not_its_list_of_passes(
    debugger, llc, tmp_path
):
    program = tmp_path / "no-mfma.ll"
    program.write_text(
        'target triple = "amdgcn-amd-amdhsa"\n'
        'define <4 x float> @f(float %a, <4 x float> %c) "target-cpu"="gfx900" {\n'
        "  %r = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float %a, float %a, <4 x float> %c, i32 0, i32 0, i32 0)\n"
        "  ret <4 x float> %r\n"
        "}\n"
    )
    with pytest.raises(Refused, match="amdgpu-isel: LLVM ERROR: Cannot select"):
        debugger.launch(program, llc=llc)

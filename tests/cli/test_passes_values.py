import json
import struct
from pathlib import Path

import pytest
from conftest import required

from mir_analysis.ide.running.launch_file import launch_from
from mir_analysis.ide.running.run import run_function
from mir_analysis.snapshot import Options
from mir_ls.llvm.miscompiles import ValueSearch, changed_value
from mir_ls.llvm.program import read_program
from mir_ls.llvm.recording import timeline_of
from support import wrap

WRONG = (Path(__file__).parents[2] / "examples" / "checksum.mir").read_text()
SOUND = WRONG.replace("6, 0, 6, 5,", "6, 0, 6, 6,")
# It needs all that a dump lacks: arguments, LDS, a stack object and a callee.
KERNEL = """\
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s
@shared = internal addrspace(3) global [4 x i32] poison

define internal i32 @triple(i32 %x) noinline {
  %y = mul i32 %x, 3
  ret i32 %y
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %own = alloca i32, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(3) @shared, i32 %id
  store volatile i32 %n, ptr addrspace(3) %slot
  store volatile i32 %id, ptr addrspace(5) %own
  %low = icmp ult i32 %id, 2
  br i1 %low, label %call, label %done
call:
  %mine = load volatile i32, ptr addrspace(5) %own
  %tripled = call i32 @triple(i32 %mine)
  br label %done
done:
  %part = phi i32 [ %tripled, %call ], [ 50, %entry ]
  %back = load volatile i32, ptr addrspace(3) %slot
  %sum = add i32 %part, %back
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %at
  ret void
}
"""
LAUNCH = {"group_size": 4, "args": [{"buffer": "00" * 16}, {"value": "07000000"}]}


@pytest.fixture
def values(run, llc):
    def values(name, text, *flags):
        Path(name).write_text(text)
        status, out, _ = run(
            "passes", "--values", "--format=json", f"--llc-path={llc}", name, *flags
        )
        return status, json.loads(out)

    return values


@pytest.mark.parametrize(
    ("program", "flags"), [("llc-22", []), ("llc-22", ["-global-isel"]), ("llc-19", ["-O0"])]
)
def test_every_step_computes_the_kernels_result(program, flags):
    kernel = read_program("k.ll", KERNEL, "k", Options())
    timeline = timeline_of(kernel, required(program), flags, whole_masks=flags == ["-O0"])
    changes = [index for index, step in enumerate(timeline.steps) if step.is_change]
    assert "si-lower-control-flow" in [timeline.steps[index].name for index in changes]
    for index in changes:
        version = timeline.runnable(index)
        result = run_function(version.document, version.unit, launch_from(LAUNCH))
        assert not result.message, timeline.label(index)
        assert result.args[0].data == struct.pack("<4i", 7, 10, 57, 57), timeline.label(index)


def test_the_guilty_pass_its_instruction_and_its_diff(values):
    status, report = values("a.mir", WRONG)
    [function] = report["functions"]
    assert (status, report["guilty"], function["suspects"]) == (1, "si-peephole-sdwa", [])
    assert "si-peephole-sdwa" in [row["pass"] for row in report["passes"]]
    assert f"+    {function['instruction']}" in function["diff"]
    assert function["value"]["register"] == "%folded"


def test_the_readme_shows_what_its_hunt_prints(run, llc, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    command = "$ mir-ls passes --values examples/checksum.mir\n"
    shown = Path("README.md").read_text().split(command)[1].partition("```")[0]
    _, out, _ = run(*command.split()[2:], f"--llc-path={llc}")
    assert out.splitlines()[:3] == shown.splitlines()


def test_sound_passes_are_not_blamed(values):
    status, report = values("a.mir", SOUND)
    assert (status, report["guilty"], report["functions"][0]["verdict"]) == (0, None, "same")


def test_a_launch_is_for_the_first_kernel(values):
    Path("launch.json").write_text(json.dumps(LAUNCH))
    _, report = values("k.ll", KERNEL, "--input=launch.json")
    kernel, callee = report["functions"]
    assert (kernel["name"], kernel["reason"]) == ("k", "no difference on 1 input")
    assert (callee["name"], callee["verdict"]) == ("triple", "same")


def test_what_cannot_be_run_is_unknown(values):
    call = 'INLINEASM &"v_mystery", 1\n    GLOBAL_STORE'
    status, report = values("a.mir", WRONG.replace("GLOBAL_STORE", call))
    assert (status, report["guilty"], report["functions"][0]["verdict"]) == (0, None, "unknown")


def test_the_saved_files_replay_the_difference(values, run):
    values("a.mir", WRONG, "--save=kept")
    runs = [run("run", "--format=json", f"kept/a.{side}.mir")[1] for side in ("before", "after")]
    before, after = map(json.loads, runs)
    assert before["status"] == after["status"] == "done"
    assert before["memory"] != after["memory"]


def test_a_folder_is_checked_around_each_run_lines_passes(run, llc):
    Path("tests").mkdir()
    start = "-start-after=finalize-isel"
    Path("tests/early.mir").write_text(WRONG.replace(start, f"{start} -stop-after=machine-sink"))
    Path("tests/idle.mir").write_text(WRONG.replace(start, "-run-pass=none"))
    Path("tests/wrong.mir").write_text(WRONG.replace("- %s", f"- %s; touch {Path.cwd()}/ran"))
    status, out, errors = run("passes", "--values", f"--llc-path={llc}", "tests")
    assert status == 1
    assert out.startswith("tests/wrong.mir: checksum: differs after si-peephole-sdwa\n")
    assert "idle.mir: its RUN line runs no pass" in errors
    assert "files: 2 of 3; functions: 1 same, 1 differs, 0 unknown" in errors
    assert not Path("ran").exists()


def test_whether_the_run_lines_passes_change_a_value(llc):
    search = ValueSearch(Options(), llc)
    assert changed_value("a.mir", WRONG, search).guilty.name == "si-peephole-sdwa"
    assert changed_value("a.mir", SOUND, search) is None


def test_wrong_calls(run):
    Path("x86.ll").write_text('target triple = "x86_64"\ndefine void @f() {\n  ret void\n}\n')
    status, _, errors = run("passes", "--values", "x86.ll")
    assert (status, "only AMDGPU code can be run" in errors) == (2, True)
    status, _, errors = run("passes", "--input=launch.json", "x86.ll")
    assert (status, "need --values" in errors) == (2, True)


def test_frame_lowering_may_move_a_stack_object(values):
    text = wrap(
        """
        bb.0:
          $sgpr7 = S_MOV_B32 %stack.0
          SI_RETURN implicit $sgpr7
        """,
        flags="-mtriple=amdgcn-amd-amdhsa -mcpu=gfx942",
        header="stack: [{ id: 0, size: 4 }]\nmachineFunctionInfo: { isEntryFunction: true }",
    )
    _, report = values("a.mir", text, "--llc-arg=-run-pass=prologepilog")
    assert report["guilty"] is None
    assert "where a stack object lies" in report["functions"][0]["reason"]

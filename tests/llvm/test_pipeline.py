"""llc is asked what it calls its passes."""

from pathlib import Path

import pytest

from mir_analysis.snapshot import Document, Options
from mir_ls.llvm.actions import at_stage, pass_choices
from mir_ls.llvm.llc import find_llc
from mir_ls.llvm.pipeline import ask_pipeline
from mir_ls.llvm.process import Failure
from mir_ls.llvm.program import read_program
from mir_ls.llvm.recording import timeline_of
from stand_ins import RENAMES_A_PASS, calls, stand_in
from support import GFX90A, wrap

SCALE = (Path(__file__).parents[1] / "dap" / "scale.mir").read_text()
LAID_OUT = wrap("bb.0:\n  S_ENDPGM 0", header="frameInfo: { stackSize: 4 }")
# As main does for a target that has moved to the new pass manager.
PREFERS_NEW_MANAGER = """
if "-enable-new-pm=false" not in sys.argv:
    sys.argv.append("-enable-new-pm")
os.execv({llc!r}, sys.argv)
"""


def listing(folder, passes):
    """Its version is no help."""
    return find_llc(stand_in(folder, f"print('Pass Arguments:  {passes}', file=sys.stderr)"))


def recorded(program, text, *arguments):
    return timeline_of(read_program("a.mir", text, None, Options()), program, arguments)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("prologepilog", "prolog-epilog"),
        ("prolog-epilog", "prologepilog"),
        ("register-coalescer", "simple-register-coalescing"),
        ("virtregrewriter", "virt-reg-rewriter"),
    ],
)
def test_a_pass_gets_the_name_that_llc_lists(tmp_path, ours, theirs):
    pipeline = ask_pipeline(listing(tmp_path, f"-greedy -{theirs}"), [], 60)
    assert pipeline.arguments([f"-run-pass=greedy,{ours},mine", f"-mcpu={ours}"]) == [
        f"-run-pass=greedy,{theirs},mine",
        f"-mcpu={ours}",
    ]


@pytest.mark.parametrize(
    ("version", "name"), [("16.0.6", "prologepilog"), ("24.0", "prolog-epilog")]
)
def test_the_release_decides_if_llc_lists_nothing(tmp_path, version, name):
    llc = find_llc(stand_in(tmp_path, "sys.exit(1)", version=version))
    assert ask_pipeline(llc, [], 60).name("prologepilog") == name


def test_llc_is_asked_once_for_all_starts(tmp_path):
    llc = listing(tmp_path, "-greedy")
    for start in ("-start-before=greedy", "-stop-after=greedy"):
        ask_pipeline(llc, ["-mtriple=amdgpu9.42-amd-amdhsa", start], 60)
    [call] = calls(llc.path)
    assert ("-mtriple=amdgpu9.42-amd-amdhsa " in call, "greedy" in call) == (True, False)


def test_the_passes_on_offer_select_banks_as_this_llc_does(tmp_path, llc):
    document = Document(wrap("bb.0:\n  %0:_(s32) = G_CONSTANT i32 1"))
    choices = pass_choices(document, document.units[0])
    main = listing(tmp_path, "-amdgpu-regbankselect -x -amdgpu-regbanklegalize")
    assert choices.names(main, 60)[1] == "amdgpu-regbankselect,amdgpu-regbanklegalize"
    assert choices.names(find_llc(llc), 60)[1] == "regbankselect"


def test_a_stage_under_its_new_name(tmp_path, llc):
    renaming = find_llc(stand_in(tmp_path, RENAMES_A_PASS.format(llc=llc)))
    ir = 'target triple = "amdgcn-amd-amdhsa"\ndefine void @f() { ret void }'
    assert "# After prolog-epilog," in at_stage(ir, "prologepilog", Options()).text(renaming, 60)
    assert "-mtriple=amdgcn-amd-amdhsa" in calls(renaming.path)[0]


def test_a_recording_starts_at_the_new_name(tmp_path, llc):
    timeline = recorded(stand_in(tmp_path, RENAMES_A_PASS.format(llc=llc)), LAID_OUT)
    assert "llc starts with -start-after=prolog-epilog," in timeline.notes[1]
    assert "postrapseudos" in [step.name for step in timeline.steps]


@pytest.mark.parametrize("flag", ["-enable-new-pm", "--passes=machine-cse"])
def test_the_new_pass_manager_is_refused_or_left_out(llc, flag):
    with pytest.raises(Failure, match=f"{flag} chooses the new pass manager"):
        recorded(llc, SCALE, flag)
    timeline = recorded(llc, wrap("bb.0:\n  S_ENDPGM 0", flags=f"{GFX90A} {flag}"))
    assert f"RUN line's {flag} is left out, because it chooses the new" in timeline.notes[1]


def test_an_llc_that_prefers_the_new_pass_manager_is_told_not_to(tmp_path, llc):
    timeline = recorded(stand_in(tmp_path, PREFERS_NEW_MANAGER.format(llc=llc)), SCALE)
    assert "is given -enable-new-pm=false" in timeline.notes[1]
    assert "si-fold-operands" in [step.name for step in timeline.steps]


def test_an_llc_with_only_the_new_pass_manager(tmp_path, llc):
    program = stand_in(tmp_path, f"os.execv({llc!r}, [*sys.argv, '-enable-new-pm'])")
    with pytest.raises(Failure, match="ran the new pass manager, whose pipeline cannot be"):
        recorded(program, SCALE)


def test_a_dump_of_tritons_is_repaired_for_the_run(llc):
    select = "%1:vgpr_32 = V_CNDMASK_B32_e32 0, undef %0:vgpr_32, implicit $vcc_lo, implicit $exec"
    body = f"bb.0:\n  liveins: $vcc\n  {select}\n  S_ENDPGM 0, implicit %1"
    text = wrap(body, flags="-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100")
    timeline = recorded(llc, f"{text}---\n========== SCHEDULING DAG ==========\nSU(0): a: b\n")
    assert "greedy" in [step.name for step in timeline.steps]

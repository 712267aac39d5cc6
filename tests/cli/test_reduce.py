"""`mir-ls reduce`"""

import json
import signal
import subprocess
import time
from functools import partial
from itertools import pairwise

import pytest

from mir_analysis.snapshot import Options
from mir_ls.llvm.llc import find_llc
from mir_ls.reducing.conditions import Crashes


def function(flags, *middle, name="f"):
    """The instructions in the middle of a chain of additions, which goes on from `%r`."""

    def chain(prefix, first):
        names = [first, *(f"%{prefix}{n}" for n in range(10))]
        pairs = pairwise(names)
        return [f"{new}:vgpr_32 = V_ADD_U32_e32 {old}, %x, implicit $exec" for old, new in pairs]

    body = [
        "liveins: $vgpr0",
        "%x:vgpr_32 = COPY $vgpr0",
        *chain("a", "%x"),
        *middle,
        *chain("b", "%r"),
        "$vgpr0 = COPY %b9",
        "SI_RETURN implicit $vgpr0",
    ]
    return (
        f"# RUN: llc -mtriple=amdgcn -mcpu=gfx900 {flags} -o - %s\n"
        f"---\nname: {name}\ntracksRegLiveness: true\nbody: |\n  bb.0:\n"
        + "".join(f"    {line}\n" for line in body)
        + "...\n"
    )


NOT = "%r:vgpr_32 = V_NOT_B32_e32 %a9, implicit $exec"
VALID = function("-run-pass=none", NOT)
TWO_FAULTS = function(
    "-run-pass=none", "%s:sreg_32 = S_MOV_B32 %a9", "%t:sreg_32 = S_BREV_B32 %a8", NOT
)


@pytest.fixture
def reduce(run, llc):
    def reduce(text, condition, *flags):
        flags = "--while", condition, "--llc-path", llc, "--format=json", "-j1", *flags
        status, output, errors = run("reduce", "-", *flags, stdin=text)
        assert status == 0, errors
        return json.loads(output)

    return reduce


def script(folder, commands):
    path = folder / "test.sh"
    path.write_text(f"#!/bin/sh\n{commands}\n")
    path.chmod(0o755)
    return str(path)


def test_a_miscompile_keeps_its_inputs_and_its_result(reduce):
    found = reduce(
        function(
            "-run-pass=si-peephole-sdwa",
            "%high:vgpr_32 = V_LSHRREV_B32_e64 16, %a9, implicit $exec",
            "%r:vgpr_32 = V_OR_B32_sdwa 0, %high, 0, %x, 0, 6, 0, 5, 6, implicit $exec",
        ),
        "differs",
    )
    assert found["failure"] == "si-peephole-sdwa changes a result, first at V_OR_B32_sdwa"
    assert found["instructions"] <= 5
    assert "SI_RETURN implicit %r" in found["text"]


def test_a_crash_is_kept_in_its_own_function(reduce):
    flags, generic = "-run-pass=legalizer", "%g:_(s32) = COPY %a9"
    harmless = function(flags, NOT, name="harmless")
    failing = function(
        flags, generic, "%h:_(s32) = G_FTAN %g", "S_NOP 0, implicit %h", NOT
    ).partition("\n")[2]
    found = reduce(harmless + failing, "crash")
    assert "unable to legalize" in found["failure"]
    assert found["instructions"] == 3
    assert ("G_FTAN" in found["text"], "harmless" in found["text"]) == (True, False)


@pytest.mark.parametrize("condition", ["verifier", "register-class"])
def test_the_complaint_stays_about_its_opcode(reduce, condition):
    first = reduce("\ufeff" + TWO_FAULTS.replace("\n", "\r\n"), condition)
    second = reduce(TWO_FAULTS, condition, "--line=20")
    assert (first["instructions"], "S_MOV_B32" in first["text"]) == (1, True)
    assert (second["instructions"], "S_BREV_B32" in second["text"]) == (1, True)


def test_a_script_gets_only_valid_files_and_any_number_of_cores_agree(reduce, tmp_path, llc):
    loads = f'{llc} -mtriple=amdgcn -mcpu=gfx900 -run-pass=none -o - "$1"'
    test = script(tmp_path, f'{loads} || touch {tmp_path}/invalid\ngrep -q V_NOT "$1"')
    found = reduce(VALID, test)
    assert (found["instructions"], (tmp_path / "invalid").exists()) == (1, False)
    assert reduce(VALID, test, "-j2")["text"] == found["text"]


@pytest.mark.parametrize(
    ("text", "condition", "words"),
    [
        (VALID, "crash", "does not crash"),
        (TWO_FAULTS, "crash", "try --while verifier"),
        (VALID, "verifier", "the verifier has no complaint"),
        (TWO_FAULTS, "register-clas", "it has: register-class"),
    ],
    ids=range(4),
)
def test_a_file_that_does_not_fail_is_refused(run, llc, text, condition, words):
    status, output, errors = run("reduce", "-", "--while", condition, "--llc-path", llc, stdin=text)
    assert (status, output, words in errors) == (1, "", True)


def test_the_input_is_never_the_output(run, tmp_path):
    (tmp_path / "a.mir").write_text(TWO_FAULTS)
    (tmp_path / "b.mir").symlink_to("a.mir")
    status, _, errors = run("reduce", "a.mir", "--while", "register-class", "-o", "b.mir")
    assert (status, "would overwrite the input" in errors) == (2, True)
    assert (tmp_path / "a.mir").read_text() == TWO_FAULTS


def test_a_file_on_standard_input_is_never_the_output(mir_ls, tmp_path):
    given = tmp_path / "a.mir"
    given.write_text(TWO_FAULTS)
    command = [mir_ls, "reduce", "-", "--while", "register-class", "-o", given]
    with given.open() as stdin:
        done = subprocess.run(command, stdin=stdin, capture_output=True, text=True)
    assert (done.returncode, "would overwrite the input" in done.stderr) == (2, True)
    assert given.read_text() == TWO_FAULTS


def test_the_script_is_never_the_output(run, tmp_path):
    test = script(tmp_path, "exit 0")
    (tmp_path / "a.mir").write_text(VALID)
    status, _, errors = run("reduce", "a.mir", "--while", test, "-o", "test.sh")
    assert (status, "would overwrite the script" in errors) == (2, True)
    assert (tmp_path / "test.sh").read_text().endswith("exit 0\n")


def test_a_script_is_not_run_by_its_bare_name(run, tmp_path):
    script(tmp_path, f"touch {tmp_path}/ran")
    (tmp_path / "test.sh").rename(tmp_path / "fails")
    status, _, errors = run("reduce", "-", "--while", "fails", stdin=VALID)
    assert (status, "--while ./fails" in errors) == (2, True)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("choice", ["--function=g", "--line=50"])
def test_another_functions_failure_is_not_taken_for_the_chosen_one(run, llc, choice):
    text = TWO_FAULTS + TWO_FAULTS.partition("\n")[2].replace("name: f", "name: g")
    flags = "--while", "verifier", "--llc-path", llc, choice
    status, output, errors = run("reduce", "-", *flags, stdin=text)
    assert (status, output) == (1, "")
    assert "it fails first in f; extract g" in errors


def test_ir_is_refused(run):
    ir = "define void @f() {\nentry:\n  ret void\n}\n"
    status, _, errors = run("reduce", "-", "--while", "crash", stdin=ir)
    assert (status, "`llc -stop-before=PASS` makes MIR" in errors) == (2, True)


def test_an_interrupt_leaves_the_best_file_so_far(mir_ls, tmp_path):
    waiting, given = tmp_path / "waiting", tmp_path / "given.mir"
    given.write_text(VALID)
    # It hangs once the file has lost some additions, but not most of them.
    test = script(
        tmp_path,
        f'grep -q V_NOT "$1" && grep -q "%a0.*V_ADD" "$1" || exit 1\n'
        f'[ $(grep -c V_ADD "$1") -gt 6 ] || {{ touch {waiting}; sleep 600; }}',
    )
    command = [mir_ls, "reduce", given, "--while", test, "-j2", "--time-limit=600"]
    # A shell starts a background job, such as this suite may be, with SIGINT ignored.
    heed_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, preexec_fn=heed_interrupts
    ) as child:
        while not waiting.exists() and child.poll() is None:
            time.sleep(0.02)
        child.send_signal(signal.SIGINT)
        best, _ = child.communicate(timeout=60)
    assert (child.returncode, "V_NOT" in best) == (130, True)
    assert 6 < best.count("V_ADD") < VALID.count("V_ADD")
    assert given.read_text() == VALID


def test_one_run_of_llc_rules_out_the_files_before_the_first_that_fails(llc):
    flags = "-run-pass=legalizer"
    harmless, invalid = function(flags, NOT), function(flags, "%s:sreg_32 = S_MOV_B32 %a9", NOT)
    failing = function(
        flags, "%g:_(s32) = COPY %a9", "%h:_(s32) = G_FTAN %g", "S_NOP 0, implicit %h", NOT
    )
    screen = Crashes(Options(), find_llc(llc), 60, None, None).screen
    assert screen([harmless, harmless]) == [harmless, harmless]
    assert screen([harmless, invalid, failing, harmless]) == [invalid, harmless]
    assert screen([failing, harmless]) == []

"""`check --llc` and `passes`."""

import json
from pathlib import Path

import pytest

from stand_ins import CRASHES, NONSENSE, stand_in
from support import wrap

FIXTURES = Path(__file__).parents[1] / "dap"
SCALE = str(FIXTURES / "scale.mir")
WRONG = wrap("bb.0:\n  S_NOPE 0")


def test_both_verdicts_are_shown(run, llc):
    status, out, _ = run("check", "--llc-path", llc, "-", SCALE, stdin=WRONG)
    ours, theirs = (line for line in out.split("\n") if line.startswith("-:7:5: "))
    assert (status, "error: " in ours, "note: llc 22." in theirs) == (1, True, True)
    assert out.endswith(" loads it\n")


def test_llcs_refusal_alone_sets_the_status(run, tmp_path):
    program = stand_in(tmp_path, "sys.exit('error: no')")
    status, out, _ = run("check", "--format=json", "--llc-path", program, SCALE)
    report = json.loads(out)
    assert (status, report["diagnostics"], report["llc"]["loads"]) == (1, [], False)
    assert [entry["message"] for entry in report["llc"]["diagnostics"]] == ["no"]


@pytest.mark.parametrize("command", ["check", "passes"])
@pytest.mark.parametrize("body", [CRASHES, NONSENSE, None])
def test_an_llc_with_no_answer_gives_one_line(run, tmp_path, command, body):
    program = stand_in(tmp_path, body) if body else "no-such-llc"
    status, _, err = run(command, "--llc-path", program, SCALE)
    assert (status, err.count("\n"), err[:-1].isprintable()) == (2, 1, True)


def test_the_table_of_passes(run, llc):
    status, out, _ = run("passes", "--llc-path", llc, SCALE)
    rows = [" ".join(line.split()) for line in out.split("\n")]
    assert status == 0
    assert rows[4:6] == ["pass instructions sgpr vgpr spills occupancy", "input 9 3 5 0 8"]
    assert "si-fold-operands (1 of 2) 7 2 5 0 8" in rows


def test_passes_as_json(run, llc):
    arguments = "--format=json", "--all", "--function=crowded", "--llc-path", llc
    passes = json.loads(run("passes", *arguments, str(FIXTURES / "crowded.ll"))[1])["passes"]
    greedy = [(each["changed"], each["spills"]) for each in passes if each["pass"] == "greedy"]
    assert greedy == [(False, 0), (False, 0), (True, 5)]
    # Bundling them does not make them more.
    assert {each["spills"] for each in passes} == {0, 5}


def test_passes_tells_of_an_unknown_cpu(run, llc):
    text = (FIXTURES / "crowded.ll").read_text()
    call = "passes", "-", "--llc-path", llc, "--function", "crowded"
    assert "not a recognized processor" in run(*call, "--llc-arg=-mcpu=gfx9", stdin=text)[1]


def test_passes_refuses_a_dump(run):
    status, _, err = run("passes", "-", stdin="# Machine code for function f: IsSSA\n\nbb.0:\n")
    assert (status, "mir-ls convert" in err) == (2, True)

"""If llc loads a file, our errors that rest on tables are hints. An llc of another release."""

import json

import pytest

from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.snapshot import Document
from mir_ls.llvm.llc import find_llc
from mir_ls.llvm.verdict import verdict, verdict_calls
from stand_ins import LOADS_ANYTHING, stand_in
from support import wrap

# A fork's S_NOP has a second operand.
FORKED = wrap("bb.0:\n  S_NOP 0, 1\n  S_ENDPGM 0")
CLEAN = wrap("bb.0:\n  S_ENDPGM 0")
REFUSES = "sys.exit('error: no')"


def judged(program, text, earlier=None):
    document, llc = Document(text), find_llc(program)
    return verdict(llc, [llc.run(*call) for call in verdict_calls(document)], document, earlier)


def severities(overruled, text):
    document = Document(text)
    return [entry.severity for entry in overruled.applied(document, diagnostics(document))]


def checked(run, text, *flags):
    status, out, _ = run("check", "--format=json", "--llc", *flags, "-", stdin=text)
    report = json.loads(out)
    ours, theirs = report["diagnostics"], report["llc"]["diagnostics"]
    return status, [each["severity"] for each in ours], [each["severity"] for each in theirs]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("bb.0:", "bb.0:\n    S_NOP 3", ["hint"]),
        ("S_NOP 0, 1", "S_NOP 7, 1 ; é", ["hint"]),
        ("S_ENDPGM 0", "S_NOP 0, 1", ["hint", "hint"]),
        ("S_NOP 0, 1", "S_NOP 0, 1, 2", ["error"]),
        ("S_ENDPGM 0", "S_ENDPGM 0, 1", ["hint", "error"]),
        ("gfx90a", "gfx900", ["error"]),
    ],
)
def test_typing_after_llc_has_loaded_the_file(tmp_path, old, new, expected):
    overruled = judged(stand_in(tmp_path, LOADS_ANYTHING), FORKED).overruled
    assert severities(overruled, FORKED.replace(old, new)) == expected


def test_a_refusal_takes_back_only_what_it_is_about(tmp_path, llc):
    earlier = judged(stand_in(tmp_path, LOADS_ANYTHING), FORKED).overruled
    slip = FORKED.replace("S_ENDPGM 0", "S_BRANCH %bb.9")
    assert severities(judged(llc, slip, earlier).overruled, FORKED) == ["hint"]
    assert severities(judged(llc, FORKED, earlier).overruled, FORKED) == ["error"]


def test_what_inexact_tables_made_a_warning_is_overruled_too(run, tmp_path):
    program = stand_in(tmp_path, LOADS_ANYTHING, version="24.0.0git")
    assert checked(run, FORKED, "--llc-path", program) == (0, ["hint"], [])


def test_syntax_of_a_later_release_is_overruled(run, tmp_path):
    text, program = CLEAN.replace("S_END", "bb-prolog S_END"), stand_in(tmp_path, LOADS_ANYTHING)
    assert run("check", "-", stdin=text)[0] == 1
    assert checked(run, text, "--llc-path", program) == (0, ["hint"], [])


def test_check_succeeds_and_says_why(run, tmp_path):
    program = stand_in(tmp_path, LOADS_ANYTHING)
    assert run("check", "-", stdin=FORKED)[0] == 1
    status, out, _ = run("check", "--llc-path", program, "-", stdin=FORKED)
    assert (status, "no error, as llc 22.0.0git loads it" in out) == (0, True)


@pytest.mark.parametrize(
    ("body", "version", "text", "flags", "expected"),
    [
        (REFUSES, "22.1.8", CLEAN, [], (1, [], ["error"])),
        (REFUSES, "24.0.0git", CLEAN, [], (1, [], ["error"])),
        (REFUSES, "14.0.6", CLEAN, [], (0, [], ["information"])),
        (REFUSES, "22.1.8", CLEAN, ["--llvm-release=24"], (0, [], ["information"])),
        (REFUSES, "22.1.8", CLEAN, ["--llvm-release=24", "--llc-path=llc"], (1, [], ["error"])),
        (LOADS_ANYTHING, "19.1.7", FORKED, [], (0, ["hint"], [])),
        (LOADS_ANYTHING, "19.1.7", FORKED, ["--llvm-release=22"], (1, ["error"], ["information"])),
    ],
    ids=["same", "newer", "older", "not-the-files", "named", "loads", "loads-against-the-user"],
)
def test_an_llc_on_the_path(run, tmp_path, monkeypatch, body, version, text, flags, expected):
    stand_in(tmp_path, body, version=version)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert checked(run, text, *flags) == expected


def test_only_a_named_llc_gives_the_release(run, tmp_path, monkeypatch):
    stand_in(tmp_path, LOADS_ANYTHING, version="19.1.7")
    monkeypatch.setenv("PATH", str(tmp_path))
    for flag, release in [("--llc", 22), ("--llc-path=llc", 19)]:
        out = run("check", "--format=json", flag, "-", stdin=CLEAN)[1]
        assert json.loads(out)["release"] == release


def test_llc_is_not_given_tritons_scheduling_dag(run, llc):
    text = f"{CLEAN}---\n========== SCHEDULING DAG ==========\nSU(0): a: b\n"
    assert checked(run, text, "--llc-path", llc) == (0, ["information"], [])

import json
import subprocess
from importlib.metadata import version
from pathlib import Path

import pytest

from support import wrap

GOOD = wrap("bb.0:\n  %0:vgpr_32 = IMPLICIT_DEF\n  S_ENDPGM 0, implicit %0")
BAD = GOOD.replace("implicit %0", "implicit %0, implicit $exce")


def test_a_good_file_prints_nothing(run):
    assert run("check", "-", stdin=GOOD) == (0, "", "")


def test_an_error_is_shown_under_its_line(run):
    status, out, _ = run("check", "-", stdin=BAD)
    assert status == 1
    assert out.splitlines() == [
        "-:8:39: error: amdgcn has no register `$exce`; did you mean `$exec`? [unknown-register]",
        "    8 |     S_ENDPGM 0, implicit %0, implicit $exce",
        "      |                                       ^~~~~",
        "      = fix: Change to `$exec`",
    ]


def test_json_has_a_line_for_each_file_under_the_name_given(run):
    Path("good.mir").write_text(GOOD)
    status, out, _ = run("check", "--format", "json", "-", "./good.mir", stdin=BAD)
    bad, good = map(json.loads, out.splitlines())
    assert (status, bad["file"]) == (1, "-")
    assert good == {"file": "./good.mir", "release": 22, "diagnostics": []}
    assert bad["diagnostics"] == [
        {
            "line": 8,
            "column": 39,
            "severity": "error",
            "code": "unknown-register",
            "message": "amdgcn has no register `$exce`; did you mean `$exec`?",
            "function": "f",
        }
    ]


def test_a_warning_does_not_fail(run):
    status, out, _ = run("check", "--mcpu", "gfx9000", "-", stdin=GOOD)
    assert status == 0
    assert "warning: 'gfx9000'" in out


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("missing.mir", "No such file"),
        ("empty", "no .mir file"),
        ("latin.mir", "line 2 is not UTF-8"),
    ],
)
def test_an_unreadable_file_does_not_hide_the_others(run, name, words):
    Path("empty").mkdir()
    Path("latin.mir").write_bytes("---\n# José\n".encode("latin-1"))
    status, out, errors = run("check", name, "-", stdin=BAD)
    assert status == 2
    assert errors.startswith(f"mir-ls: {name}: ")
    assert words in errors
    assert "$exce" in out


def test_closed_standard_input(run):
    assert run("check", "-", stdin=None) == (2, "", "mir-ls: -: standard input is closed\n")


@pytest.mark.parametrize("command", ["check", "pressure"])
def test_rust_mir_is_skipped(run, command):
    rust = "fn main() -> () {\n    bb0: {\n        return;\n    }\n}\n"
    status, out, errors = run(command, "-", stdin=rust)
    assert (status, out) == (0, "")
    assert "Rust" in errors


def test_a_file_cannot_steer_the_terminal(run):
    _, out, _ = run("check", "-", stdin=BAD.replace("$exce", "$exce ; \x1b[2J"))
    assert "\N{REPLACEMENT CHARACTER}[2J" in out


@pytest.mark.parametrize("call", ["", "chek -", "check", "check --format llc -", "check -j0 -"])
def test_a_wrong_call(run, call):
    status, out, errors = run(*call.split())
    assert (status, out) == (2, "")
    assert errors.startswith("usage: mir-ls")


def test_help(run):
    status, out, _ = run("--help")
    assert status == 0
    assert {"serve", "check", "pressure"} <= set(out.split())
    assert "--tracker" in run("pressure", "--help")[1]


def test_version(run):
    assert run("--version") == (0, f"mir-ls {version('mir-ls')}\n", "")


def test_the_installed_command_exits_with_the_status(mir_ls):
    done = subprocess.run([mir_ls, "check", "-"], input=BAD, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "")

import json
import shlex
from pathlib import Path

import pytest

from support import wrap

SOUND = wrap("""
    bb.0:
      liveins: $vgpr0
      %0:vgpr_32 = V_ADD_U32_e32 7, $vgpr0, implicit $exec
      $vgpr0 = V_LSHLREV_B32_e32 1, %0, implicit $exec
      SI_RETURN implicit $vgpr0
""")
SLIPPED = SOUND.replace("e32 7", "e32 6")
LINE = next(n for n, line in enumerate(SOUND.split("\n"), 1) if "V_ADD" in line)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.mir").write_text(SOUND)
    Path("b.mir").write_text(SLIPPED)


def test_a_difference_as_text(run):
    status, out, errors = run("compare", "a.mir", "b.mir")
    assert (status, errors) == (1, "")
    lines = out.splitlines()
    assert lines[0].startswith("f: differs: $vgpr0 in lane 0 is 0x0000000e before")
    assert lines[1] == f"b.mir:{LINE}: %0 is 6 in lane 0, and was 7"
    assert "  $vgpr0 = 0" in lines


def test_a_difference_as_json(run):
    status, out, _ = run("compare", "--format", "json", "a.mir", "b.mir")
    report = json.loads(out)
    [function] = report["functions"]
    assert (status, report["before"], report["after"]) == (1, "a.mir", "b.mir")
    assert (function["name"], function["verdict"], function["line"]) == ("f", "differs", LINE)
    value = {"register": "%0", "lane": 0, "before": "7", "after": "6", "before_line": LINE}
    assert function["value"] == value
    assert function["input"]["registers"] == {"$vgpr0": [0]}


def test_a_file_saved_on_windows_is_the_same(run):
    Path("b.mir").write_bytes(b"\xef\xbb\xbf" + SOUND.replace("\n", " \r\n").encode())
    status, out, _ = run("compare", "--format=json", "a.mir", "b.mir", "--save-input", "in.json")
    [function] = json.loads(out)["functions"]
    assert (status, function["verdict"]) == (0, "same")
    assert function["line"] is function["input"] is None
    assert not Path("in.json").exists()


def test_the_saved_input_replays_with_the_printed_command(run):
    _, out, _ = run("compare", "a.mir", "b.mir", "--save-input", "my input.json")
    [command] = [line for line in out.splitlines() if line.startswith("  mir-ls run")]
    status, trace, _ = run(*shlex.split(command)[1:])
    assert status == 0
    assert "%0 = [0] 6" in trace
    assert json.loads(out.splitlines()[-1])["input"] == "my input.json"
    assert run("compare", "a.mir", "b.mir", "--input", "my input.json")[0] == 1


def test_only_the_given_input_is_tried(run):
    Path("b.mir").write_text(SOUND.replace("V_ADD_U32", "V_OR_B32"))
    Path("in.json").write_text('{"registers": {"$vgpr0": 8}}')
    assert run("compare", "a.mir", "b.mir", "--input", "in.json")[0] == 0
    assert run("compare", "a.mir", "b.mir")[0] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.mir", "missing.mir"], "missing.mir: "),
        (["a.mir", "empty.mir"], "empty.mir: no machine function to compare"),
        (["-", "-"], "only one input can be standard input"),
        (["a.mir", "b.mir", "--function", "g"], "no machine function named g"),
        (["a.mir", "b.mir", "--input", "empty.mir"], "empty.mir: it is empty"),
        (["a.mir", "b.mir", "--save-input", "b.mir"], "would overwrite it"),
        (["a.mir", "b.mir", "--save-input", "no/in.json"], "cannot write"),
    ],
)
def test_a_wrong_call(run, arguments, message):
    Path("empty.mir").write_text("")
    status, _, errors = run("compare", *arguments)
    assert status == 2
    assert message in errors
    assert Path("b.mir").read_text() == SLIPPED


def test_a_half_typed_line_is_reported_as_an_error(run):
    Path("b.mir").write_text(SOUND.replace("7, $vgpr0, implicit $exec", "7,"))
    status, out, errors = run("compare", "a.mir", "b.mir")
    assert (status, out.split(": ")[:2]) == (1, ["f", "unknown"])
    assert errors.startswith(f"b.mir:{LINE}:")

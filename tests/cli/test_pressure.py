import json

import pytest

from support import run_llc, wrap

BODY = """
    bb.0:
      %0:vreg_64_align2 = IMPLICIT_DEF
      %1:sreg_32 = S_MOV_B32 1
    bb.1:
      %2:vgpr_32 = COPY %0.sub1
    bb.2:
      S_ENDPGM 0, implicit %1, implicit %2
"""
TEXT = wrap(BODY)


def blocks(out):
    [function] = json.loads(out)["functions"]
    assert function["name"] == "f"
    return function["blocks"]


def virtual(pressure):
    return pressure["sgpr"], pressure["vgpr"], pressure["agpr"]


def test_json(run):
    status, out, errors = run("pressure", "--format", "json", "-", stdin=TEXT)
    assert (status, errors, json.loads(out)["file"]) == (0, "", "-")
    _, middle, _ = blocks(out)
    assert middle["name"] == "bb.1"
    assert middle["live_in"] == {"%0": "0xC", "%1": "0x3"}
    assert middle["live_out"] == {"%1": "0x3", "%2": "0x3"}
    assert middle["live_through"] == {"%1": "0x3"}
    [copy] = middle["instructions"]
    assert (copy["line"], virtual(copy["before"]), virtual(copy["at"])) == (
        10,
        (1, 1, 0),
        (1, 1, 0),
    )


def test_the_listing_has_a_hint_beside_each_line(run):
    status, out, _ = run("pressure", "-", stdin=TEXT)
    heading, *rows = out.strip().splitlines()
    assert (status, heading) == (0, "-: f on gfx90a: at most 1 SGPR, 2 VGPR")
    assert [row.split("|")[1] for row in rows] == TEXT.splitlines()[5:12]
    assert rows[3].split() == ["9", "in", "S:1", "V:1", "|", "bb.1:"]


@pytest.mark.parametrize("tracker", ["upward", "downward"])
def test_the_llc_format_is_what_llc_prints(run, llc, tracker):
    flags = ["-run-pass=amdgpu-print-rp", "-filetype=null"]
    flags += ["-amdgpu-print-rp-downward"] if tracker == "downward" else []
    expected = run_llc(llc, TEXT, *flags).stderr
    assert run("pressure", "--format=llc", "--tracker", tracker, "-", stdin=TEXT) == (
        0,
        expected,
        "",
    )


def test_an_error_goes_to_standard_error_and_the_rest_is_reported(run):
    broken = TEXT.replace("S_MOV_B32 1", "S_MOV_B32 1 2")
    status, out, errors = run("pressure", "--format", "json", "-", stdin=broken)
    assert status == 1
    assert errors.startswith("-:8:30: error: expected `,`")
    assert blocks(out)[1]["live_in"] == {"%0": "0xC", "%1": "0x3"}


def test_flags_win_over_the_run_line(run):
    assert "f on gfx942:" in run("pressure", "--mcpu", "gfx942", "-", stdin=TEXT)[1]


def test_with_no_target_it_says_how_to_give_one(run):
    text = wrap("bb.0:\n  NO_SUCH_OPCODE", flags=None)
    status, out, _ = run("pressure", "-", stdin=text)
    assert status == 0
    assert "--mtriple" in out


def test_an_empty_file_is_not_passed_over_in_silence(run):
    assert run("pressure", "-") == (0, "", "mir-ls: -: no machine function to report on\n")

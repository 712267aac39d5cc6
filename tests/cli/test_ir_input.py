"""`pressure`, `allocate` and `report` on LLVM IR."""

import json
from pathlib import Path

import pytest

from stand_ins import CRASHES, NONSENSE, calls, stand_in

CROWDED = Path(__file__).parents[1] / "dap" / "crowded.ll"


def test_allocate_says_where_llc_stopped(run, llc):
    status, out, err = run("allocate", "--format=json", "--llc-path", llc, str(CROWDED))
    report = json.loads(out)
    assert (status, report["file"], report["functions"][1]["vgprs"]) == (0, str(CROWDED), 64)
    assert "compiled by llc 22." in err
    assert "-stop-after=machine-scheduler" in err


def test_the_estimate_knows_that_the_code_is_scheduled(run, llc):
    out = run("allocate", "--summary", "--llc-path", llc, str(CROWDED))[1]
    assert ("mir-ls estimate" in out, "schedul" in out) == (True, False)


def test_pressure_reads_ir_as_it_is_saved_on_windows(run, llc, tmp_path):
    saved = tmp_path / "k.ll"
    saved.write_bytes(b"\xef\xbb\xbf" + CROWDED.read_bytes().replace(b"\n", b"\r\n"))
    status, out, _ = run("pressure", "--llc-path", llc, str(saved))
    piped = run("pressure", "--llc-path", llc, "-", stdin=CROWDED.read_text())[1]
    assert (status, out.replace(str(saved), "-")) == (0, piped)
    assert "k.ll (as MIR): crowded" in out


def test_the_chosen_cpu_reaches_llc(run, llc):
    out = run("allocate", "--mcpu=gfx90a", "--llc-path", llc, str(CROWDED))[1]
    assert ("gfx900" in out, '"target-cpu"="gfx90a"' in out) == (False, True)


def test_a_report_of_ir(run, llc, tmp_path):
    page = tmp_path / "page.html"
    assert run("report", "--llc-path", llc, str(CROWDED), "-o", str(page))[0] == 0
    assert "GLOBAL_LOAD_DWORDX4" in page.read_text(encoding="utf-8")


def test_without_llc(run, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    status, out, err = run("pressure", str(CROWDED))
    assert (status, out) == (2, "")
    assert "only llc can turn LLVM IR into machine IR" in err


@pytest.mark.parametrize("body", [CRASHES, NONSENSE])
def test_an_llc_with_no_answer_gives_one_line(run, tmp_path, body):
    status, out, err = run("allocate", "--llc-path", stand_in(tmp_path, body), str(CROWDED))
    assert (status, out, err.count("\n")) == (2, "", 1)


def test_mir_starts_no_llc(run, tmp_path):
    program = stand_in(tmp_path, CRASHES)
    assert run("pressure", "--llc-path", program, str(CROWDED.with_name("scale.mir")))[0] == 0
    assert calls(program) == []


@pytest.mark.parametrize("flags", [[], ["--values"], ["--function=f"]])
@pytest.mark.parametrize(
    ("ir", "why"),
    [
        ("; A typo.\ndefin void @f() {\n  ret void\n}\n", "at line 2: expected top-level entity"),
        ("declare void @f()\n", "this file defines no function"),
    ],
)
def test_passes_gives_llcs_error_for_ir_that_it_cannot_parse(ir, why, flags, run, llc, tmp_path):
    (tmp_path / "k.ll").write_text(ir)
    status, _, said = run("passes", "k.ll", "--llc-path", llc, *flags)
    assert (status, said.endswith(f"{why}\n")) == (2, True)

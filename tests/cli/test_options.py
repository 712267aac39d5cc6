"""--run, --disable and --tables, and the command that makes tables."""

import json
import shutil
from pathlib import Path

import pytest

from support import wrap

FROZEN = Path(__file__).parents[1] / "target" / "format1"
TWO_TARGETS = "# RUN: llc -mtriple=x86_64 %s\n# RUN: llc -mtriple=aarch64 %s\n" + wrap(
    "bb.0:\n  %0:gr32 = IMPLICIT_DEF", flags=None
)


def codes(result):
    return [entry["code"] for entry in json.loads(result[1])["diagnostics"]]


def test_run_chooses_among_the_run_lines(run):
    assert run("check", "--run=1", "-", stdin=TWO_TARGETS) == (0, "", "")
    status, output, _ = run("check", "--run=2", "-", stdin=TWO_TARGETS)
    assert (status, "gr32" in output) == (1, True)


def test_a_run_line_that_is_not_there_is_a_wrong_call(run):
    status, output, errors = run("check", "--run=3", "-", stdin=TWO_TARGETS)
    assert (status, output) == (2, "")
    assert "the file has 2" in errors


def test_a_disabled_code_is_neither_shown_nor_counted(run):
    text = wrap("bb.0:\n  S_NOPE 0", flags="-mtriple=amdgcn -mcpu=gfx9000")
    check = "check", "--format=json", "-", "--disable=unknown-opcode"
    result = run(*check, stdin=text)
    assert (result[0], codes(result)) == (0, ["unknown-target"])
    assert codes(run(*check, "--disable=unknown-target", stdin=text)) == []


def test_pressure_is_reported_by_set(run):
    text = wrap("bb.0:\n  liveins: $x0\n  %0:gpr64 = COPY $x0", flags="-mtriple=aarch64")
    [function] = json.loads(run("pressure", "--format=json", "-", stdin=text)[1])["functions"]
    [step] = function["blocks"][0]["instructions"]
    assert {key: n for key, n in step["before"].items() if n} == {"physical_GPR32": 1}
    assert {key: n for key, n in step["at"].items() if n} == {"GPR32": 1, "physical_GPR32": 1}
    assert (step["at"]["vgpr"], function["limits"]["FPR8"]) == (0, 32)
    assert "f on aarch64: at most 1 GPR. Budget: 30 GPR." in run("pressure", "-", stdin=text)[1]


def test_a_backend_that_the_folder_lacks_comes_from_the_shipped_tables(run):
    text = wrap("bb.0:\n  S_NOPE 0")
    result = run("check", "--format=json", f"--tables={FROZEN}", "-", stdin=text)
    assert codes(result) == ["unknown-opcode"]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (shutil.rmtree, "is not a folder"),
        (lambda folder: (folder / "lanai.sqlite").unlink(), "has no target tables"),
        (lambda folder: (folder / "intrinsics.sqlite").unlink(), "has no intrinsics.sqlite"),
        (lambda folder: (folder / "lanai.sqlite").write_text("text"), "not a readable target"),
    ],
)
def test_a_bad_folder_is_one_message(run, tmp_path, spoil, words):
    spoil(shutil.copytree(FROZEN, tmp_path / "own"))
    status, output, errors = run("check", "--tables=own", "-", "-")
    assert (status, output, errors.count(words)) == (2, "", 1)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (None, "cannot run ./llvm-config"),
        ("echo hello", "is not an llvm-config"),
        ("echo 23.0.0git", "LLVM 23.0.0git has no headers"),
    ],
)
def test_a_wrong_llvm_config_is_named(run, tmp_path, script, words):
    if script:
        (tmp_path / "llvm-config").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "llvm-config").chmod(0o755)
    status, _, errors = run("tables", "--llvm-config=./llvm-config", "--output=own")
    assert (status, words in errors, (tmp_path / "own").exists()) == (2, True, False)


def test_an_output_that_is_a_file_is_refused(run, llvm_config_19, tmp_path):
    (tmp_path / "own").touch()
    status, _, errors = run("tables", "--llvm-config", llvm_config_19, "--output=own")
    assert (status, "it is a file" in errors) == (2, True)


def test_tables_from_llvm_19_take_the_place_of_the_shipped(
    run, llvm_config_19, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    status, output, errors = run("tables", "--llvm-config", llvm_config_19, "--backend=msp430")
    assert status == 0, errors
    folder = Path(output.strip())
    assert (folder.parent, folder.name[:8]) == (tmp_path / "mir-ls" / "tables", "llvm-19.")

    # FAKE_USE came with LLVM 20.
    text = wrap("bb.0:\n  %0:gr16 = MOV16ri 1\n  FAKE_USE %0", flags="-mtriple=msp430")
    check = "check", "--format=json", "-"
    assert codes(run(*check, stdin=text)) == []
    assert codes(run(*check, f"--tables={folder}", stdin=text)) == ["unknown-opcode"]

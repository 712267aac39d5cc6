"""The scorer itself: it must pass a product that agrees with llc, and fail one that does not."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from conformance import corpus, estimate, moves
from support import GFX90A, wrap

GOOD = wrap("bb.0:\n  %0:vgpr_32 = IMPLICIT_DEF\n  S_ENDPGM 0, implicit %0")
BAD = f"# RUN: not llc {GFX90A} %s\n" + wrap("bb.0:\n  S_ENDPG 0", flags=None)


@pytest.fixture
def score(llc, tmp_path):
    (tmp_path / "good.mir").write_text(GOOD)
    (tmp_path / "bad.mir").write_text(BAD)

    def score(*arguments, **variables):
        clean = {"LLC": llc, "TMPDIR": str(tmp_path), "MIR_LS": "", "MIR_LS_CORPUS": ""}
        return subprocess.run(
            [sys.executable, "-m", "conformance", *arguments],
            cwd=Path(__file__).parents[1],
            env=os.environ | clean | variables,
            capture_output=True,
            text=True,
        )

    return score


def test_several_suites_in_one_call(score, tmp_path):
    done = score("accept", "reject", "pressure", tmp_path)
    assert (done.returncode, done.stdout.count("1/1 = 100.00%")) == (0, 4), done


def test_a_silent_product_falls_short(score, tmp_path):
    done = score("reject", MIR_LS="true", MIR_LS_CORPUS=str(tmp_path))
    assert done.returncode == 1
    assert "SHORT reject, files: 0/1" in done.stdout


@pytest.mark.parametrize(
    ("call", "words"), [("accept", "give a PATH"), ("accept rejct .", "no such suite")]
)
def test_a_wrong_call(score, call, words):
    done = score(*call.split())
    assert done.returncode == 2
    assert words in done.stderr


def test_a_file_that_is_not_scored_is_not_counted(score, tmp_path):
    assert "accept scores 1 of 2 files" in score("accept", tmp_path).stdout


def test_kernels_that_spill_are_counted_apart(monkeypatch):
    case = corpus.Case(Path("prera/k.mir"))
    by_llc = {"a": (False, 8), "b": (False, 8), "c": (True, 8)}
    never_spills = {"functions": [{"name": name, "spills": 0, "occupancy": 8} for name in by_llc]}
    monkeypatch.setattr(estimate, "valid_amdgcn", list)
    monkeypatch.setattr(estimate, "reference", lambda _: by_llc)
    monkeypatch.setattr(estimate.product, "reports", lambda *_: {case.path: never_spills})
    tallies = estimate.estimate([case])
    assert [(tally.total, tally.share) for tally in tallies] == [(1, 0), (2, 1), (3, 1)]


KERNEL = """
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %old = load i32, ptr addrspace(1) %p
  %new = mul i32 %old, %n
  store i32 %new, ptr addrspace(1) %p
  ret void
}
"""


@pytest.fixture
def misses_of_moves(llc, tmp_path, monkeypatch):
    monkeypatch.setattr(moves.llc, "LLC", llc)
    monkeypatch.setattr(moves.llc, "CACHE", tmp_path / "cache")
    (tmp_path / "k.ll").write_text(KERNEL)
    launch = {"groups": [1, 1, 1], "group_size": [2, 1, 1]}
    launch["args"] = [{"buffer": "0200000003000000"}, {"value": "07000000"}]
    (tmp_path / "k.json").write_text(json.dumps({"launch": launch}))

    def misses():
        findings = moves.check_program(tmp_path / "k.ll", 3, seed=0)
        assert len(findings) == 9
        return {name for name, _, problem in findings if problem}

    return misses


def test_seeded_moves_load_and_compare_the_same(misses_of_moves):
    assert misses_of_moves() == set()


def test_moves_that_ignore_dependences_fall_short(misses_of_moves, monkeypatch):
    monkeypatch.setattr("mir_analysis.scheduling.block_code.dependence", lambda *_: None)
    assert misses_of_moves() >= {moves.LOADS, moves.SAME}

"""The scorer itself: it must pass a product that agrees with llc, and fail one that does not."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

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

"""Skeletons of tests, and completion on RUN lines."""

import shlex
import subprocess

import pytest

from mir_analysis.ide.completion import completions
from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.skeletons import USUAL_PASSES, pass_names, skeleton, skeleton_targets
from mir_analysis.snapshot import Document
from mir_analysis.text import Position
from support import CURSOR

TARGETS = skeleton_targets()


def run_as_written(llc, text, stdin):
    words = shlex.split(text.partition("RUN: llc")[2].partition("%s")[0])
    return subprocess.run([llc, *words, "-x=mir"], input=stdin, capture_output=True, text=True)


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.cpu or target.triple)
def test_a_skeleton_passes_through_llc(llc, target):
    for passes in USUAL_PASSES:
        text = skeleton(target, passes)
        done = run_as_written(llc, text, text)
        assert (done.returncode, done.stderr) == (0, ""), passes
        assert list(diagnostics(Document(text))) == []


@pytest.mark.parametrize("target", {backend: each for each, backend in TARGETS.items()}.values())
def test_llc_knows_every_pass(llc, target):
    names = [name for name in pass_names(TARGETS[target], 22) if name != "none"]
    done = run_as_written(llc, skeleton(target, ",".join(names)), "")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("text", "first", "replaced"),
    [
        ("llc -mtriple=‸", "amdgcn-amd-amdhsa", ""),
        ("llc -mtriple=amdgcn-am‸ %s", "amdgcn-amd-amdhsa", "amdgcn-am"),
        ("llc -mtriple hexa‸", "hexagon", "hexa"),
        ("llc -mcpu=gfx94‸ -mtriple=amdgcn", "gfx942", "gfx94"),
        ("llc -mtriple=amdgcn %s\n# RUN: llc -mtriple=x86_64 -mcpu=znver‸", "znver1", "znver"),
        ("llc -mtriple=amdgcn \\\n# RUN:  --run-pass=greedy,si-fold‸", "si-fold-operands", "si-fold"),
        ("not llc -stop-after=machine-sch‸", "machine-scheduler", "machine-sch"),
        ("llc -mtriple=amdgcn -mattr=+xnack,-wavefrontsize6‸", "-wavefrontsize64", "-wavefrontsize6"),
        ("llc -run‸", "-run-pass", "-run"),
        ("llc -mtriple=x86_64 -run-pass=si-fold‸", None, "si-fold"),
        ("llc -mtriple=nonsense -mcpu=‸", None, ""),
        ("llc -o -‸", None, ""),
        ("llc %s | opt -mtriple=‸", None, ""),
    ],
)  # fmt: skip
def test_run_lines_complete(text, first, replaced):
    text = f"# RUN: {text}"
    above = text.partition(CURSOR)[0].split("\n")
    at = Position(len(above) - 1, len(above[-1]))
    found = completions(Document(text.replace(CURSOR, "")), at)
    assert next((item.label for item in found.items), None) == first
    assert above[-1][found.range.start.column :] == replaced

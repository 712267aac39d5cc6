"""What llc's allocator is expected to spill, and the words that go with that."""

import random
import re

import pytest

from mir_analysis.ide.allocation.forecast import forecast, forecast_notes
from mir_analysis.ide.allocation.report import allocation_of, figures
from mir_analysis.regalloc import prediction
from mir_analysis.regalloc.prediction.frequency import block_frequencies
from mir_analysis.snapshot import Document
from support import run_llc, wrap

HEADER = """tracksRegLiveness: true
isSSA: false
machineFunctionInfo:
  isEntryFunction: true
  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'
  stackPtrOffsetReg: '$sgpr32'"""
CLASSES = {1: "vgpr_32", 2: "vreg_64", 4: "vreg_128", 32: "vreg_1024_align2"}


def kernel(lines, attributes='"amdgpu-num-vgpr"="8"', cpu="gfx900", start="", header=HEADER):
    ir = f"define amdgpu_kernel void @f() {attributes} {{ ret void }}"
    flags = f"-mtriple=amdgcn-amd-amdhsa -mcpu={cpu} {start}"
    return wrap("\n".join(lines), flags=flags, header=header, ir=ir)


def all_live(widths):
    defined = [f"  S_NOP 0, implicit-def %{n}:{CLASSES[width]}" for n, width in enumerate(widths)]
    return ["bb.0:", *defined, *(f"  S_NOP 0, implicit %{n}" for n in range(len(widths)))]


def tuples(seed, budget=8):
    """Straight code in which the live tuples never need more than the budget."""
    chance, lines, live = random.Random(seed), ["bb.0:"], {}
    for number in range(16):
        width = chance.choice([1, 2, 4])
        while sum(live.values()) + width > budget:
            lines.append(f"  S_NOP 0, implicit %{(dying := chance.choice(list(live)))}")
            del live[dying]
        lines.append(f"  S_NOP 0, implicit-def %{number}:{CLASSES[width]}")
        live[number] = width
    return [*lines, *(f"  S_NOP 0, implicit %{number}" for number in live), "  S_ENDPGM 0"]


def estimate(text):
    [unit] = Document(text).units
    allocation = allocation_of(unit)
    words = "\n".join([forecast(unit, allocation), *forecast_notes(unit, allocation)])
    return figures(allocation), words


def test_it_agrees_with_llc_on_tuples_that_would_fit(llc):
    misled = 0
    for seed in range(16):
        text = kernel(tuples(seed))
        stages = "-start-before=greedy", "-stop-before=prologepilog", "-o", "-"
        done = run_llc(llc, text, *stages, flags="-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900")
        assert done.returncode == 0, done.stderr
        slots = sum(map(int, re.findall(r"spill-slot, offset: 0, size: (\d+)", done.stdout)))
        found, _ = estimate(text)
        assert bool(found["predicted_scratch_bytes"]) == bool(slots), seed
        assert abs(found["predicted_scratch_bytes"] - slots) <= 16, seed
        misled += bool(slots) and not found["scratch_bytes"]
    assert misled >= 3


def test_a_spill_that_only_llc_makes_is_told_and_the_allocation_has_none():
    found, words = estimate(kernel(tuples(0)))
    assert (found["scratch_bytes"], found["predicted_scratch_bytes"]) == (0, 8)
    line, *notes = words.split("\n")
    assert "llc likely spills 1 dword · about 8 B scratch" in line
    assert "thin margin" in line
    assert "no spills" not in line
    assert "mir-ls's own allocation: no spills · no scratch" in notes


@pytest.mark.parametrize(("live", "is_thin"), [(2, False), (12, False), (13, True), (16, True)])
def test_the_margin_is_thin_near_the_budget(live, is_thin):
    _, words = estimate(kernel(all_live([1] * live), '"amdgpu-num-vgpr"="16"'))
    assert "no spills · no scratch" in words
    assert ("thin margin" in words) == is_thin


def test_spills_are_counted_in_dwords():
    found, words = estimate(kernel(all_live([4, 4, 4])))
    assert (found["spills"], found["spill_dwords"], found["reload_dwords"]) == (2, 8, 8)
    assert "2 spills (8 dwords), 2 reloads (8 dwords)" in words


@pytest.mark.parametrize(
    ("waves", "values", "is_blamed"), [(1, 9, False), (2, 9, True), (2, 7, False), (4, 9, False)]
)
def test_a_spill_for_want_of_agprs_has_that_cause(waves, values, is_blamed):
    attributes = (
        f'"amdgpu-waves-per-eu"="{waves}" "amdgpu-agpr-alloc"="0" '
        '"amdgpu-flat-work-group-size"="64,64"'
    )
    found, words = estimate(kernel(all_live([32] * values), attributes, cpu="gfx90a"))
    assert bool(found["predicted_scratch_bytes"]) == (waves > 1 and values > 8)
    assert ('no AGPRs to spill to, as "amdgpu-waves-per-eu" asks for 2' in words) == is_blamed


@pytest.mark.parametrize(
    ("header", "start", "expected"),
    [
        ("tracksRegLiveness: true", "", ["scheduling is still to come"]),
        (HEADER, "-run-pass=machine-scheduler", ["scheduling is still to come"]),
        (HEADER, "", ["if already scheduled"]),
        (HEADER, "-start-before=greedy", []),
    ],
)
def test_it_says_whether_scheduling_is_still_to_come(header, start, expected):
    _, words = estimate(kernel(all_live([1]), start=start, header=header))
    assert [part for part in words.split("\n")[0].split(" · ") if "schedul" in part] == expected


def test_a_function_past_the_limit_says_that_it_has_no_prediction(monkeypatch):
    monkeypatch.setattr(prediction, "MOST_POINTS", 4)
    found, words = estimate(kernel(tuples(0)))
    assert found["predicted_scratch_bytes"] == found["scratch_bytes"]
    assert "llc may spill more" in words


def test_frequencies_follow_the_probabilities():
    lines = [
        "bb.0:\n  successors: %bb.1(0x20000000), %bb.2(0x60000000)",
        "bb.1:\n  successors: %bb.1(0x7c000000), %bb.2(0x04000000)",
        "bb.2:\n  S_ENDPGM 0",
    ]
    [unit] = Document(kernel(lines)).units
    assert block_frequencies(unit.machine) == pytest.approx([1, 8, 1])

"""What `passes` says of occupancy, of rises in pressure, and of the registers at the end."""

import json
import re
import subprocess
from pathlib import Path

import pytest

CROWDED = (Path(__file__).parents[1] / "dap" / "crowded.ll").read_text()
# Its LDS, not its registers, limits the occupancy.
WITH_LDS = """
target triple = "amdgcn-amd-amdhsa"
@tile = addrspace(3) global [8192 x i32] poison
define amdgpu_kernel void @crowded(i32 %n) #0 {
  %at = getelementptr i32, ptr addrspace(3) @tile, i32 %n
  store volatile i32 %n, ptr addrspace(3) %at
  ret void
}
attributes #0 = { "target-cpu"="gfx900" "amdgpu-flat-work-group-size"="1,256" }
"""
CALLS = """
target triple = "amdgcn-amd-amdhsa"
define void @callee() #0 {
  call void asm sideeffect "", "~{v70}"()
  ret void
}
define amdgpu_kernel void @crowded() #0 {
  call void @callee()
  ret void
}
attributes #0 = { noinline norecurse "target-cpu"="gfx900" }
"""


def mir(cpu, *body):
    lines = "".join(f"    {line}\n" for line in (*body, "S_ENDPGM 0"))
    return (
        f"# RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu={cpu} %s\n"
        "--- |\n  define amdgpu_kernel void @crowded() { ret void }\n...\n"
        f"---\nname: crowded\ntracksRegLiveness: true\nbody: |\n  bb.0:\n{lines}...\n"
    )


@pytest.fixture
def passes(run, llc):
    def report(text, *more):
        call = "passes", "-", "--format=json", "--function=crowded", "--llc-path", llc
        return json.loads(run(*call, *more, stdin=text)[1])

    return report


def gap_of(end, name):
    [file] = [file for file in end["files"] if file["name"] == name]
    return {part["cause"]: part["registers"] for part in file["gap"]}


@pytest.mark.parametrize("text", [CROWDED, WITH_LDS], ids=["spills", "lds"])
def test_the_end_is_that_of_llcs_remarks(passes, llc, text):
    call = [llc, "-mcpu=gfx900", "-pass-remarks-analysis=kernel-resource-usage", "-o=-"]
    said = subprocess.run(call, input=text, capture_output=True, text=True, check=True).stderr
    remarks = {k: int(n) for k, n in re.findall(r"  (\w+)(?: \[.*\])?: (\d+)", said)}
    report = passes(text)
    end = report["end"]
    assert [file["used"] for file in end["files"]] == [remarks["TotalSGPRs"], remarks["VGPRs"]]
    assert end["scratch_bytes"] == remarks["ScratchSize"]
    assert end["occupancy"] == report["passes"][-1]["occupancy"] == remarks["Occupancy"] < 10


@pytest.mark.parametrize(
    ("cpu", "gap"),
    [
        ("gfx90a", {"alignment": 1, "fragmentation": 1, "unused": 1}),
        ("gfx900", {"fragmentation": 1, "unused": 2}),
    ],
)
def test_the_gap_has_its_causes(passes, cpu, gap):
    text = mir(
        cpu,
        "S_NOP 0, implicit-def $vgpr0, implicit-def $vgpr4_vgpr5",
        "S_NOP 0, implicit $vgpr0, implicit $vgpr4_vgpr5",
        "S_NOP 0, implicit-def $vgpr2",
        "S_NOP 0, implicit $vgpr2",
    )
    assert gap_of(passes(text)["end"], "vgpr") == gap


def test_a_callees_registers_are_outside_the_code(passes):
    report = passes(CALLS)
    end = report["end"]
    # The call's mask names registers up to the last, and uses none.
    assert report["passes"][-1]["occupancy"] == 8
    assert gap_of(end, "vgpr")["outside"] == 71 - 32
    assert end["by"].startswith("llc 22")


def test_with_an_unknown_callee_the_count_is_ours(passes):
    text = re.sub(r"define void @callee.*?\n}", "declare void @callee()", CALLS, flags=re.DOTALL)
    assert passes(text)["end"]["by"] == "mir-ls"


def test_a_run_that_stops_early_has_no_end(passes):
    assert passes(CROWDED, "--llc-arg=-stop-after=machine-scheduler")["end"] is None


def test_copies_are_an_artefact_only_if_a_coalescer_follows(passes):
    def noted(*more):
        rows = passes(WITH_LDS, "--all", *more)["passes"]
        return [row["pass"] for row in rows if "coalescing" in (row["artefact"] or "")]

    found = noted()
    assert found[0] == "phi-node-elimination"
    assert "twoaddressinstruction" in found
    assert "register-coalescer" not in found
    assert noted("--llc-arg=-O0") == []


def test_the_pass_that_raises_pressure_is_marked(run, llc):
    text = mir(
        "gfx900",
        "%0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec",
        "S_NOP 0, implicit %0",
        "S_NOP 0, implicit-def %1:vreg_64",
        "S_NOP 0, implicit %1",
        "%2:vgpr_32 = V_MOV_B32_e32 1, implicit $exec",
        "S_NOP 0, implicit %2",
    )
    out = run("passes", "-", "--llc-path", llc, stdin=text)[1]
    [marked] = [line for line in out.split("\n") if "largest rise: vgpr" in line]
    assert marked.startswith("machine-cse")
    assert marked.endswith("vgpr +1")
    assert "At the end, as llc 22." in out

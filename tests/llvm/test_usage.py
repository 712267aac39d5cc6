"""Comparing the allocation with llc's."""

import re

import pytest

from mir_analysis.ide.allocation.report import figures
from mir_analysis.regalloc.allocate import allocate
from mir_analysis.snapshot import Document, Options
from mir_analysis.target.choice import TargetOverride
from mir_ls.llvm.llc import find_llc
from mir_ls.llvm.usage import comparison
from stand_ins import stand_in

IR = """--- |
  target triple = "amdgcn-amd-amdhsa"
  define amdgpu_kernel void @f() #0 { ret void }
  attributes #0 = { "target-cpu"="gfx90a" "amdgpu-flat-work-group-size"="1,64" }
...
"""
# As written, 100 values are live at once. The scheduler would need few registers.
VALUES = range(100)
FUNCTION = (
    "---\nname: f\ntracksRegLiveness: true\nisSSA: false\n"
    "machineFunctionInfo: { isEntryFunction: true, stackPtrOffsetReg: '$sgpr32' }\n"
    "body: |\n  bb.0:\n"
    + "".join(f"    %{n}:vgpr_32 = V_MOV_B32_e32 {n}, implicit $exec\n" for n in VALUES)
    + "".join(f"    %0:vgpr_32 = V_OR_B32_e32 %0, %{n}, implicit $exec\n" for n in VALUES)
    + "    $agpr99 = V_ACCVGPR_WRITE_B32_e64 %0, implicit $exec\n"
    + "    S_ENDPGM 0, implicit $agpr99\n...\n"
)
WITH_CRLF = """
ended = subprocess.run([{llc!r}, *sys.argv[1:]], capture_output=True)
sys.stdout.buffer.write(ended.stdout.replace(b"\\n", b"\\r\\n"))
sys.stderr.buffer.write(ended.stderr.replace(b"\\n", b"\\r\\n"))
"""


def figures_of(llc, text, cpu=None):
    document = Document(text, Options(target=TargetOverride(cpu=cpu)))
    [unit] = document.units
    table = comparison(document, unit).text(find_llc(llc), 60, figures(allocate(unit.function)))
    return {title: int(real) for title, real in re.findall(r"(?m)^(\w+) +(\d+) ", table)}


@pytest.mark.parametrize(("in_ir", "chosen"), [("gfx90a", None), ("gfx908", "gfx90a")])
def test_llc_has_the_cpu_that_the_estimate_has(llc, in_ir, chosen):
    named = figures_of(llc, f"# RUN: llc -mcpu=gfx90a %s\n{IR}{FUNCTION}")
    assert figures_of(llc, IR.replace("gfx90a", in_ir) + FUNCTION, chosen) == named


@pytest.mark.parametrize("start", ["-run-pass=none", "-start-before=greedy"])
def test_code_that_is_out_of_ssa_keeps_its_order(llc, start):
    text = f"# RUN: llc -mcpu=gfx90a {start} %s\n{IR}{FUNCTION}"
    assert figures_of(llc, text)["VGPRs"] == len(VALUES)


def test_output_with_crlf(llc, tmp_path):
    program = stand_in(tmp_path, WITH_CRLF.format(llc=llc))
    found = figures_of(program, IR + FUNCTION)
    assert (found, found["Spills"]) == (figures_of(llc, IR + FUNCTION), 0)

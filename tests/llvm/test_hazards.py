"""What llc's hazard passes would insert, at the lines of the user's text."""

import pytest

from mir_analysis.ide.edits import edited_lines
from mir_analysis.snapshot import Document
from mir_ls.llvm.hazards import hazard_calls, hazards
from mir_ls.llvm.llc import find_llc
from mir_ls.llvm.process import Failure

WRITE = "$sgpr4 = V_READFIRSTLANE_B32 $vgpr0, implicit $exec"
READ = "$vgpr1 = BUFFER_LOAD_DWORD_OFFSET $sgpr0_sgpr1_sgpr2_sgpr3, $sgpr4, 0, 0, 0, implicit $exec"


def function(*lines, name="f"):
    body = "".join(f"    {line}\n" for line in lines)
    return f"---\nname: {name}\nbody: |\n  bb.0:\n{body}    S_ENDPGM 0\n...\n"


def file(*functions, target="-mcpu=gfx900"):
    return Document(f"# RUN: llc -mtriple=amdgcn {target} %s\n{''.join(functions)}")


def found_in(document, llc):
    calls = hazard_calls(document)
    return hazards(document, calls, [call.prints(find_llc(llc), 60) for call in calls])


def fixed(document, found):
    edits = [edit for each in found for edit in each.fixes[0].edits]
    return Document("\n".join(edited_lines(document, edits)))


@pytest.mark.parametrize(
    "lines",
    [
        [WRITE, "; a comment", "", READ],
        [WRITE, "S_NOP 1", READ],
        [WRITE, "BUNDLE implicit-def $vgpr1 {", f"  {READ}", "}"],
    ],
)
def test_a_hazard_is_on_its_line_and_its_fix_mends_it(llc, lines):
    document = file(function("%0:vgpr_32 = IMPLICIT_DEF", name="early"), function(*lines))
    [found] = found_in(document, llc)
    assert document.lines[found.range.start.line].strip() == READ
    assert found.function == "f"
    assert f"insert `S_NOP {2 if 'S_NOP 1' in lines else 4}` before" in found.message
    assert found_in(fixed(document, [found]), llc) == []


def test_a_wait_that_is_there_is_not_asked_for_again(llc):
    lines = [
        "$vgpr1 = V_CNDMASK_B32_e64 0, $vgpr1, 0, $vgpr2, $sgpr2_sgpr3, implicit $exec",
        "$sgpr2_sgpr3 = S_CSELECT_B64 -1, 0, implicit $scc",
    ]
    document = file(function(*lines), target="-mcpu=gfx1100 -mattr=+wavefrontsize64")
    [found] = found_in(document, llc)
    assert "S_WAITCNT_DEPCTR" in found.message
    assert found_in(fixed(document, [found]), llc) == []


def test_the_pass_for_sgprs_on_gfx12_runs_too_on_code_as_llc_prints_it(llc):
    lines = [
        "$vgpr1 = V_CNDMASK_B32_e32 0, $vgpr0, implicit $vcc_lo, implicit $exec",
        "$vgpr1 = V_ADD_U32_e32 $sgpr0, $vgpr0, implicit $exec",
        "$sgpr0 = S_MOV_B32 0",
        "$vgpr2 = V_ADD_U32_e32 $sgpr0, $vgpr0, implicit $exec",
    ]
    document = file(function(*lines), target="-mcpu=gfx1200")
    [found] = found_in(document, llc)
    assert document.lines[found.range.start.line].strip() == lines[3]
    assert "S_WAITCNT_DEPCTR" in found.message


def test_a_file_that_llc_refuses_is_told_with_its_line(llc):
    with pytest.raises(Failure, match="at line 6"):
        found_in(file(function("S_NOPE 0")), llc)

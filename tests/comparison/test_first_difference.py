"""In AFTER, the line that must be blamed ends in `; wrong`."""

import pickle

import pytest

from mir_analysis.comparison.verdicts import Verdict
from mir_analysis.execution.launch import RunLaunch
from mir_analysis.ide.comparing.report import compare_documents
from mir_analysis.snapshot import Document
from support import wrap

CHAIN = """
    bb.0:
      liveins: $vgpr0, $vgpr1
      %0:vgpr_32 = COPY $vgpr0
      %1:vgpr_32 = COPY $vgpr1
      %2:vgpr_32 = V_ADD_U32_e32 100, %0, implicit $exec
      %3:vgpr_32 = V_MIN_U32_e32 %2, %1, implicit $exec
      %4:vgpr_32 = V_LSHLREV_B32_e32 1, %3, implicit $exec
      %5:vgpr_32 = V_XOR_B32_e32 85, %4, implicit $exec
      $vgpr0 = COPY %5
      SI_RETURN implicit $vgpr0
"""
ALLOCATED_CHAIN = """
    bb.0:
      liveins: $vgpr0, $vgpr1
      $vgpr3 = V_ADD_U32_e32 60, $vgpr0, implicit $exec
      $vgpr0 = V_ADD_U32_e32 40, $vgpr3, implicit $exec
      $vgpr0 = V_MIN_U32_e32 $vgpr0, $vgpr1, implicit $exec
      $vgpr0 = V_LSHLREV_B32_e32 1, $vgpr0, implicit $exec
      $vgpr0 = V_XOR_B32_e32 85, $vgpr0, implicit $exec
      SI_RETURN implicit $vgpr0
"""
MASKED = """
    bb.0:
      liveins: $vgpr0, $vgpr1, $vgpr2_vgpr3
      $vcc = V_CMP_LT_U32_e64 $vgpr0, $vgpr1, implicit $exec
      $sgpr4_sgpr5 = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec, implicit-def $scc, implicit $exec
      $vgpr0 = V_MOV_B32_e32 7, implicit $exec
      $exec = S_OR_B64 $exec, $sgpr4_sgpr5, implicit-def $scc
      $vgpr0 = V_ADD_U32_e32 3, $vgpr0, implicit $exec
      GLOBAL_STORE_DWORD $vgpr2_vgpr3, $vgpr0, 0, 0, implicit $exec
      S_ENDPGM 0
"""
BRANCHING = """
    bb.0:
      liveins: $sgpr4
      S_CMP_LT_U32 $sgpr4, 5, implicit-def $scc
      $vgpr0 = V_MOV_B32_e32 10, implicit $exec
      S_CBRANCH_SCC1 %bb.2, implicit $scc
    bb.1:
      $vgpr0 = V_MOV_B32_e32 20, implicit $exec
    bb.2:
      SI_RETURN implicit $vgpr0
"""
THROUGH_LDS = """
    bb.0:
      liveins: $vgpr0, $vgpr1
      %0:vgpr_32 = V_MBCNT_LO_U32_B32_e64 -1, 0, implicit $exec
      %1:vgpr_32 = V_MBCNT_HI_U32_B32_e64 -1, %0, implicit $exec
      %2:vgpr_32 = V_LSHLREV_B32_e32 2, %1, implicit $exec
      %3:vgpr_32 = V_AND_B32_e32 $vgpr0, $vgpr1, implicit $exec
      DS_WRITE_B32_gfx9 %2, %3, 0, 0, implicit $exec
      %4:vgpr_32 = DS_READ_B32_gfx9 %2, 0, 0, implicit $exec
      DS_WRITE_B32_gfx9 %2, %2, 0, 0, implicit $exec
      SI_RETURN implicit %4
"""


def slipped(text, old, new):
    [line] = [line for line in text.split("\n") if old in line]
    return text.replace(line, f"{line.replace(old, new)} ; wrong")


def check_blame(before, after, launch=None):
    document = Document(wrap(after))
    [found] = compare_documents(Document(wrap(before)), document, "f", launch)
    assert found.verdict is Verdict.DIFFERS, found.reason
    assert document.lines[found.line].endswith("; wrong"), document.lines[found.line]
    return found


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (CHAIN, "V_MIN", "V_MAX"),
        (CHAIN, "100", "99"),
        (CHAIN, "COPY %5", "COPY %4"),
        (MASKED, "V_CMP_LT", "V_CMP_GT"),
        (MASKED, "$vgpr0, 0, 0", "$vgpr1, 0, 0"),
        (MASKED, "$vgpr0, 0, 0", "$vgpr0, 4, 0"),
        (BRANCHING, "S_CMP_LT", "S_CMP_GT"),
        (BRANCHING, "SCC1", "SCC0"),
        (THROUGH_LDS, "V_AND", "V_OR"),
        (THROUGH_LDS, "%2, %3", "%2, %1"),
    ],
)
def test_a_changed_line_is_named(text, old, new):
    check_blame(text, slipped(text, old, new))


def test_both_values_are_those_of_the_first_wrong_lane():
    lanes = (0,) * 5 + (200,) * 59
    launch = RunLaunch(registers={"$vgpr0": (0,), "$vgpr1": tuple(100 + n for n in lanes)})
    found = check_blame(CHAIN, slipped(CHAIN, "V_MIN", "V_MAX"), launch)
    assert str(found.value) == "%3 is 300 in lane 5, and was 100"
    assert found.value.before_line == found.line
    assert found.input == launch
    assert pickle.loads(pickle.dumps(found)) == found


def test_a_lost_restore_of_exec():
    restore = "$exec = S_OR_B64 $exec, $sgpr4_sgpr5, implicit-def $scc"
    value = check_blame(MASKED, slipped(MASKED, restore, "S_NOP 0")).value
    assert (value.register, value.before, value.after) == ("$exec", "lanes {0}", "lanes {none}")


def test_an_earlier_change_that_does_no_harm_is_passed_over():
    before = CHAIN.replace("V_ADD_U32_e32 100,", "V_OR_B32_e32 1,").replace(
        "V_MIN_U32_e32 %2, %1", "V_LSHRREV_B32_e32 8, %2"
    )
    harmless = before.replace("V_OR_B32_e32 1,", "V_OR_B32_e32 3,")
    check_blame(before, slipped(harmless, "85", "84"))


@pytest.mark.parametrize(("old", "new"), [("V_XOR", "V_OR"), ("1, $vgpr0", "2, $vgpr0")])
def test_across_stages_a_new_partial_sum_is_not_blamed(old, new):
    found = check_blame(CHAIN, slipped(ALLOCATED_CHAIN, old, new))
    assert found.value.register == "$vgpr0"
    assert found.value.before not in (None, found.value.after)


def test_across_stages_a_result_that_equals_an_input():
    launch = RunLaunch(registers={"$vgpr0": (1,), "$vgpr1": (500,)})
    found = check_blame(CHAIN, slipped(ALLOCATED_CHAIN, "V_MIN", "V_MAX"), launch)
    assert str(found.value) == "$vgpr0 is 500 in lane 0, and was 101"


def test_a_function_that_only_one_file_has():
    other = Document(wrap(CHAIN).replace("name: f", "name: g"))
    found = compare_documents(Document(wrap(CHAIN)), other)
    assert [(each.name, each.verdict, each.reason) for each in found] == [
        ("g", Verdict.UNKNOWN, "BEFORE has no function of this name"),
        ("f", Verdict.UNKNOWN, "AFTER has no function of this name"),
    ]


def test_a_changed_line_of_a_callee_is_named_for_its_caller():
    caller = wrap(
        """
        bb.0:
          liveins: $vgpr0, $vgpr1
          %0:sreg_64 = SI_PC_ADD_REL_OFFSET target-flags(amdgpu-rel32-lo) @g, target-flags(amdgpu-rel32-hi) @g, implicit-def dead $scc
          $sgpr30_sgpr31 = SI_CALL %0, @g, csr_amdgpu, implicit $vgpr0, implicit $vgpr1, implicit-def $vgpr0
          $vgpr0 = V_NOT_B32_e32 $vgpr0, implicit $exec
          SI_RETURN implicit $vgpr0
        """,
        ir="define void @f() { ret void }\ndefine void @g() { ret void }\n",
    )
    text = caller + wrap(CHAIN, flags=None).replace("name: f", "name: g")
    check_blame(text, slipped(text, "V_MIN", "V_MAX"))

"""Good allocations, and corruptions of them that the checker must object to.

Both functions are written at once. `%0«$vgpr1»` is `%0` before and `$vgpr1` after; a line that
starts with `+` was inserted, and one with `-` was dropped.
"""

import random
import re
from textwrap import dedent

import pytest

from mir_analysis.backends.amdgcn.allocation.checker import check_allocation
from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.snapshot import Document
from random_mir import random_function
from support import run_llc, wrap

CHANGE = re.compile(r"([^\s«]*)«(.*?)»")
STACK = "stack:\n" + "".join(f"  - {{ id: {i}, type: spill-slot, size: 8 }}\n" for i in range(2))


def function_of(lines, header=""):
    return Document(wrap("\n".join(lines), header=header)).units[0].function


def objections(source, is_allowed=None):
    before, after, origins, count = [], [], [], 0
    for line in dedent(source).split("\n"):
        sign, text = re.fullmatch(r" *([-+]?)(.*)", line).groups()
        is_instruction = bool(re.search("[A-Z_]{3}", text))
        text = text if text.startswith("bb.") else f"  {text}"
        if sign != "-":
            after.append(CHANGE.sub(r"\2", text))
            origins += [None if sign else count] * is_instruction
        if sign != "+":
            before.append(CHANGE.sub(r"\1", text))
            count += is_instruction
    return check_allocation(function_of(before), function_of(after, STACK), origins, is_allowed)


SPILLS = """
    bb.0:
      S_NOP 0, implicit-def %0:vgpr_32«$vgpr0»
      + SI_SPILL_V32_SAVE $vgpr0, %stack.0, $sgpr32, 0, implicit $exec
      S_NOP 1, implicit-def %1:vgpr_32«$vgpr0»
      + SI_SPILL_V32_SAVE $vgpr0, %stack.1, $sgpr32, 0, implicit $exec
      S_NOP 2, implicit-def %2:vgpr_32«$vgpr1»
    bb.1:
      + $vgpr0 = SI_SPILL_V32_RESTORE %stack.0, $sgpr32, 0, implicit $exec
      S_NOP 3, implicit %0«$vgpr0», implicit %2«$vgpr1»
      S_NOP 4, implicit-def %3:vgpr_32«$vgpr2»
      S_CBRANCH_SCC1 %bb.1, implicit undef $scc
    bb.2:
      + $agpr0 = SI_SPILL_A32_RESTORE %stack.1, $sgpr32, 0, implicit $exec
      + $vgpr3 = COPY $agpr0
      S_ENDPGM 0, implicit %1«$vgpr3»
"""
TUPLES = """
    bb.0:
      undef«» %0.sub0:vreg_64_align2«$vgpr0» = V_MOV_B32_e32 1, implicit $exec
      S_NOP 0, implicit-def %1:vgpr_32«$vgpr1»
      S_NOP 1, implicit %0«$vgpr0_vgpr1», implicit «undef »%9«$vgpr7»
      S_CBRANCH_SCC1 %bb.2, implicit undef $scc
    bb.1:
      - %0.sub1 = COPY %1
      - %9:vgpr_32 = IMPLICIT_DEF
    bb.2:
      + $vgpr2 = COPY $vgpr0
      + $vgpr3_lo16 = COPY $vgpr1_lo16
      + $vgpr3_hi16 = COPY $vgpr1_hi16
      DBG_VALUE %0.sub1«$vgpr3», $noreg
      DBG_VALUE %1«$noreg», $noreg
      S_ENDPGM 0, implicit %0«$vgpr2_vgpr3»
"""
CLONES = """
    bb.0:
      S_NOP 0, implicit-def %0:vgpr_32«$vgpr0»
      - %1:vgpr_32 = V_CVT_F32_I32_e32 %0, implicit $mode, implicit $exec
      - %2:sreg_32 = S_MOV_B32 7
    bb.1:
      + $vgpr1 = V_CVT_F32_I32_e32 $vgpr0, implicit $mode, implicit $exec
      + $sgpr8 = S_MOV_B32 7
      S_NOP 1, implicit %1«$vgpr1», implicit %2«$sgpr8»
      S_NOP 2
      S_CBRANCH_SCC1 %bb.1, implicit undef $scc
    bb.2:
      S_ENDPGM 0
"""
FIXED = """
    bb.0:
      liveins: $vgpr0, $vgpr1
      - %0:vgpr_32 = COPY $vgpr0
      + $vgpr40 = COPY $vgpr0
      S_NOP 0, implicit-def %1:sreg_64«$sgpr8_sgpr9», implicit-def %2:vgpr_32«$vgpr2»
      $sgpr30_sgpr31 = SI_CALL %1«$sgpr8_sgpr9», 0, csr_amdgpu, implicit $vgpr1
      $vgpr0 = COPY %0«$vgpr40»
      S_ENDPGM 0, implicit $vgpr0
"""
CONSTRAINED = """
    bb.0:
      S_NOP 0, implicit-def %0:vgpr_32«$vgpr0», implicit-def %1:sreg_64«$sgpr8_sgpr9»
    bb.1:
      + $sgpr10_sgpr11 = COPY $sgpr8_sgpr9
      $exec = S_OR_B64 $exec, %1«$sgpr10_sgpr11», implicit-def $scc
      + $vgpr1 = COPY $vgpr0
      %0«$vgpr1» = V_MAC_F32_e32 1, %0«$vgpr0», %0«$vgpr1», implicit $mode, implicit $exec
      S_NOP 1, implicit-def early-clobber %2:vgpr_32«$vgpr2», implicit %0«$vgpr1»
      BUNDLE implicit-def %3:vgpr_32«$vgpr3», implicit %0«$vgpr1» {
        S_NOP 2, implicit-def %3«$vgpr3»
        S_NOP 3, implicit %0«$vgpr1»
      }
      S_ENDPGM 0
"""
GOOD = [SPILLS, TUPLES, CLONES, FIXED, CONSTRAINED]
MOVE = "+ $vgpr9 = COPY $vgpr1\n"


@pytest.mark.parametrize("source", GOOD, ids=range(len(GOOD)))
def test_a_good_allocation(source):
    assert objections(source) == []


@pytest.mark.parametrize("source", GOOD, ids=range(len(GOOD)))
def test_every_inserted_instruction_is_needed(source):
    inserted = re.findall(r"\+ .*\n", source)
    assert inserted
    for line in inserted:
        assert "may not hold" in "".join(objections(source.replace(line, "\n"))), line


CORRUPTIONS = [
    (SPILLS, "implicit %2«$vgpr1»", "implicit %2«$vgpr0»", "may not hold %2"),
    (SPILLS, "RESTORE %stack.0", "RESTORE %stack.1", "may not hold %0"),
    (SPILLS, "%stack.1", "%stack.0", "may not hold %0"),
    (SPILLS, "«$vgpr2»", "«$vgpr1»", "may not hold %2"),
    (SPILLS, "%stack.1", "%stack.2", "not declared"),
    (SPILLS, "%stack.1, $sgpr32, 0", "%stack.1, $sgpr32, 8", "does not fit"),
    (SPILLS, "A32_RESTORE", "V32_RESTORE", "needs a register of the class"),
    (SPILLS, "%1«$vgpr3»", "%1«$agpr0»", "vgpr_32 does not offer"),
    (SPILLS, "%1«$vgpr3»", "%1", "still has a virtual register"),
    (SPILLS, "%1«$vgpr3»", "%1«undef $vgpr3»", "`undef` on %1"),
    (SPILLS, "%2:vgpr_32«", "%2:vgpr_32«dead ", "may not hold %2"),
    (SPILLS, "S_NOP 4", "S_NOP 4«5»", "differs from"),
    (SPILLS, "S_NOP 4", "- S_NOP 4", "is missing"),
    (SPILLS, "S_NOP 4", "+ S_NOP 5\nS_NOP 4", "is not a copy"),
    (SPILLS, "SCC1 %bb.1", "SCC1 %bb.1«%bb.0»", "successors have changed"),
    (SPILLS, "bb.2:", MOVE + "bb.2:", "after a terminator"),
    (TUPLES, "COPY $vgpr1_hi16", "COPY $vgpr1_lo16", "%0 in bits 48 to 63"),
    (TUPLES, "%1:vgpr_32«$vgpr1»", "%1:vgpr_32«$vgpr5»", "%0 in bits 32 to 63"),
    (TUPLES, "align2«$vgpr0»", "align2«$vgpr5»", "does not offer"),
    (TUPLES, "%0.sub1«$vgpr3»", "%0.sub1«$vgpr2»", "shows a register"),
    (CLONES, "$sgpr8 = S_MOV_B32 7", "$sgpr8 = S_MOV_B32 8", "is not a copy"),
    (CLONES, "e32 $vgpr0", "e32 $vgpr4", "does not have the inputs"),
    (CLONES, "S_NOP 2", "S_NOP 2, implicit-def %0«$vgpr0»", "may not hold %1"),
    (CLONES, "S_NOP 2", "S_NOP 2, implicit-def $mode", "may not hold %1"),
    (CLONES, "S_NOP 2", "S_NOP 2, implicit-def %2«$sgpr8»", "may not hold %2"),
    (FIXED, "$vgpr40", "$vgpr39", "may not hold %0"),
    (FIXED, "csr_amdgpu", "CustomRegMask($vgpr41)", "may not hold %0"),
    (FIXED, "«$vgpr2»", "«$vgpr1»", "the original's $vgpr1"),
    (FIXED, "%2:vgpr_32«$vgpr2»", "%2:sreg_32«$sgpr9»", "results that overlap"),
    (FIXED, "$vgpr0 = COPY %0", "- $vgpr0 = COPY %0", "the original's $vgpr0"),
    (FIXED, "+ $vgpr40 =", "+ $sgpr40 =", "between scalar and vector"),
    (CONSTRAINED, "%0«$vgpr1», implicit $mode", "%0«$vgpr0», implicit $mode", "tied to"),
    (CONSTRAINED, "«$vgpr2»", "«$vgpr1»", "early-clobber"),
    (CONSTRAINED, "«$vgpr3»", "«$vgpr1»", "may not hold %0"),
    (CONSTRAINED, "S_NOP 3", MOVE + "S_NOP 3", "inside a bundle"),
    (CONSTRAINED, "$exec = ", MOVE + "$exec = ", "before the block has restored"),
]


@pytest.mark.parametrize(
    ("source", "old", "new", "words"), CORRUPTIONS, ids=[case[3] for case in CORRUPTIONS]
)
def test_a_corruption(source, old, new, words):
    assert old in source
    assert words in "\n".join(objections(source.replace(old, new)))


@pytest.mark.parametrize("name", ["vgpr2", "agpr0"])
def test_a_register_that_is_not_allowed(name):
    [objection] = objections(SPILLS, lambda register: register.name != name)
    assert f"${name}, which is not allowed" in objection


@pytest.mark.parametrize(
    ("origins", "words"), [([1, 0], "out of order"), ([0, 0], "repeated"), ([0], "1 origins")]
)
def test_wrong_origins(origins, words):
    function = function_of(["bb.0:", "  S_NOP 0", "  S_NOP 0"])
    [objection] = check_allocation(function, function, origins)
    assert words in objection


@pytest.mark.parametrize("seed", range(6))
def test_random_functions_are_valid(llc, seed):
    text = random_function(random.Random(seed))
    assert [entry for entry in diagnostics(Document(text)) if entry.severity == "error"] == []
    loaded = run_llc(llc, text, flags=re.search("llc (.*) -run-pass", text)[1])
    assert loaded.returncode == 0, loaded.stderr


@pytest.mark.parametrize("read", ["%0«$vgpr0_vgpr1»", "undef %0.sub1«$vgpr1»"])
def test_an_early_clobber_result_over_undefined_lanes_of_an_input(read):
    source = f"""
        bb.0:
          undef«» %0.sub0:vreg_64_align2«$vgpr0» = V_MOV_B32_e32 1, implicit $exec
          S_NOP 0, implicit-def early-clobber %1:vgpr_32«$vgpr2», implicit {read}
    """
    assert objections(source) == []
    assert "early-clobber result %1 over %0" in "".join(objections(source.replace("r2»", "r1»")))

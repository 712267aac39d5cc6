"""Lowering keeps every value, and leaves only the copies that it must."""

import pytest
from regalloc.lowering_programs import random_ssa
from regalloc.lowering_replay import assert_same_values

from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.function import Function
from mir_analysis.regalloc.lowering import lower, needs_lowering
from mir_analysis.snapshot import Document
from mir_analysis.syntax.body import Body
from support import narrow_bands, run_llc, wrap


def lowered(source):
    [unit] = Document(wrap(source)).units
    result = lower(unit.facts)
    after = Function(unit.context, Body(result.texts).chunks)
    assert needs_lowering(unit.facts)
    assert not needs_lowering(FunctionFacts(after))
    assert_same_values(unit.function, after)
    return result


def lines_of(result):
    return [text.strip() for text in result.texts if text.strip()]


def test_parts_are_defined_in_place():
    result = lowered("""
        bb.0:
          %0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec ; low
          %1:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
          %2:vreg_64_align2 = REG_SEQUENCE killed %0, %subreg.sub0, %1, %subreg.sub1
          S_ENDPGM 0, implicit %2
    """)
    assert lines_of(result)[1:] == [
        "undef %2.sub0:vreg_64_align2 = V_MOV_B32_e32 0, implicit $exec ; low",
        "%2.sub1:vreg_64_align2 = V_MOV_B32_e32 1, implicit $exec",
        "S_ENDPGM 0, implicit %2",
    ]
    assert result.rows[:4] == [0, 1, 2, 4]
    assert result.merged == {"%0": ("%2", "sub0"), "%1": ("%2", "sub1")}


@pytest.mark.parametrize(("later", "copies"), [("%1", 0), ("%1, implicit %0", 1)])
def test_a_tied_input_is_copied_only_if_it_lives_on(later, copies):
    result = lowered(f"""
        bb.0:
          %0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec
          %1:vgpr_32 = V_FMAC_F32_e32 %0, %0, %0, implicit $mode, implicit $exec
          S_ENDPGM 0, implicit {later}
    """)
    assert sum("COPY" in text for text in result.texts) == copies


def test_phis_that_swap_need_three_copies():
    result = lowered("""
        bb.0:
          S_NOP 0, implicit-def %0:vgpr_32, implicit-def %1:vgpr_32
        bb.1:
          %2:vgpr_32 = PHI %0, %bb.0, %3, %bb.1
          %3:vgpr_32 = PHI %1, %bb.0, %2, %bb.1
          S_NOP 0, implicit %2, implicit %3
          S_CBRANCH_SCC1 %bb.1, implicit undef $scc
        bb.2:
          S_ENDPGM 0
    """)
    assert sum("COPY" in text for text in result.texts) == 3


def test_a_vector_copy_waits_for_exec():
    effects = "implicit-def $exec, implicit-def $scc, implicit $exec"
    result = lowered(f"""
        bb.0:
          S_NOP 0, implicit-def %0:vgpr_32, implicit-def %1:sreg_64
        bb.1:
          %2:vgpr_32 = PHI %0, %bb.0, %3, %bb.1
          SI_END_CF %1, {effects}
          %3:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
          S_CBRANCH_SCC1 %bb.1, implicit undef $scc
        bb.2:
          S_ENDPGM 0, implicit %2
    """)
    lines = lines_of(result)
    assert lines[3].startswith("SI_END_CF")
    assert "COPY" in lines[4]


@pytest.mark.parametrize("seed", range(60))
def test_random_functions_keep_their_values(seed):
    assert not any("PHI" in text for text in lowered(random_ssa(seed)).texts)


def test_bands_of_cells_give_what_one_set_of_them_gives(monkeypatch):
    whole = [lowered(random_ssa(seed)).texts for seed in range(8)]
    narrow_bands(monkeypatch, 3)
    assert [lowered(random_ssa(seed)).texts for seed in range(8)] == whole


def test_llc_loads_random_functions(llc):
    bodies = ("\n".join(lowered(random_ssa(seed)).texts) for seed in range(60))
    text = "".join(wrap(b).replace("name: f", f"name: f{i}") for i, b in enumerate(bodies))
    done = run_llc(llc, text)
    assert done.returncode == 0, done.stderr[-2000:]

from pathlib import Path

import pytest

from mir_analysis.ide.pictures.picture import estimate_of, picture
from mir_analysis.snapshot import Document
from support import wrap

CROWDED = (Path(__file__).parents[1] / "lsp/crowded.mir").read_text(encoding="utf-8")
BRANCH = """
    bb.0:
      successors: %bb.1, %bb.2
      liveins: $vgpr0
      %0:vgpr_32 = COPY $vgpr0
      %1:sreg_64 = V_CMP_EQ_U32_e64 0, %0, implicit $exec
      %2:sreg_64 = SI_IF %1, %bb.2, implicit-def $exec, implicit-def $scc, implicit $exec
      S_BRANCH %bb.1
    bb.1:
      S_ENDPGM 0
    bb.2:
      S_ENDPGM 0, implicit %0
"""


def drawn(text):
    document = Document(text)
    [unit] = document.units
    return picture(document, unit, estimate_of(unit))


def lanes(found, register):
    return next(dict(entry.lanes) for entry in found.ranges if entry.register == register)


def test_each_lane_has_its_own_range():
    source = """
        bb.0:
          undef %0.sub0:vreg_64 = V_MOV_B32_e32 0, implicit $exec
          %0.sub1:vreg_64 = V_MOV_B32_e32 1, implicit $exec
          S_NOP 0, implicit %0.sub0
          S_ENDPGM 0, implicit %0.sub1
    """
    found = drawn(wrap(source))
    assert lanes(found, "%0") == {"sub0": [(1, 5)], "sub1": [(3, 7)]}
    assert [(series.file, series.counts) for series in found.series] == [("VGPR", [1, 2, 2, 1])]


def test_a_range_has_a_hole_in_a_block_that_does_not_need_it():
    assert lanes(drawn(wrap(BRANCH)), "%0") == {"": [(1, 8), (10, 11)]}


def test_blocks_have_their_edges_and_divergence():
    found = drawn(wrap(BRANCH))
    assert [(block.name, block.successors, block.divergence) for block in found.blocks] == [
        ("bb.0", [1, 2], "divergent branch"),
        ("bb.1", [], None),
        ("bb.2", [], None),
    ]
    assert found.source[found.blocks[2].line - found.body_line].strip() == "bb.2:"
    assert found.why_no_divergence is None


def test_outside_ssa_it_says_why_no_branch_is_marked():
    found = drawn(wrap(BRANCH.replace("S_ENDPGM 0\n", "%0 = IMPLICIT_DEF\n")))
    assert "SSA" in found.why_no_divergence


def test_pressure_over_the_budget_has_its_spills():
    found = drawn(CROWDED)
    [series] = found.series
    assert (max(series.counts), series.budget, series.is_over_budget) == (32, 24, True)
    assert [spill[:3] for spill in found.spills] == [
        ("save", "%0", "VGPR"),
        ("reload", "%0", "VGPR"),
    ]
    assert found.estimate.startswith("mir-ls estimate")


def test_a_cpu_has_a_budget_and_no_estimate():
    found = drawn(
        wrap("bb.0:\n  %0:gr32 = MOV32ri 1\n  RET 0, implicit %0", flags="-mtriple=x86_64")
    )
    assert [series.budget for series in found.series] == [15]
    assert [entry.file for entry in found.ranges] == [found.series[0].file]
    assert not found.estimate


@pytest.mark.parametrize("body", ["", "bb.0:", "%0 = ", "bb.0:\n  S_NOP 0, implicit %9.su"])
def test_half_typed_text_has_a_picture(body):
    assert drawn(wrap(body)).name == "f"


@pytest.mark.parametrize(("opcode", "has_errors"), [("S_ENDPGM 0", False), ("S_ENDPGM", True)])
def test_a_dump_has_only_the_errors_that_mean_something_in_one(opcode, has_errors):
    dump = (
        "# Machine code for function f: NoPHIs, TracksLiveness\n"
        "0B\tbb.0 (%ir-block.3):\n"
        "16B\t  %0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec\n"
        "128B\tbb.1:\n"
        "\t; predecessors: %bb.0\n"
        f"144B\t  {opcode}\n"
        "# End machine code for function f.\n"
    )
    assert drawn(dump).has_errors == has_errors

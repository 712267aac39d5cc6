"""Where pressure hints stand, what they say, and their tooltips."""

import pytest

from mir_analysis.ide.pressure.hints import pressure_hints
from mir_analysis.ide.pressure.tooltips import hint_tooltip
from mir_analysis.snapshot import Document
from support import check_hints, run_llc, wrap

VALID = {
    "each file's first peak is marked": """
        bb.0:  «in S:0 V:0»
          %0:vreg_64_align2 = IMPLICIT_DEF  «S:0 V:2▲»
          %1:sreg_32 = S_MOV_B32 0  «S:1▲ V:2»
          S_NOP 0, implicit %0, implicit %1  «S:1 V:2»
        bb.1:  «in S:0 V:1»
          S_ENDPGM 0, implicit %0.sub1  «S:0 V:1»
    """,
    "AGPRs are shown where the function uses them": """
        bb.0:  «in S:0 V:0 A:0»
          %0:agpr_32 = IMPLICIT_DEF  «S:0 V:0 A:1▲»
          S_ENDPGM 0  «S:0 V:0 A:0»
    """,
    "registers with no bank": """
        bb.0:  «in S:0 V:0 ?:0»
          %0:_(s64) = G_IMPLICIT_DEF  «S:0 V:0 ?:2▲»
    """,
    "physical and virtual registers add up": """
        bb.0:  «in S:1 V:1»
          liveins: $sgpr4, $vgpr0
          %0:vgpr_32 = COPY $sgpr4  «S:1▲ V:2▲»
          S_ENDPGM 0, implicit %0, implicit $vgpr0  «S:0 V:2»
    """,
    "a bundle has one hint and a debug instruction none": """
        bb.0:  «in S:0 V:0»
          BUNDLE implicit-def %0:vgpr_32, implicit $exec {  «S:0 V:1▲»
            %0 = V_MOV_B32_e32 0, implicit $exec
          }
          DBG_PHI %0, 1
          S_ENDPGM 0  «S:0 V:0»
    """,
}
SMALL = """
    bb.0:
      %0:vreg_64_align2 = IMPLICIT_DEF ; note
      INLINEASM &"; nop", 1
      S_ENDPGM 0, implicit %0.sub1
"""


@pytest.mark.parametrize("source", VALID.values(), ids=VALID)
def test_hints(source):
    check_hints(source)


@pytest.mark.parametrize("source", VALID.values(), ids=VALID)
def test_llc_accepts_the_function(llc, source):
    lines = [line.partition("«")[0] for line in wrap(source).split("\n")]
    result = run_llc(llc, "\n".join(lines))
    assert result.returncode == 0, result.stderr


def test_a_broken_line_leaves_the_other_hints():
    document = Document(wrap(SMALL.replace('INLINEASM &"; nop", 1', "S_NOP 0, implicit (")))
    labels = {hint.position.line: hint.label for hint in pressure_hints(document, 0, 99)}
    assert (labels[6], labels[8]) == ("S:0 V:2▲", "S:0 V:1")


def test_no_target_gives_no_hints():
    assert pressure_hints(Document(wrap("bb.0:\n  %0:gpr = COPY $x0", flags=None)), 0, 99) == []


def test_a_hint_stands_before_a_comment_and_after_a_string():
    document = Document(wrap(SMALL))
    hints = pressure_hints(document, 6, 7)
    assert [document.lines[line][column:] for (line, column), _ in hints] == [" ; note", ""]


def test_line_ends_and_trailing_spaces_move_no_hint():
    clean = wrap(SMALL)
    saved = "\ufeff" + clean.replace("\n", "  \r\n")
    assert pressure_hints(Document(saved), 0, 99) == pressure_hints(Document(clean), 0, 99)


def test_a_tooltip_lists_the_live_lanes():
    document = Document(wrap(SMALL))
    assert "%0  vreg_64_align2  0xC sub1" in hint_tooltip(document, 7)
    assert hint_tooltip(document, 2) is None


def test_a_long_tooltip_is_cut_short():
    lines = [f"  %{n}:vgpr_32 = IMPLICIT_DEF" for n in range(30)]
    uses = "".join(f", implicit %{n}" for n in range(30))
    tooltip = hint_tooltip(Document(wrap("\n".join(["bb.0:", *lines, f"  S_NOP 0{uses}"]))), 36)
    assert tooltip.count("vgpr_32") == 24
    assert tooltip.endswith("and 6 more")

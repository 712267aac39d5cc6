"""Hover on registers, subregister indices, blocks and peaks."""

import pytest

from mir_analysis.ide import markdown
from support import CURSOR, check_hover, run_llc, wrap

FUNCTION = """
    bb.0:
      liveins: $vgpr0_vgpr1:0xC, $sgpr4
      undef %0.sub0_sub1:vreg_128_align2 = IMPLICIT_DEF
      %0.sub3 = COPY $vgpr1
      %1:vreg_64_align2 = REG_SEQUENCE %0.sub1, %subreg.sub0, undef %0.sub2, %subreg.sub1
      S_CMP_EQ_U32 $sgpr4, 0, implicit-def $scc ; note
    bb.1:
      liveins: $sgpr4
      $sgpr5 = S_MOV_B32 0
      BUNDLE implicit %1, implicit $exec {
        S_NOP 0, implicit %1.sub0, implicit $exec
      }
      S_BRANCH %bb.2
    bb.2:
      liveins: $sgpr4_sgpr5
      S_ENDPGM 0, implicit %0, implicit $sgpr4_sgpr5
"""
LOOP = """
    bb.0:
      %0:vgpr_32 = IMPLICIT_DEF
    bb.1:
      %1:vgpr_32 = PHI ‸%0, %bb.0, %1, %bb.1
      S_BRANCH %bb.1
"""
GENERIC = "bb.0:\n  ‸%__a__:_(<2 x s32>) = G_IMPLICIT_DEF"
BLOCK = """
    **bb.1**
    from      bb.0
    to        bb.2 (implied)
    live in   1 SGPR, 5 VGPR
    live out  2 SGPR, 3 VGPR
    through   1 SGPR, 3 VGPR
    Live in:
    %0  vreg_128_align2  0xCF sub0_sub1, sub3
    %1  vreg_64_align2
    Physical: `$sgpr4`
    Uniformity does not apply: the function is not in SSA form.
"""
HOVERS = {
    "‸%0.sub3": """
        `%0`: `vreg_128_align2`, 128 bits
        writes       0xC0  □□□■  sub3
        live before  0xF   ■■□□  sub0_sub1
        live after   0xCF  ■■□■  sub0_sub1, sub3
        Uniformity does not apply: the function is not in SSA form.
    """,
    "‸%0.sub2": """
        `%0`: `vreg_128_align2`, 128 bits
        ignores (undef)  0x30  □□■□  sub2
        live before      0xCF  ■■□■  sub0_sub1, sub3
        live after       0xCF  ■■□■  sub0_sub1, sub3
        Uniformity does not apply: the function is not in SSA form.
    """,
    "‸%1.sub0": """
        `%1`: `vreg_64_align2`, 64 bits
        reads        0x3  ■□  sub0
        live before  0xF  ■■  all
        live after   0x0  □□  none
        Uniformity does not apply: the function is not in SSA form.
    """,
    "COPY ‸$vgpr1": """
        `$vgpr1`: one of `vgpr_32`, 32 bits
        reads        0x3  ■  all
        live before  0x3  ■  all
        live after   0x0  □  none
    """,
    "‸$vgpr0_vgpr1": """
        `$vgpr0_vgpr1`: one of `vreg_64_align2`, 64 bits
        live in  0xC  □■  sub1
    """,
    "‸$scc": """
        `$scc`: one of `scc_class`, 1 bit
        writes       0x1  ■  all
        live before  0x0  □  none
        live after   0x0  □  none
    """,
    "‸$exec": """
        `$exec`: one of `sreg_64`, 64 bits
        reads  0xF  ■■  all
    """,
    "%0.‸sub1": """
        Subregister index `sub1`: 32 bits, from bit 32
        lanes  0xC  □■□□
    """,
    "‸%subreg.sub1": """
        Subregister index `sub1`: 32 bits, from bit 32
        lanes  0xC  □■
    """,
    "‸bb.1:": BLOCK,
    "‸REG_SEQUENCE": """
        `REG_SEQUENCE`: takes further operands
        def  dst
        use  op1
        Can move up past 1 instruction. Then `IMPLICIT_DEF` on line 8 writes `%0.sub0_sub1`, which this reads.
        Can move down past 1 instruction, to the end of the block.
        ▲ **VGPR peak**: 5, first reached here.
        before  1 SGPR, 3 VGPR
        at      1 SGPR, 5 VGPR
        after   1 SGPR, 5 VGPR
        Live after:
        %0  vreg_128_align2  0xCF sub0_sub1, sub3
        %1  vreg_64_align2
        Physical: `$sgpr4`
    """,
    "‸  S_BRANCH": None,
    "‸liveins": None,
}


@pytest.mark.parametrize(("place", "expected"), HOVERS.items(), ids=HOVERS)
def test_hover(place, expected):
    check_hover(FUNCTION.replace(place.replace(CURSOR, ""), place, 1), expected)


def test_a_reserved_register_is_not_called_dead():
    check_hover(
        "bb.0:\n  ‸$m0 = S_MOV_B32 0\nbb.1:\n  S_ENDPGM 0, implicit $m0",
        "`$m0`: one of `sreg_32`, 32 bits\nwrites  0x3  ■  all",
    )


def test_a_phis_input_says_where_it_is_read():
    check_hover(
        LOOP,
        """
        `%0`: `vgpr_32`, 32 bits
        reads        0x3  ■  all
        live before  0x0  □  none
        live after   0x0  □  none
        A PHI reads this at the end of its predecessor.
        **Uniform**: `IMPLICIT_DEF` reads no virtual register.
        """,
    )


@pytest.mark.parametrize(
    "operand", ["‸%bb.7", "‸%bb." + "9" * 5000], ids=["no such block", "a very long number"]
)
def test_an_unknown_block_has_no_hover_of_its_own(operand):
    check_hover(f"bb.0:\n  successors: {operand}", None)


def test_names_and_types_that_look_like_markup_stay_in_code():
    check_hover(
        GENERIC,
        """
        `%__a__`: `_(<2 x s32>)`, 64 bits
        writes       all
        live before  none
        live after   none
        **Uniform**: `G_IMPLICIT_DEF` reads no virtual register.
        """,
    )


@pytest.mark.parametrize(("text", "span"), [("a`b", "`` a`b ``"), ("``<b>", "``` ``<b> ```")])
def test_backticks_cannot_end_a_code_span(text, span):
    assert markdown.code(text) == span


def test_backticks_cannot_end_a_table():
    assert markdown.table([("```",), ("[a](b)",)]) == "````text\n```\n[a](b)\n````"


@pytest.mark.parametrize("source", [FUNCTION, LOOP, GENERIC], ids=["plain", "loop", "generic"])
def test_llc_accepts_the_function(llc, source):
    result = run_llc(llc, wrap(source.replace(CURSOR, "")))
    assert result.returncode == 0, result.stderr

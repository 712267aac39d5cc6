"""Pressure and lanes on backends other than AMDGPU."""

import pytest

from mir_analysis.flow.models import model_for
from mir_analysis.target.records import TargetSpec
from mir_analysis.target.tables import load_target
from support import check_hints, check_hover


@pytest.mark.parametrize(
    ("triple", "files"),
    [
        ("aarch64", {"GPR32", "FPR8", "PPRorPNR"}),
        ("arm", {"GPR", "DPR"}),
        ("nvptx64", {"B16", "B32", "B64"}),
        ("powerpc64", {"GPRC", "VSSRC", "CRBITRC"}),
        ("riscv64", {"GPRAll", "FPR16", "VR"}),
        ("x86_64", {"GR16", "FR16X", "VK1"}),
    ],
)
def test_each_register_file_has_one_set(triple, files):
    assert files <= model_for(load_target(TargetSpec(triple))).as_in_llvm().files.keys()


def test_a_register_weighs_what_its_class_does():
    check_hints(
        """
        bb.0:  «in GPR:0 DPR:0»
          %0:qpr = IMPLICIT_DEF  «GPR:0 DPR:4»
          %1:spr = IMPLICIT_DEF  «GPR:0 DPR:5▲»
          %2:gprwithzr = IMPLICIT_DEF  «GPR:1▲ DPR:5»
          KILL %0, %1, %2  «GPR:1 DPR:5»
        """,
        flags="-mtriple=armv7",
    )


def test_a_tuple_counts_once_and_in_full_while_any_lane_is_live():
    check_hints(
        """
        bb.0:  «in FPR:0»
          undef %0.qsub0:qq = IMPLICIT_DEF  «FPR:2▲»
          %0.qsub1:qq = IMPLICIT_DEF  «FPR:2»
          KILL %0  «FPR:2»
          KILL %0.qsub1  «FPR:2»
        """,
        flags="-mtriple=aarch64",
    )


@pytest.mark.parametrize("triple", ["i386", "x86_64"])
def test_physical_registers_count_unless_reserved(triple):
    check_hints(
        """
        bb.0:  «in GPR:1»
          liveins: $esi, $esp
          %0:gr32 = COPY $esi  «GPR:1▲»
          KILL %0, $esp  «GPR:1»
        """,
        flags=f"-mtriple={triple}",
    )


def test_generic_registers_are_counted_apart():
    check_hints(
        """
        bb.0:  «in ?:0»
          %0:_(s64) = G_IMPLICIT_DEF  «?:1▲»
        """,
        flags="-mtriple=aarch64",
    )


def test_the_tooltip_has_the_budget_and_the_functions_own_names():
    check_hover(
        """
        bb.0:
          liveins: $eax, $xmm1
          KILL $eax, $al, $xmm1‸
        """,
        """
        ▲ **GPR peak**: 1, first reached here.
        ▲ **XMM peak**: 1, first reached here.
        before  1 GPR, 1 XMM
        at      1 GPR, 1 XMM
        after   none
        Budget: 15 GPR, 16 XMM.
        Live before:
        Physical: `$eax $xmm1`
        """,
        flags="-mtriple=x86_64",
    )


def test_hover_shows_lanes():
    check_hover(
        """
        bb.0:
          %0:qpr = IMPLICIT_DEF
          KILL ‸%0.dsub_1
        """,
        """
        `%0`: `qpr`, 128 bits
        reads        0x30  □□■■  dsub_1
        live before  0x30  □□■■  dsub_1
        live after   0x0   □□□□  none
        """,
        flags="-mtriple=armv7",
    )

"""The syntax and rules of bodies, release by release. The verdicts are those of each one's llc."""

import pytest

from codes import example_file
from mir_analysis.folds.engine import RULES
from mir_analysis.ide.allocation.report import allocation_edits, allocation_of
from mir_analysis.ide.completion import completions
from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.folding.actions import fold_function
from mir_analysis.ir.types import parse_type
from mir_analysis.releases import since
from mir_analysis.releases.syntax import syntax_evidence
from mir_analysis.snapshot import Document, Options
from mir_analysis.text import Position
from mir_analysis.verify.control.protector import STACK_PROTECTOR
from mir_ls.cli.rewriting import edited
from support import CURSOR, check_hover, wrap

GFX12 = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200"
IR = "define void @f() { ret void }\n!0 = !{}\n!named = !{!0}"
SUBREG_TO_REG = "%0:vgpr_32 = IMPLICIT_DEF | %1:vreg_64 = SUBREG_TO_REG {}%0, %subreg.sub0"


def file_of(lines, flags=GFX12):
    """`|` parts the lines of one block."""
    return wrap("\n  ".join(["bb.0:", *lines.split(" | ")]), flags=flags, ir=IR)


def problems(lines, release, flags=GFX12):
    found = diagnostics(Document(file_of(lines, flags), Options(release=release)))
    return [entry for entry in found if entry.severity in ("error", "warning")]


def given(*types):
    return "".join(f"%{n}:_({each}) = G_IMPLICIT_DEF | " for n, each in enumerate(types))


@pytest.mark.parametrize(
    ("lines", "first"),
    [
        ("%0:_(i32) = G_IMPLICIT_DEF", 23),
        ("%0:_(<2 x bf16>) = G_IMPLICIT_DEF", 23),
        (given("p0") + "%1:_(s32) = G_LOAD %0 :: (load (f32))", 23),
        ("%0:_(s32) = G_FCONSTANT float f0x3F800000", 23),
        ("%0:_(s32) = G_FCONSTANT float -inf", 23),
        ("%0:_(s32) = G_FCONSTANT float +snan(0x1)", 23),
        ("%0:_(s32) = G_FCONSTANT float 0.1", 23),
        ("lr-split S_NOP 0", 23),
        ("bb-prolog S_NOP 0", 23),
        ("S_NOP 0, pcsections !0, mmra !0, cfi-type 1", 23),
        ("CFI_INSTRUCTION llvm_register_pair $pc_reg, $sgpr30, 32, $sgpr31, 32", 23),
        ("CFI_INSTRUCTION llvm_vector_registers $pc_reg, $vgpr0, 0, 32, $vgpr0, 1, 32", 23),
        ("CFI_INSTRUCTION llvm_vector_offset $vgpr0, 32, $exec_lo, 32, -4", 23),
        ("CFI_INSTRUCTION llvm_vector_register_mask $vgpr0, $vgpr1, 32, $exec_lo, 32", 23),
        ("CFI_INSTRUCTION llvm_set_ra_state 1, <mcsymbol a>", 23),
        ("S_WAITCNT .Vmcnt_0_Lgkmcnt_62", 23),
        ("S_WAIT_LOADCNT_DSCNT .Loadcnt_1_Dscnt_0", 23),
        ("S_WAITCNT_DEPCTR .AllOff", 23),
        ('INLINEASM &"", sideeffect attdialect, regdef:VGPR_32, def $vgpr0, imm, 7', 23),
        (SUBREG_TO_REG.format(""), 23),
        (given("s32") + "%1:_(s1) = samesign G_ICMP intpred(ult), %0, %0", 20),
        ("%0:_(<vscale x 2 x s32>) = G_IMPLICIT_DEF", 18),
    ],
)
def test_syntax_that_a_release_added(lines, first):
    assert problems(lines, first) == problems(lines, 24) == []
    [problem] = problems(lines, first - 1)
    assert f"LLVM {first} and later" in problem.message


@pytest.mark.parametrize(
    ("lines", "last"),
    [
        (SUBREG_TO_REG.format("0, "), 22),
        (given("p0") + "%1:_(p0) = G_SMIN %0, %0", 21),
        (given("s32") + "%1:_(<2 x s32>) = G_SHUFFLE_VECTOR %0, %0, shufflemask(0, 1)", 21),
        (given("<2 x s32>") + "%1:_(s32) = G_SHUFFLE_VECTOR %0, %0, shufflemask(3)", 21),
        (given("s32") + "%1:_(s1) = G_SCMP %0, %0", 19),
        (given("p0", "s32") + "%2:_(p0) = G_PTR_ADD %0, %1", 18),
        (given("<2 x s32>", "s64") + "%2:_(s32) = G_EXTRACT_VECTOR_ELT %0, %1", 18),
        (given("s8") + "%1:_(s8) = G_BSWAP %0", 17),
        (given("s32") + "%1:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.readfirstlane), %0", 17),
    ],
)
def test_what_only_earlier_releases_load(lines, last):
    flags = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100"
    assert problems(lines, last, flags) == []
    assert problems(lines, last + 1, flags)


def test_the_stack_protector_is_verified_from_20_on():
    text = example_file(STACK_PROTECTOR)
    for release, is_verified in ((19, False), (20, True)):
        codes = [entry.code for entry in diagnostics(Document(text, Options(release=release)))]
        assert (STACK_PROTECTOR.name in codes) == is_verified


def test_a_backend_with_the_tables_of_22_follows_subreg_to_reg():
    lines = "%0:gr32 = IMPLICIT_DEF | %1:gr64 = SUBREG_TO_REG {}%0, %subreg.sub_32bit"
    assert problems(lines.format(""), 24, "-mtriple=x86_64") == []
    assert problems(lines.format("0, "), 24, "-mtriple=x86_64")


@pytest.mark.parametrize(
    ("lines", "code"),
    [
        (given("i32") + "%1:_(s32) = COPY %0(s32)", None),
        (given("i32") + "%1:_(f32) = COPY %0", "type-mismatch"),
        (given("i32") + "S_NOP 0, implicit %0(f32)", "type-conflict"),
        (given("f16") + "%1:_(bf16) = G_BITCAST %0", None),
        (given("i32") + "%1:_(s32) = G_BITCAST %0", None),
        (given("i32") + "%1:_(i32) = G_BITCAST %0", "type-kind"),
        (given("i32", "f32") + "%2:_(s32) = G_ADD %0, %1", None),
        (given("s32", "f32") + "%2:_(i32) = G_ADD %0, %1", "type-mismatch"),
        (given("i32") + "%1:_(<2 x s32>) = G_BUILD_VECTOR %0, %0", None),
        (given("i32") + "%1:_(<2 x f32>) = G_BUILD_VECTOR %0, %0", "type-mismatch"),
        (given("<vscale x 1 x s32>") + "%1:_(<2 x s32>) = G_EXTRACT_SUBVECTOR %0, 0", None),
        (
            given("<vscale x 4 x s32>") + "%1:_(<2 x s32>) = G_EXTRACT_SUBVECTOR %0, 8",
            "generic-operand",
        ),
        ("%0:_(bf32) = G_IMPLICIT_DEF", "type-range"),
        ("%0:_(f32) = G_FCONSTANT float f0x3F80", "bad-constant"),
        ("%0:_(f32) = G_FCONSTANT float 1.0e300", "bad-constant"),
        ("%0:_(f32) = G_FCONSTANT float 1.0e-300", "bad-constant"),
        ("%0:_(f32) = G_FCONSTANT float 1.0e-40", None),
        ("%0:_(f128) = G_FCONSTANT fp128 1.5", None),
        ("S_NOP 0, mmra !0, pcsections !0", "mark-order"),
        ("S_WAITCNT .Vmcnt_63", "immediate-mnemonic"),
        ("S_WAITCNT .Loadcnt_0", "immediate-mnemonic"),
        ("S_WAITCNT .Vmcnt", "immediate-mnemonic"),
        ("S_WAITCNT_DEPCTR .HoldCnt_0", None),
    ],
)
def test_the_rules_of_main(lines, code):
    assert [problem.code for problem in problems(lines, 24)] == ([code] if code else [])


def test_a_counter_has_the_bits_of_its_cpu():
    [problem] = problems("S_WAITCNT .Lgkmcnt_15", 24, "-mtriple=amdgcn -mcpu=gfx900")
    assert "below 15" in problem.message


@pytest.mark.parametrize("text", ["i1", "bf16", "<2 x f16>", "<vscale x 4 x i8>", "<2 x p1>"])
def test_a_type_keeps_its_spelling(text):
    assert str(parse_type(text)) == text


def test_evidence():
    lines = "%1:_(<2 x f16>) = nonnull G_LOAD %0 :: (load (i32))\nS_WAITCNT .Vmcnt_0"
    written = ["<2 x f16>", "i32", "S_WAITCNT .Vmcnt_0", "nonnull"]
    assert [*syntax_evidence(lines)] == [(text, since(23)) for text in written]


@pytest.mark.parametrize(
    "line",
    [
        'INLINEASM &"(i32) mmra x", 1 /* sideeffect attdialect */',
        "%nonnull:_(s32) = G_LOAD %mmra :: (load (s32) from `ptr getelementptr (i8)`)",
        "%0:_(s32) = G_CONSTANT i32 1",
        "%1:gr64 = SUBREG_TO_REG 0, %0, %subreg.sub_32bit",
        "S_DELAY_ALU .id0_VALU_DEP_1",
    ],
)
def test_what_22_loads_is_no_evidence(line):
    assert [*syntax_evidence(line)] == []


def test_hover_decodes_a_wait():
    expected = """
        `vmcnt(0)`: waits for all vector memory operations
        `expcnt(2)`: waits for all but 2 of the exports and GDS operations
        **Covers**
        - whatever a caller left running (vmcnt)
    """
    check_hover("bb.0:\n  S_WAITCNT .Vm‸cnt_0_Expcnt_2", expected)


def test_hover_decodes_a_delay():
    expected = "`instid0(VALU_DEP_1) | instskip(NEXT) | instid1(NO_DEP)`"
    check_hover("bb.0:\n  S_DELAY_ALU .i‸d0_VALU_DEP_1_skip_NEXT_id1_NONE", expected, flags=GFX12)


@pytest.mark.parametrize(
    ("line", "label"),
    [("lr-‸", "lr-split"), ("S_NOP 0, mm‸", "mmra"), ("S_WAITCNT .V‸", ".Vmcnt_0")],
)
def test_completion_offers_only_what_the_release_has(line, label):
    text = file_of(line)
    above = text[: text.index(CURSOR)].split("\n")
    for release, is_offered in ((22, False), (24, True)):
        document = Document(text.replace(CURSOR, ""), Options(release=release))
        items = completions(document, Position(len(above) - 1, len(above[-1]))).items
        assert (label in [item.label for item in items]) == is_offered


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (
            "%0:_(i32) = G_CONSTANT i32 2 | %1:_(i32) = G_MUL %0, %0 | S_ENDPGM 0, implicit %1",
            "%1:_(i32) = G_CONSTANT i32 4",
        ),
        (
            (
                "%0:vgpr_32 = V_MOV_B32_e32 $m0, implicit $exec"
                " | %1:vreg_64 = SUBREG_TO_REG %0, %subreg.sub0 | %2:vgpr_32 = COPY %1.sub0"
                " | S_ENDPGM 0, implicit %2"
            ),
            "S_ENDPGM 0, implicit %0",
        ),
    ],
)
def test_folds_on_main(lines, expected):
    text = file_of(lines)
    document = Document(text, Options(release=24))
    [unit] = document.units
    assert expected in edited(text, fold_function(document, unit, [*RULES]).edits)


def test_allocation_on_main():
    text = file_of(
        SUBREG_TO_REG.format("") + " | S_WAITCNT .Vmcnt_0 | S_ENDPGM 0, implicit %1.sub0"
    ).replace("IMPLICIT_DEF", "V_MOV_B32_e32 1, implicit $exec")
    document = Document(text, Options(release=24))
    [unit] = document.units
    new = edited(text, allocation_edits(document, unit, allocation_of(unit, None)))
    assert "$vgpr0 = V_MOV_B32_e32 1" in new
    assert "SUBREG_TO_REG" not in new
    assert "S_WAITCNT .Vmcnt_0" in new

"""Hover on operands that a backend decodes. test_immediates_with_llc.py has many more values."""

import pytest

from mir_analysis.ide.hovering.hover import hover
from mir_analysis.snapshot import Document, Options
from mir_analysis.text import Position
from support import CURSOR, wrap

X86, AARCH64, RISCV = "-mtriple=x86_64", "-mtriple=aarch64", "-mtriple=riscv64 -mattr=+v"
GFX90A, GFX1250 = "-mtriple=amdgcn -mcpu=gfx90a", "-mtriple=amdgcn -mcpu=gfx1250"
MASKED_ADD = "$v8 = PseudoVADD_VV_M1_MASK $v8, $v9, $v10, $v0"
DPP_MOVE = "$vgpr0 = V_MOV_B32_dpp $vgpr0, $vgpr1"


def hover_on(flags, line, release=22):
    """The last paragraph above what a wait covers, or None for the hover of the whole line."""
    text = wrap(f"bb.0:\n  {line}", flags=flags)
    above = text[: text.index(CURSOR)].split("\n")
    document = Document(text.replace(CURSOR, ""), Options(release=release))
    found = hover(document, Position(len(above) - 1, len(above[-1])))
    if found is None or found.range.start < (len(above) - 1, len(above[-1])):
        return None
    meaning = found.markdown.partition("\n\n**Covers")[0].partition("\n\n**Needless")[0]
    return meaning.split("\n\n")[-1]


@pytest.mark.parametrize(
    ("flags", "line", "expected"),
    [
        (X86, "JCC_1 %bb.0, ‸5, implicit $eflags", "Condition `ne`: not equal"),
        (X86, "%0:gr32 = CMOV_GR32 $eax, $ecx, ‸2", "Condition `b`: unsigned <"),
        (X86, "$rax = LEA64r killed ‸$rdi, 1, _, -8, _", "Base of the address `[$rdi - 8]`"),
        (X86, "$al = MOV8rm $rip, 1, _, ‸@g, _", "Displacement of the address `[$rip + @g]`"),
        (X86, "$al = MOV8rm %stack.0, 1, ‸$noreg, 0, _", "Index of the address `[%stack.0]`"),
        (AARCH64, "Bcc ‸11, %bb.0, implicit $nzcv", "Condition `lt`: signed <"),
        (AARCH64, "$w0 = ANDWri $w1, ‸7", "Logical immediate `0xff`"),
        (AARCH64, "$w0 = MOVZWi 3, ‸16", "Shift of the immediate: `lsl #16`, which gives 0x30000"),
        (AARCH64, "CCMPWi $w0, 1, ‸4, 0", "The flags if the condition fails: N=0, Z=1, C=0, V=0"),
        (AARCH64, "$x0 = LDRXroX $x1, $x2, 0, ‸0", "The index counts bytes"),
        (RISCV, "$x10 = PseudoVSETVLI $x11, ‸209", "vtype `e32, m2, ta, ma`"),
        (RISCV, "$f0_d = FADD_D $f1_d, $f2_d, ‸7", "Rounding mode `dyn`: as `$frm` says"),
        (
            RISCV,
            "$v8 = PseudoVFADD_VV_M1_E32 $v8, $v9, $v10, ‸1, 4, 5, 0",
            "Rounding mode `rtz`: towards zero",
        ),
        (
            RISCV,
            "$v8 = PseudoVNCLIP_WI_M1 $v8, $v10m2, 1, ‸3, 4, 5, 0",
            "Rounding mode `rod`: to odd",
        ),
        (RISCV, f"{MASKED_ADD}, ‸-1, 5, 0", "Vector length (AVL): VLMAX, as many elements as fit"),
        (GFX90A, f"{DPP_MOVE}, 1, ‸10, 15, 0", "`row_mask` = 10: writes only row 1, row 3"),
        (GFX90A, f"{DPP_MOVE}, 1, 15, ‸15, 0", "`bank_mask` = 15: writes every bank"),
        (GFX1250, "S_WAIT_KMCNT ‸31", "Waits for nothing."),
        (GFX1250, "S_WAIT_DSCNT_soft ‸0", "`dscnt(0)`: waits for all LDS operations"),
        (
            GFX1250,
            "S_WAITCNT_DEPCTR ‸65533",
            "`depctr_va_vcc(0)`: waits for all VALU writes of VCC",
        ),
    ],
)
def test_an_operand_is_decoded(flags, line, expected):
    assert hover_on(flags, line) == expected


@pytest.mark.parametrize("release", [16, 19, 22])
def test_sew_and_policy_are_found_in_the_tables_of_each_release(release):
    assert hover_on(RISCV, f"{MASKED_ADD}, 4, ‸5, 1", release) == "SEW `e32`: elements of 32 bits"
    policy = hover_on(RISCV, f"{MASKED_ADD}, 4, 5, ‸1", release)
    assert policy == "Policy `ta, mu`: tail agnostic, mask undisturbed"


@pytest.mark.parametrize(
    ("flags", "line"),
    [
        (X86, "JCC_1 %bb.0, ‸16"),
        (X86, "JCC_1 %bb.0, ‸-1"),
        (X86, "$eax = MOV32rm $rdi, ‸3, $rsi, 0, _"),
        (X86, "$eax = MOV32rm $rdi, ‸1"),
        (X86, "MOV32mi $rdi, 1, _, 0, _, ‸4"),
        (AARCH64, "$w0 = ANDWri $w1, ‸31"),
        (AARCH64, "$w0 = ANDWri $w1, ‸4096"),
        (AARCH64, "$x0 = ANDXri $x1, ‸63"),
        (AARCH64, "$w0 = ADDWrs $w1, $w2, ‸193"),
        (AARCH64, "$w0 = MOVZWi 1, ‸32"),
        (AARCH64, "ANDWri $w1, 7, ‸7"),
        (AARCH64, "$w0 = ANDWri $w1, ‸7, 7"),
        (RISCV, "$x10 = PseudoVSETVLI $x11, ‸4"),
        (RISCV, "$f0_d = FADD_D $f1_d, $f2_d, ‸5"),
        (RISCV, "$v8 = PseudoVADD_VV_M1 $v9, $v10, 4, ‸5"),
        (RISCV, "$x10 = ADDI $x11, ‸5"),
        (GFX1250, "S_WAIT_KMCNT ‸32"),
        (GFX1250, "S_DELAY_ALU ‸12"),
        ("-mtriple=amdgcn", f"{DPP_MOVE}, ‸337, 15, 15, 0"),
    ],
)
def test_nothing_is_said_where_the_meaning_is_not_certain(flags, line):
    assert hover_on(flags, line) is None

import pytest
from slips import check_slip

from support import check_diagnostics, check_fix

LOAD = "$eax = MOV32rm $rdi, 1, $noreg, 0, $noreg ::"
X86 = {"flags": "-mtriple=x86_64", "header": ""}

SLIPS = {
    "number-range": [
        "KILL «18446744073709551616¦18446744073709551615»",
        "KILL «-9223372036854775809¦-9223372036854775808»",
        "KILL @g + «18446744073709551616¦18446744073709551615»",
        "KILL dbg-instr-ref(1, «-1¦0»)",
        "KILL !DIExpression(«-1¦1»)",
        "NOOP cfi-type «4294967296¦-1»",
        "CFI_INSTRUCTION def_cfa_offset «4294967296¦4294967295»",
        "CFI_INSTRUCTION escape «0x100¦0xff»",
        "CFI_INSTRUCTION llvm_def_aspace_cfa $rax, -8, «-1¦1»",
        "«%4294967296¦%1234567890»:gr32 = IMPLICIT_DEF",
        "liveins: $eax:«0x10000000000000000¦0xFFFFFFFFFFFFFFFF»",
        f"{LOAD} (load (s32), addrspace «-1¦1»)",
    ],
    "bad-alignment": [
        "bb.0 (align «0¦16»):",
        f"{LOAD} (load (s32), basealign «12¦8»)",
        f"{LOAD} (load (s32) from %ir.p + 4, align «8¦4»)",
    ],
    "type-range": [
        "%0:_(«s65536¦s0») = IMPLICIT_DEF",
        "%0:_(«p16777216¦p16777215») = IMPLICIT_DEF",
        "%0:_(«<0 x s8>¦<2 x s8>») = IMPLICIT_DEF",
        "%0:_(«<2 x s0>¦<2 x p0>») = IMPLICIT_DEF",
    ],
    "bad-constant": [
        "KILL «i0¦i1» 0",
        "KILL i32 «true¦1»",
        "KILL float «0.1¦0.5»",
        "KILL half «65536.0¦65504.0»",
        "KILL float «0x3690000000000000¦0x36A0000000000000»",
        "KILL float «0x7FF8000000000001¦0x7FF8000000000000»",
        "KILL bfloat «0xH3C00¦0xR3C00»",
        "KILL fp128 «1.0¦0xL00000000000000003FFF000000000000»",
        "KILL blockaddress(«@g¦@f», %ir-block.exit)",
    ],
    "undefined-in-ir": ["KILL blockaddress(@f, «%ir-block.exi¦%ir-block.exit»)"],
    "bad-operand": [
        "KILL intpred(«oeq¦eq»)",
        "KILL floatpred(«slt¦true»)",
        "KILL shufflemask(⟦0⟧«¦, undef»)",
        "KILL target-flags(x86-got«, ⟦x86-plt⟧¦») @g",
        "CFI_INSTRUCTION offset «$al¦$rax», 8",
    ],
    "mark-order": [
        "NOOP «debug-instr-number 1, ⟦cfi-type⟧ 2¦cfi-type 2, debug-instr-number 1»",
        "NOOP cfi-type 1«, ⟦cfi-type⟧ 2¦»",
    ],
    "memory-operand-syntax": [
        f"{LOAD} (volatile «volatile¦invariant» load (s32))",
        f"{LOAD} (load (s32) «into¦from» %ir.p)",
        f"{LOAD} (load (s32) from «%ir.n¦%ir.p»)",
        f"{LOAD} (load (s32) from «%ir.count¦%ir.next»)",
        f"{LOAD} (load (s32) from «`i32 0`¦`ptr null`»)",
    ],
    "bad-metadata": [
        "KILL !DIExpression(«DW_OP_breg32¦DW_OP_breg31», 0)",
        "NOOP debug-location «!4¦!5»",
        "NOOP debug-location ⟦!DILocation⟧(«¦line: 1, »scope: !3)",
        "NOOP debug-location !DILocation(line: 1, scope: «!4¦!3»)",
        "NOOP debug-location !DILocation(line: 1, scope: !3, inlinedAt: «!3¦!5»)",
    ],
    "address-not-taken": [
        "bb.0 (ir-block-address-taken ⟦%ir-block.exit⟧):\nKILL «0¦blockaddress(@f, %ir-block.exit)»"
    ],
}


@pytest.mark.parametrize(("code", "body"), [(c, b) for c, all_ in SLIPS.items() for b in all_])
def test_slip(llc, code, body):
    check_slip(llc, code, body)


def test_lines_that_differ_only_in_digits_are_judged_apart():
    check_diagnostics("""
        bb.0 (align 4):
        bb.1 (align 6):
        ;           ^ error: power of two
        bb.2 (align 8):
    """)


@pytest.mark.parametrize(
    ("before", "title", "after"),
    [
        ("KILL float 0.1", "Round to the nearest `float`", "KILL float 0x3FB99999A0000000"),
        (f"{LOAD} (load (s32), align 12)", "Change to `8`", f"{LOAD} (load (s32), align 8)"),
        (
            f"{LOAD} (load (s32) from got + 4, align 8)",
            "Change to `basealign`",
            f"{LOAD} (load (s32) from got + 4, basealign 8)",
        ),
        (
            f"{LOAD} (volatile volatile load (s32))",
            "Remove the second `volatile`",
            f"{LOAD} (volatile load (s32))",
        ),
    ],
)
def test_fix(before, title, after):
    check_fix(f"bb.0:\n  {before}", title, f"bb.0:\n  {after}", **X86)

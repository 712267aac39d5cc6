"""Each rule where it applies, next to the nearest case where it must not.

In a body, `old => new` marks a line that changes, and `old =>` one that goes.
"""

from textwrap import dedent

import pytest
from folding import folded

from support import GFX90A, run_llc, wrap

GFX1030 = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030"
AARCH64 = "-mtriple=aarch64"
SET_EXEC = "$exec = S_MOV_B64 1"
V = "%v:vgpr_32 = IMPLICIT_DEF"

CASES = {}


def case(name, rule, body, flags=GFX90A):
    rows = [line.partition(" =>") for line in dedent(body).strip().split("\n")]
    before = [old for old, _, _ in rows]
    after = [new.strip() if arrow else old for old, arrow, new in rows]
    texts = [
        wrap("\n".join(["bb.0:", *filter(None, lines)]), flags=flags) for lines in (before, after)
    ]
    CASES[f"{rule}: {name}"] = (rule, *texts, flags)


def last(name, rule, above, old, new=None, flags=GFX90A):
    """Only the last instruction may change."""
    case(name, rule, f"{dedent(above).strip()}\n{old}{f' => {new}' if new else ''}", flags)


def operation(name, rule, above, kind, old, new=None, flags=GFX90A):
    last(name, rule, above, f"%r:{kind} = {old}", new and f"%r:{kind} = {new}", flags)


SWAPPED = """
    %0:vreg_128_align2 = IMPLICIT_DEF
    %1:vreg_128_align2 = REG_SEQUENCE %0.sub2_sub3, %subreg.sub0_sub1, %0.sub0_sub1, %subreg.sub2_sub3
"""
for row in [
    ("composes indices", "vgpr_32", "COPY %1.sub1", "COPY %0.sub3"),
    ("a whole input", "vreg_64_align2", "COPY %1.sub2_sub3", "COPY %0.sub0_sub1"),
    ("an extraction", "vgpr_32", "EXTRACT_SUBREG %1, %subreg.sub0", "EXTRACT_SUBREG %0, %subreg.sub2"),
    ("not a straddling read", "vreg_64", "COPY %1.sub1_sub2"),
]:  # fmt: skip
    operation(row[0], "copy-source", SWAPPED, *row[1:])
operation(
    "the untouched part of an insertion",
    "copy-source",
    f"{V}\n%0:vreg_64_align2 = IMPLICIT_DEF\n%1:vreg_64_align2 = INSERT_SUBREG %0, %v, %subreg.sub0",
    "vgpr_32",
    "COPY %1.sub1",
    "COPY %0.sub1",
)
operation(
    "on AArch64",
    "copy-source",
    "%0:fpr64 = IMPLICIT_DEF\n%1:fpr64 = IMPLICIT_DEF\n%2:dd = REG_SEQUENCE %0, %subreg.dsub0, %1, %subreg.dsub1",
    "fpr64",
    "COPY %2.dsub1",
    "COPY %1",
    AARCH64,
)
for name, own, new in [
    ("a class with the index", "gr32_abcd", "COPY %0.sub_8bit_hi"),
    ("not a class that lacks the index", "gr32", None),
]:
    above = f"%0:{own} = IMPLICIT_DEF\n%1:gr32_abcd = COPY %0"
    operation(name, "copy-source", above, "gr8", "COPY %1.sub_8bit_hi", new, "-mtriple=x86_64")

for name, line in [
    ("a register", "$vgpr0 = COPY $vgpr0 =>"),
    ("not another register", "$vgpr0 = COPY $vgpr1"),
    ("not with an implicit operand", "$vgpr0 = COPY $vgpr0, implicit-def $vgpr0_vgpr1"),
    ("not a tuple", "$vgpr0_vgpr1 = COPY $vgpr0_vgpr1"),
    ("not a definition by undef", "$vgpr2 = COPY undef $vgpr2"),
    ("outside SSA", f"{V}\n%v = COPY %v =>"),
]:
    case(name, "identity-copy", f"liveins: $vgpr0, $vgpr1\n{line}")

for name, low, high, new in [
    ("half of a register", "sub2", "sub3", "COPY %0.sub2_sub3"),
    ("not parts out of order", "sub3", "sub2", None),
    ("not parts with a gap", "sub0", "sub2", None),
]:
    old = f"REG_SEQUENCE %0.{low}, %subreg.sub0, %0.{high}, %subreg.sub1"
    operation(name, "rebuilt-register", "%0:sgpr_128 = IMPLICIT_DEF", "sreg_64", old, new)

PAIR = "%k:sreg_64 = S_MOV_B64_IMM_PSEUDO 21474836489"
for row in [
    ("the high half", "vgpr_32", "COPY %k.sub1", "V_MOV_B32_e32 5, implicit $exec"),
    ("the low half", "sreg_32", "COPY %k.sub0", "S_MOV_B32 9"),
    ("a prologue stays one", "sreg_32", "frame-setup COPY %k.sub0", "frame-setup S_MOV_B32 9"),
    ("not into an AGPR", "agpr_32", "COPY %k.sub0"),
    ("not a 64-bit literal", "sreg_64", "S_NOT_B64 %k, implicit-def $scc"),
]:
    operation(row[0], "immediate", PAIR, *row[1:])
for name, value, old, folds, flags in [
    ("a literal in VOP2", 65, "V_ADD_U32_e32 %k, %v", True, GFX90A),
    ("not VOP2's second source", 1, "V_ADD_U32_e32 %v, %k", False, GFX90A),
    ("an inline constant in VOP3", 64, "V_ADD3_U32_e64 %k, %v, %v", True, GFX90A),
    ("not a literal in VOP3", 65, "V_ADD3_U32_e64 %k, %v, %v", False, GFX90A),
    ("a literal in gfx10's VOP3", 65, "V_ADD3_U32_e64 %k, %s, %v", True, GFX1030),
    ("not on a full constant bus", 65, "V_ADD3_U32_e64 %k, %s, %t", False, GFX1030),
    ("not a second literal", 65, "V_ADD3_U32_e64 %k, 66, %v", False, GFX1030),
    ("the same literal twice", 65, "V_ADD3_U32_e64 %k, 65, %v", True, GFX1030),
]:
    above = f"{V}\n%s:sreg_32 = IMPLICIT_DEF\n%t:sreg_32 = IMPLICIT_DEF\n%k:vgpr_32 = V_MOV_B32_e32 {value}, implicit $exec"
    line = f"{old}, implicit $exec"
    operation(
        name, "immediate", above, "vgpr_32", line, folds and line.replace("%k", str(value)), flags
    )
for name, constant, new in [
    ("a scalar across EXEC", "sreg_32 = S_MOV_B32 1", "V_MOV_B32_e32 1, implicit $exec"),
    ("not a vector across EXEC", "vgpr_32 = V_MOV_B32_e32 1, implicit $exec", None),
]:
    operation(name, "immediate", f"%k:{constant}\n{SET_EXEC}", "vgpr_32", "COPY %k", new)

INTEGERS = "%x:_(s8) = G_IMPLICIT_DEF\n" + "\n".join(
    f"%{name}:_(s8) = G_CONSTANT i8 {value}"
    for name, value in {"zero": 0, "ones": -1, "two": 2, "eight": 8, "least": -128}.items()
)
for rule, name, *operations in [
    ("constant", "wraps", "nsw G_ADD %least, %ones", "G_CONSTANT i8 127"),
    ("constant", "rounds toward zero", "G_SDIV %ones, %two", "G_CONSTANT i8 0"),
    ("constant", "not an unknown input", "G_ADD %x, %two"),
    ("constant", "not a division by zero", "G_UDIV %two, %zero"),
    ("constant", "not a division that overflows", "G_SDIV %least, %ones"),
    ("constant", "not a shift by the width", "G_SHL %two, %eight"),
    ("identity", "x - 0", "G_SUB %x, %zero", "COPY %x"),
    ("identity", "not 0 - x", "G_SUB %zero, %x"),
    ("identity", "x ^ x", "G_XOR %x, %x", "G_CONSTANT i8 0"),
    ("identity", "not x + x", "G_ADD %x, %x"),
    ("identity", "-1 | x", "G_OR %ones, %x", "G_CONSTANT i8 -1"),
]:
    operation(name, f"generic-{rule}", INTEGERS, "_(s8)", *operations)

READ = "S_NOP 0, implicit %1"
GOES = f" =>\n{READ} => S_NOP 0, implicit %0"
STAYS = f"\n{READ}"
for name, source, between, copy, fate in [
    ("the same class", "vgpr_32", "S_NOP 0", "vgpr_32", GOES),
    ("not another file", "sreg_32", "S_NOP 0", "vgpr_32", STAYS),
    ("not a narrower class", "sreg_64", "S_NOP 0", "sreg_64_xexec", STAYS),
    ("a scalar across EXEC", "sreg_32", SET_EXEC, "sreg_32", GOES),
    ("not a vector across EXEC", "vgpr_32", SET_EXEC, "vgpr_32", STAYS),
]:
    body = f"%0:{source} = IMPLICIT_DEF\n{between}\n%1:{copy} = COPY %0{fate}"
    case(name, "redundant-copy", body)
for name, twin, fate in [
    ("an earlier copy", "%0:sreg_64 = COPY %m", GOES),
    ("not an earlier copy that is dead", "dead %0:sreg_64 = COPY %m", STAYS),
    ("not a copy of other lanes", f"%0:sreg_64 = COPY %m\n{SET_EXEC}", STAYS),
]:
    case(name, "redundant-copy", f"%m:vreg_1 = IMPLICIT_DEF\n{twin}\n%1:sreg_64 = COPY %m{fate}")
for name, condition, fate in [
    ("out of a uniform loop", "$sgpr0", GOES),
    ("not out of a divergent loop", "$vgpr0", STAYS),
]:
    arrow, read = fate.split("\n")
    case(
        name,
        "redundant-copy",
        f"""
        liveins: $sgpr0, $vgpr0
        %c:_(s32) = COPY {condition}
        %again:_(s1) = G_TRUNC %c
        bb.1:
        %0:_(s32) = G_FREEZE %c
        %1:_(s32) = COPY %0{arrow}
        G_BRCOND %again, %bb.1
        bb.2:
        {read}
        """,
    )

LOAD = "%r:vgpr_32 = DS_READ_B32_gfx9 %v, 0, 0, implicit $exec"
ADD = "V_ADD_F32_e32 %v, %v, implicit $mode, implicit $exec"
for name, lines in [
    ("a chain", "%0:vgpr_32 = COPY %v =>\n%1:vgpr_32 = COPY %0 =>"),
    ("not what a debugger reads", "%0:vgpr_32 = COPY %v\nDBG_VALUE %0, $noreg"),
    ("not a numbered instruction", "%0:sreg_32 = S_MOV_B32 1, debug-instr-number 1"),
    ("a load", f"{LOAD} :: (load (s32), addrspace 3) =>"),
    ("not a volatile load", f"{LOAD} :: (volatile load (s32), addrspace 3)"),
    ("not an atomic load", f"{LOAD} :: (load acquire (s32), addrspace 3)"),
    ("not an undescribed load", LOAD),
    ("not an atomic add", "%r:vgpr_32 = DS_ADD_RTN_U32_gfx9 %v, %v, 0, 0, implicit $exec"),
    ("not a clock", "%r:sreg_64_xexec = S_MEMTIME"),
    ("a dead SCC", "%r:sreg_32 = S_NOT_B32 1, implicit-def dead $scc =>"),
    ("not a live SCC", "%r:sreg_32 = S_NOT_B32 1, implicit-def $scc"),
    ("not a write of EXEC", "%r:sreg_64 = V_CMPX_EQ_U32_e64 %v, %v, implicit-def dead $exec, implicit $exec"),
    ("arithmetic that cannot trap", f"%r:vgpr_32 = nofpexcept {ADD} =>"),
    ("not arithmetic that may trap", f"%r:vgpr_32 = {ADD}"),
    ("not in a bundle", "BUNDLE {\n%r:sreg_32 = S_MOV_B32 1\n}"),
]:  # fmt: skip
    case(name, "dead-instruction", f"{V}\n{lines}\nS_ENDPGM 0, implicit %v")


@pytest.mark.parametrize("name", CASES)
def test_rule(name):
    rule, before, after, _ = CASES[name]
    assert folded(before, rule)[0] == after
    assert (before == after) == (": not " in name)


@pytest.mark.parametrize("flags", sorted({flags for *_, flags in CASES.values()}))
def test_llc_loads_every_case(llc, flags):
    texts = [text for _, *pair, own in CASES.values() if own == flags for text in pair]
    batch = "".join(text.replace("name: f", f"name: f{n}") for n, text in enumerate(texts))
    done = run_llc(llc, batch, flags=flags)
    assert done.returncode == 0, done.stderr[:2000]

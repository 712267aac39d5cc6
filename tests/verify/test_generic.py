"""Each case has a wrong line and its nearest right one, and llc is asked about both."""

import re

import pytest

from support import check_diagnostics, run_llc, wrap

TYPES = {
    "b": "s1",
    "h": "s16",
    "w": "s32",
    "d": "s64",
    "p": "p0",
    "l": "p3",
    "f": "p7",
    "v": "<2 x s32>",
    "q": "<4 x s32>",
}
COPIED = ":: (store (s32)), (load (s32))"

# In the wrong line, «» is the token with the error, and `wrong→right` is what differs.
CASES = {
    "type-mismatch": [
        "%0:_(s32) = G_ADD %w, «%d→%w»",
        "«%0:_(s64→s32)» = G_ADD %w, %w",
        "«%0:_(s64→p0)» = COPY %p",
        "«%0:_(s1→<2~x~s1>)» = G_ICMP intpred(eq), %v, %v",
        "%0:_(<4 x s32>) = G_SELECT «%v→%b», %q, %q",
        "%0:_(<2 x s32>) = G_SHL %v, «%w→%v»",
        "%0:_(p0) = G_PTRMASK %p, «%v→%d»",
        "%0:_(s96) = G_MERGE_VALUES %w, «%h→%w», %w",
        "%0:_(<2 x s32>) = G_BUILD_VECTOR %w, «%h→%w»",
        "«%0:_(<2 x s16>→s32>)» = G_SHUFFLE_VECTOR %v, %v, shufflemask(0, 1)",
        "%0:_(s32), «%1:_(p3→s32)» = G_UNMERGE_VALUES %d",
        "%0:_(<2 x s32>), %1:_(<2 x s32>) = G_UNMERGE_VALUES «%d→%q»",
    ],
    "type-kind": [
        "%0:_(s32) = G_LOAD «%d→%p» :: (load (s32))",
        "«%0:_(s64→p0)» = G_INTTOPTR %d",
        "%0:_(s64) = G_ZEXT «%l→%w»",
        "«%0:_(p0→p1)» = G_ADDRSPACE_CAST %p",
        "«%0:_(s64→p1)» = G_BITCAST %p",
        "«%0:_(s64→<2~x~s32>)» = G_BITCAST %d",
        "«%0:_(p3→s32)» = G_VECREDUCE_ADD %v",
        "%0:_(<2 x s32>) = G_EXTRACT_SUBVECTOR «%w→%q», 0",
    ],
    "type-size": [
        "%0:_(s32) = G_CONSTANT «i64→i32 1»",
        "%0:_(p3) = G_CONSTANT «i64→i32 0»",
        "%0:_(s32) = G_FCONSTANT «double→float 1.0»",
        "«%0:_(s32→s16)» = G_TRUNC %w",
        "«%0:_(s32→s64)» = G_SEXT %w",
        "«%0:_(s64→s32)» = COPY $vgpr0",
        "«%0:_(s8→s16)» = COPY $agpr0",
        "«%0:_(s8→s1)» = COPY $vcc",
        "%0:sreg_32 = COPY «%d→%w»",
        "%0:_(p7) = G_PTR_ADD %f, «%d→%w»",
        "%0:_(p0) = G_PTR_ADD %p, «%w→%d»",
        "%0:_(s32) = G_EXTRACT_VECTOR_ELT %v, «%d→%w»",
        "%0:_(s32) = G_SEXT_INREG %w, «32→31»",
        "%0:_(s32) = G_EXTRACT %d, «33→32»",
        "%0:_(s64) = G_INSERT %d, «%d→%w», 0",
        "«%0:_(s96→s64)» = G_MERGE_VALUES %w, %w",
        "%0:_(s32), %1:_(s32) = G_UNMERGE_VALUES «%q→%v»",
        "«%0:_(<3→<4 x s32>)» = G_CONCAT_VECTORS %v, %v",
        "%0:_(<2 x s16>) = G_BUILD_VECTOR_TRUNC «%h→%w», %h→%w",
        "%0:_(<vscale x 2 x s32>) = G_SPLAT_VECTOR «%h→%d»",
        "«%0:_(s1→s2)» = G_SCMP %w, %w",
        "«%0:_(s1→s16)» = G_BSWAP %b→%h",
    ],
    "generic-operand": [
        "%0:_(s32) = G_ADD %w, «$vgpr0→%w»",
        "%0:_(s32) = G_ADD %w, «1→%w»",
        "%0:_(s32) = G_CONSTANT «1→i32~1»",
        "%0:_(s32) = G_VSCALE «i32 0→1»",
        "%0:_(<vscale x 2 x s32>) = G_STEP_VECTOR «i32 -1→1»",
        "%0:_(s32) = G_ASSERT_ZEXT %w, «0→1»",
        "«%0:vgpr→%0:_(s32)» = G_ASSERT_ZEXT %w, 8",
        "%0:_(<2 x s32>) = G_SHUFFLE_VECTOR %v, %v, «shufflemask(undef, 4→3)»",
        "%0:_(<4 x s32>) = G_INSERT_SUBVECTOR %q, %v, «1→2»",
        "G_PREFETCH %p, 0, «4→3», 0",
        f"G_MEMCPY %p, %p, %d, «2→1» {COPIED}",
        "%0:_(s32) = G_INTRINSIC «0→intrinsic(@llvm.amdgcn.workitem.id.x)»",
    ],
    "generic-memory": [
        "%0:_(s32) = G_LOAD %p :: (load («s64→s32»))",
        "%0:_(s32) = G_LOAD %p :: (load «unknown-size→4»)",
        "%0:_(s32) = G_ZEXTLOAD %p :: (load («s32→s16»))",
        "G_STORE %w, %p :: (store «acquire→release» (s32))",
        "G_MEMCPY %p, %p, %d, 0 :: (store (s32)), (load («s64→s32»))",
        "G_MEMSET %l, %h, %d, 0 :: «(store (s32), addrspace 1→3)»",
    ],
    "memory-access": [
        "%0:_(s32) = G_LOAD %p :: («store→load» (s32))",
        'INLINEASM &"", 16→8 :: («load» (s32))',
    ],
    "intrinsic-opcode": [
        "«G_INTRINSIC→G_INTRINSIC_W_SIDE_EFFECTS» intrinsic(@llvm.trap)",
    ],
    "register-parts": [
        "%0:sreg_64 = REG_SEQUENCE $sgpr0, «0→%subreg.sub0»",
        "%0:sreg_64 = REG_SEQUENCE «0→$sgpr0», %subreg.sub0",
        "«$vcc→%0:sreg_64» = REG_SEQUENCE $sgpr0, %subreg.sub0",
        "%0:sreg_64 = INSERT_SUBREG $vcc, «$vcc→$sgpr0», %subreg.sub0",
        "$vcc = COPY_LANEMASK $sgpr0_sgpr1, «lanemask(0→3)»",
        "$vcc = COPY_LANEMASK $sgpr0_sgpr1, «lanemask(0xFF→3)»",
    ],
    "debug-instr-number": ["$sgpr0 = IMPLICIT_DEF «debug-instr-number 1→0»"],
}
ALL = [(code, case) for code, cases in CASES.items() for case in cases]
_CHOICE = re.compile(r"([^\s(«]+)→((?:intrinsic\(.*\)|[^\s(),»])+)")


def body(case, side):
    line = _CHOICE.sub(lambda match: match[side].replace("~", " "), case)
    names = dict.fromkeys(re.findall(r"%([a-z])\b", line))
    lines = [f"%{name}:_({TYPES[name]}) = G_IMPLICIT_DEF" for name in names]
    return "\n  ".join(["bb.0:", *lines, line])


def plain(text):
    return re.sub("[«»]", "", text)


@pytest.mark.parametrize(("code", "case"), ALL)
def test_the_wrong_token_is_marked(code, case):
    wrong = body(case, 1)
    before, token = re.search("(.*)«(.*)»", wrong).groups()
    mark = f";{' ' * (len(before) - 1)}{'^' * len(token)} error[{code}]: "
    check_diagnostics(f"{plain(wrong)}\n{mark}", header="")
    check_diagnostics(plain(body(case, 2)), header="")


@pytest.mark.parametrize("case", [case for _, case in ALL])
def test_llc_agrees(llc, case):
    wrong, right = (wrap(plain(body(case, side)), header="") for side in (1, 2))
    assert "Bad machine code" in run_llc(llc, wrong).stderr
    assert run_llc(llc, right).stderr == ""

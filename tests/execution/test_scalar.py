"""Scalar instructions: results, SCC, undefined bits and the mode."""

import struct

import pytest

from running import execute, lanes_of

M32, M64 = 2**32 - 1, 2**64 - 1
PAIR = "$sgpr0_sgpr1"


def run(*lines, **settings):
    return execute("\n".join(["bb.0:", *lines, "S_ENDPGM 0"]), **settings)


def value(execution, register):
    return lanes_of(execution, register)[0]


def set_scc(flag):
    return f"S_CMP_EQ_U32 1, {flag}, implicit-def $scc"


def f32(number):
    return struct.unpack("I", struct.pack("f", number))[0]


# An SCC of None stays as it was.
@pytest.mark.parametrize(
    ("text", "result", "scc"),
    [
        ("S_ADD_U32 -1, 2", 1, 1),
        ("S_ADD_I32 -1, 2", 1, 0),
        ("S_ADD_I32 2147483647, 1", 2**31, 1),
        ("S_SUB_U32 1, 2", M32, 1),
        ("S_SUB_I32 1, 2", M32, 0),
        ("S_SUB_I32 -2147483648, 1", 2**31 - 1, 1),
        ("S_LSHL2_ADD_U32 1073741825, 3", 7, 1),
        ("S_MIN_I32 -1, 2", M32, 1),
        ("S_MIN_U32 -1, 2", 2, 0),
        ("S_MAX_U32 -1, 2", M32, 1),
        ("S_ABS_I32 -5", 5, 1),
        ("S_ABSDIFF_I32 2, 9", 7, 1),
        ("S_MUL_I32 -3, 5", M32 - 14, None),
        ("S_MUL_HI_U32 -1, 16", 15, None),
        ("S_MUL_HI_I32 -1, 16", M32, None),
        ("S_ANDN2_B32 12, 10", 4, 1),
        ("S_ORN2_B32 0, -1", 0, 0),
        ("S_XNOR_B32 12, 10", M32 - 6, 1),
        ("S_LSHL_B32 3, 33", 6, 1),
        ("S_ASHR_I32 -8, 2", M32 - 1, 1),
        (f"S_BFE_U32 3840, {4 << 16 | 8}", 15, 1),
        (f"S_BFE_I32 3840, {4 << 16 | 8}", M32, 1),
        ("S_BFE_I32 -1, 8", 0, 0),
        (f"S_BFE_U32 -1, {64 << 16 | 28}", 15, 1),
        ("S_BFM_B32 3, 4", 0x70, None),
        ("S_BREV_B32 6", 0x6000_0000, None),
        ("S_BCNT0_I32_B64 7", 61, 1),
        ("S_FF1_I32_B64 1099511627776", 40, None),
        ("S_FF1_I32_B32 0", M32, None),
        ("S_FF0_I32_B32 7", 3, None),
        ("S_FLBIT_I32_B64 1", 63, None),
        ("S_FLBIT_I32 -3", 30, None),
        ("S_FLBIT_I32 -1", M32, None),
        ("S_WQM_B32 -2147483646", 0xF000_000F, 1),
        ("S_QUADMASK_B32 1026", 5, 1),
        ("S_SEXT_I32_I8 384", M32 - 127, None),
        ("S_MOVK_I32 65535", M32, None),
        (f"S_PACK_LH_B32_B16 {0x1111_2222}, {0x3333_4444}", 0x3333_2222, None),
        (f"S_PACK_HL_B32_B16 {0x1111_2222}, {0x3333_4444}", 0x4444_1111, None),
        (f"S_FMAMK_F32 {f32(2)}, {f32(3)}, {f32(1)}", f32(7), None),
        (f"S_SUB_F32 {f32(2)}, {f32(3)}", f32(-1), None),
        (f"S_CVT_HI_F32_F16 {0x4000_3C00}", f32(2), None),
        (f"S_CVT_F16_F32 {f32(-2)}", 0xC000, None),
    ],
)
def test_a_word(text, result, scc):
    before = 1 if scc is None else 1 - scc
    done = run(set_scc(before), f"$sgpr0 = {text}", cpu="gfx1200")
    assert (value(done, "$sgpr0"), value(done, "$scc")) == (result, before if scc is None else scc)


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("S_MOV_B64 -2", M64 - 1),
        ("S_LSHL_B64 3, 95", 3 << 31),
        ("S_ASHR_I64 -4294967296, 31", M64 - 1),
        (f"S_BFE_I64 128, {8 << 16}", M64 - 127),
        ("S_BFM_B64 33, 2", 2**35 - 4),
        ("S_BITREPLICATE_B64_B32 -2147483643", 3 << 62 | 0x33),
        ("S_ADD_U64_PSEUDO 4294967295, 1", 2**32),
        ("S_MUL_I64_I32_PSEUDO -3, 5", M64 - 14),
    ],
)
def test_a_pair(text, result):
    assert value(run(f"{PAIR} = {text}"), PAIR) == result


@pytest.mark.parametrize(
    ("text", "scc"),
    [
        ("S_CMP_LT_I32 $sgpr0, 0", 1),
        ("S_CMP_LT_U32 $sgpr0, 0", 0),
        ("S_CMPK_EQ_I32 $sgpr0, 65535", 1),
        ("S_CMPK_EQ_U32 $sgpr0, 65535", 0),
        ("S_BITCMP0_B32 $sgpr0, 4", 0),
        ("S_CMP_U_F32 $sgpr0, 0", 1),
        (f"S_CMP_LG_U64 {PAIR}, 0", 1),
        (f"S_CMP_LG_U64 {PAIR}, -1", None),
        (f"S_BITCMP1_B64 {PAIR}, 31", 1),
        (f"S_BITCMP1_B64 {PAIR}, 32", None),
        (f"$vcc = S_AND_B64 {PAIR}, -1", 1),
        (f"$vcc = S_ANDN2_B64 1, {PAIR}", 0),
        (f"$vcc = S_NOT_B64 {PAIR}", None),
    ],
)
def test_scc_from_a_pair_whose_high_half_is_undefined(text, scc):
    done = run("$sgpr0 = S_MOV_B32 -1", "$sgpr1 = IMPLICIT_DEF", text, cpu="gfx1200")
    assert value(done, "$scc") == scc


@pytest.mark.parametrize(("scc", "results"), [(0, [None, M32, 0, 7]), (1, [5, 0, M32, 9])])
def test_what_reads_scc(scc, results):
    done = run(
        "$sgpr3 = S_MOV_B32 7",
        set_scc(scc),
        "$sgpr0 = S_CSELECT_B32 5, undef $sgpr9, implicit $scc",
        "$sgpr3 = S_CMOV_B32 9, implicit $scc",
        "$sgpr1 = S_ADDC_U32 -1, 0, implicit-def $scc, implicit $scc",
        "$sgpr2 = S_SUBB_U32 4, 4, implicit-def $scc, implicit $scc",
    )
    assert [value(done, f"$sgpr{n}") for n in range(4)] == results


@pytest.mark.parametrize(
    ("opcode", "saved", "active"),
    [("AND_SAVEEXEC", 12, 8), ("ANDN2_SAVEEXEC", 12, 2), ("ANDN1_WREXEC", 4, 4)],
)
def test_changing_exec(opcode, saved, active):
    done = run("$exec = S_MOV_B64 12", f"{PAIR} = S_{opcode}_B64 10")
    assert (value(done, PAIR), done.wave.exec_mask, value(done, "$scc")) == (saved, active, 1)


def test_carries_as_lane_masks():
    done = run(
        "%0:sreg_32, %1:sreg_64_xexec = S_UADDO_PSEUDO -1, 1, implicit-def $scc",
        "%2:sreg_32, %3:sreg_64_xexec = S_ADD_CO_PSEUDO 2, 3, %1, implicit-def $scc",
    )
    assert [value(done, f"%{n}") for n in range(4)] == [0, M64, 6, 0]


@pytest.mark.parametrize(("header", "copied", "scc"), [("", M32, 0), ("selected: true", 1, 1)])
def test_copies_of_scc_depend_on_the_selector(header, copied, scc):
    lines = ["%0:sreg_32 = COPY $scc", "%1:sreg_32 = S_MOV_B32 1", "$scc = COPY %1"]
    done = run("$exec_lo = S_MOV_B32 2", set_scc(1), *lines, cpu="gfx1100", header=header)
    assert (value(done, "%0"), value(done, "$scc")) == (copied, scc)


@pytest.mark.parametrize(("mode", "total"), [(15, 2), (12, 0)])
def test_the_denormal_mode(mode, total):
    done = run(
        f"S_DENORM_MODE {mode}",
        "$sgpr0 = S_ADD_F32 1, 1",
        f"$sgpr1 = S_GETREG_B32 {1 | 4 << 6 | 3 << 11}",
        cpu="gfx1200",
    )
    assert (value(done, "$sgpr0"), value(done, "$sgpr1")) == (total, mode)


def test_another_rounding_mode_is_refused():
    ending = run(f"S_SETREG_IMM32_B32 3, {1 | 1 << 11}").ending
    assert (ending.status, "rounding mode" in ending.message) == ("unsupported", True)

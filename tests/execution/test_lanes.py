"""Moves between lanes, whole-wave mode and indexed registers. Lane i of `$vgpr0` holds 100 + i."""

import pytest

from mir_analysis.backends.amdgcn.semantics.dpp import dpp8_lanes
from running import execute, lanes_of

LANES = range(64)
OLD = 7
TUPLE = "$vgpr4_vgpr5_vgpr6_vgpr7"


def run(*lines, active=-1, second=OLD, cpu="gfx900"):
    registers = {"$vgpr0": [100 + i for i in LANES], "$vgpr1": second, "$vgpr2": OLD}
    body = ["bb.0:", f"$exec = S_MOV_B64 {active}", *lines, "S_ENDPGM 0"]
    return execute("\n".join(body), cpu=cpu, registers=registers)


def moved(text, **settings):
    return lanes_of(run(f"$vgpr2 = {text}", **settings), "$vgpr2")


def from_lanes(source):
    return [OLD if source(i) is None else 100 + source(i) for i in LANES]


@pytest.mark.parametrize(
    ("control", "source"),
    [
        (0x1B, lambda i: i // 4 * 4 + 3 - i % 4),
        (0x102, lambda i: i + 2 if i % 16 < 14 else None),
        (0x111, lambda i: i - 1 if i % 16 else None),
        (0x121, lambda i: i - 1 if i % 16 else i + 15),
        (0x130, lambda i: i + 1 if i < 63 else None),
        (0x134, lambda i: (i + 1) % 64),
        (0x138, lambda i: i - 1 if i else None),
        (0x13C, lambda i: (i - 1) % 64),
        (0x140, lambda i: i // 16 * 16 + 15 - i % 16),
        (0x141, lambda i: i // 8 * 8 + 7 - i % 8),
        (0x142, lambda i: [None, 15, 31, 47][i // 16]),
        (0x143, lambda i: 31 if i > 31 else None),
        (0x153, lambda i: i // 16 * 16 + 3),
    ],
)
def test_dpp_controls(control, source):
    assert moved(f"V_MOV_B32_dpp $vgpr2, $vgpr0, {control}, 15, 15, 0") == from_lanes(source)


def test_dpp_masks_choose_rows_and_banks():
    expected = from_lanes(lambda i: i if 24 <= i < 28 else None)
    assert moved("V_MOV_B32_dpp $vgpr2, $vgpr0, 228, 2, 4, 1") == expected


@pytest.mark.parametrize(("bound_ctrl", "missing"), [(0, OLD), (1, 0)])
def test_dpp_from_an_inactive_lane(bound_ctrl, missing):
    result = moved(f"V_MOV_B32_dpp $vgpr2, $vgpr0, 273, 15, 15, {bound_ctrl}", active=0b1101)
    assert result[:4] == [missing, OLD, missing, 102]


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("DS_SWIZZLE_B32 $vgpr0, 16415, 0", lambda i: i ^ 16),
        (f"DS_SWIZZLE_B32 $vgpr0, {0x8055}, 0", lambda i: i // 4 * 4 + 1),
        (f"DS_SWIZZLE_B32 $vgpr0, {0xC020}, 0", lambda i: i // 32 * 32 + (i + 1) % 32),
        ("DS_BPERMUTE_B32 $vgpr1, $vgpr0, 4", lambda i: i // 32 * 32 + (i + 1) % 32),
        ("DS_PERMUTE_B32 $vgpr1, $vgpr0, 4", lambda i: i // 32 * 32 + (i - 1) % 32),
        ("V_PERMLANE64_B32 $vgpr0", lambda i: (i + 32) % 64),
        (
            "V_PERMLANE16_B32_e64 0, $vgpr0, 0, 0, 0, -1, $vgpr2, 0",
            lambda i: i // 8 * 8 + i // 8 % 2 * 7,
        ),
        (
            "V_PERMLANEX16_B32_e64 0, $vgpr0, 0, 0, 0, 0, $vgpr2, 0",
            lambda i: [16, 0, 48, 32][i // 16],
        ),
    ],
)
def test_permutations_on_gfx11(text, source):
    assert moved(text, second=[4 * i for i in LANES], cpu="gfx1100-64") == from_lanes(source)


def test_bpermute_crosses_halves_on_gfx9_and_gets_zero_from_inactive_lanes():
    addresses = [4 * (40 + i) for i in LANES]
    result = moved("DS_BPERMUTE_B32 $vgpr1, $vgpr0, 0", second=addresses, active=3 | 1 << 40)
    assert result[:3] == [140, 0, OLD]


def test_swapping_halves_of_two_registers():
    done = run(
        "$vgpr0, $vgpr1 = V_PERMLANE32_SWAP_B32_e32 $vgpr0, $vgpr1", second=LANES, cpu="gfx950"
    )
    assert lanes_of(done, "$vgpr0") == [*range(100, 132), *range(32)]
    assert lanes_of(done, "$vgpr1") == [*range(132, 164), *range(32, 64)]


def test_single_lanes_ignore_exec():
    done = run(
        "$sgpr0 = V_READFIRSTLANE_B32 $vgpr0",
        "$sgpr1 = V_READLANE_B32 $vgpr0, 65",
        "$vgpr2 = V_WRITELANE_B32 $sgpr0, 1, $vgpr2",
        "$sgpr2 = WAVE_REDUCE_UMAX_PSEUDO_U32 $vgpr0, 0",
        active=0b1100,
    )
    assert [lanes_of(done, f"$sgpr{n}")[0] for n in range(3)] == [102, 101, 103]
    assert lanes_of(done, "$vgpr2")[:3] == [OLD, 102, OLD]


def test_counting_lower_lanes():
    done = run("$vgpr2 = V_MBCNT_LO_U32_B32_e64 5, 0", "$vgpr2 = V_MBCNT_HI_U32_B32_e64 -1, $vgpr2")
    assert lanes_of(done, "$vgpr2") == [0, 1, 1, *[2] * 30, *range(3, 34)]


SHIFT_IN_WHOLE_WAVE = [
    "%2:vgpr_32 = V_MOV_B32_e32 0",
    "%3:vgpr_32 = V_MOV_B32_dpp %2, %1, 273, 15, 15, 0",
]


@pytest.mark.parametrize(
    "lines",
    [
        [
            "%0:sreg_64 = IMPLICIT_DEF",
            "%1:vgpr_32 = V_SET_INACTIVE_B32 0, $vgpr0, 0, 55, %0",
            *SHIFT_IN_WHOLE_WAVE,
            "$vgpr2 = STRICT_WWM %3",
        ],
        [
            "%0:sreg_64 = ENTER_STRICT_WWM -1",
            "%1:vgpr_32 = V_SET_INACTIVE_B32 0, $vgpr0, 0, 55, undef %0",
            *SHIFT_IN_WHOLE_WAVE,
            "$exec = EXIT_STRICT_WWM %0",
            "$vgpr2 = COPY %3",
        ],
        [
            "$vcc = S_OR_SAVEEXEC_B64 -1",
            "%1:vgpr_32 = V_CNDMASK_B32_e64 0, 55, 0, $vgpr0, undef $vcc",
            *SHIFT_IN_WHOLE_WAVE,
            "$exec = S_MOV_B64 $vcc",
            "$vgpr2 = COPY %3",
        ],
    ],
    ids=["before si-wqm", "after si-wqm", "expanded"],
)
def test_whole_wave_mode(lines):
    assert lanes_of(run(*lines, active=0b1101), "$vgpr2")[:5] == [0, OLD, 55, 102, OLD]


def test_whole_wave_mode_through_a_phi_is_refused():
    lines = ["%0:vgpr_32 = COPY $vgpr0", "bb.1:", "%1:vgpr_32 = PHI %0, %bb.0"]
    ending = run(*lines, "$vgpr2 = STRICT_WWM %1").ending
    assert (ending.status, "whole-wave" in ending.message) == ("unsupported", True)


FILL = [f"$vgpr{4 + n} = V_MOV_B32_e32 {10 + n}" for n in range(4)]


def test_an_index_for_each_lane():
    done = run(
        *FILL,
        f"%0:vreg_128 = SI_INDIRECT_DST_V4 {TUPLE}, $vgpr1, 0, 99",
        f"%1:vgpr_32 = SI_INDIRECT_SRC_V4 {TUPLE}, $vgpr1, 1",
        "%2:vgpr_32 = COPY %0.sub1",
        second=LANES,
    )
    assert lanes_of(done, "%1")[:4] == [11, 12, 13, None]
    assert lanes_of(done, "%2")[:5] == [11, 99, 11, 11, None]


@pytest.mark.parametrize(("index", "expected"), [(-1, 10), (2, 13), (3, None), (-2, None)])
def test_a_relative_read(index, expected):
    read = f"$vgpr2 = V_MOVRELS_B32_e32 $vgpr5, implicit $m0, implicit $exec, implicit {TUPLE}"
    assert lanes_of(run(*FILL, f"$m0 = S_MOV_B32 {index}", read), "$vgpr2")[0] == expected


def test_an_indexed_write():
    def written(index):
        write = f"V_MOV_B32_indirect_write undef $vgpr4, $vgpr0, implicit-def {TUPLE}"
        return run(*FILL, f"S_SET_GPR_IDX_ON {index}, 8", write, "S_SET_GPR_IDX_OFF")

    assert [lanes_of(written(2), f"$vgpr{n}")[1] for n in range(4, 8)] == [10, 11, 101, 13]
    assert written(4).ending.status == "fault"


@pytest.mark.parametrize(("fi", "expected"), [(0, [0, 106]), (1, [107, 106])])
def test_dpp8_from_an_inactive_lane(fi, expected):
    wave = run(active=0x7F).wave
    value, written = dpp8_lanes(0o01234567, 64, fi)(wave, wave.physical["vgpr0"])
    assert (value.bits[:2].tolist(), written.sum()) == (expected, 7)

"""The vector ALU's encodings, modifiers and integer operations."""

import random
import struct

import numpy as np
import pytest

from mir_analysis.backends.amdgcn.semantics.vector import operation_named
from mir_analysis.backends.amdgcn.semantics.vector.integer_operations import (
    INTEGER_OPERATIONS,
    truth_table,
)
from mir_analysis.execution.numbers import FloatMode
from mir_analysis.execution.values import Value, storage_type
from running import execute, lanes_of


def f32(number):
    return int.from_bytes(struct.pack(">f", number))


def halves(low, high):
    return int.from_bytes(struct.pack(">ee", high, low))


def signed(number, width):
    return (number + (1 << width - 1)) % (1 << width) - (1 << width - 1)


def run(lines, *sources, cpu="gfx90a", header="", **registers):
    """`sources` are in $vgpr1 and up, and $vgpr0 starts as 0xAAAABBBB."""
    given = {f"$vgpr{n}": value for n, value in enumerate((0xAAAABBBB, *sources))}
    given |= {f"${name}": value for name, value in registers.items()}
    body = "".join(f"  {line}, implicit $mode, implicit $exec\n" for line in lines.split("; "))
    return execute(f"bb.0:\n{body}  S_ENDPGM 0\n", cpu=cpu, registers=given, header=header)


def result(line, *sources, **settings):
    return lanes_of(run(f"$vgpr0 = {line}", *sources, **settings), "$vgpr0")[0]


def values_for(operation, generator):
    """Random bits for each input, with many numbers at the edges."""
    columns = []
    for kind in operation.inputs:
        top = 1 << kind.width
        edges = [0, 1, top // 2 - 1, top // 2, top - 1, 0x0C0D0803 % top]
        choices = edges * 8 + [generator.randrange(top) for _ in range(48)]
        columns.append(np.array(generator.choices(choices, k=256), storage_type(kind.width)))
    return columns


def permuted(a, b, selectors):
    source = [*(a << 32 | b).to_bytes(8, "little")]
    table = source + [255 * (byte >> 7) for byte in source[1::2]] + [0] + [255] * 243
    return int.from_bytes(bytes(table[selector] for selector in selectors.to_bytes(4)))


MEANINGS = {
    "V_SUBREV_U16": lambda a, b: b - a,
    "V_ASHRREV_I16": lambda n, a: signed(a, 16) >> n % 16,
    "V_ASHRREV_I64": lambda n, a: signed(a, 64) >> n % 64,
    "V_LSHLREV_B64": lambda n, a: a << n % 64,
    "V_LSHR_B32": lambda a, n: a >> n % 32,
    "V_ADD_LSHL_U32": lambda a, b, n: a + b << n % 32,
    "V_LSHL_OR_B32": lambda a, n, b: a << n % 32 | b,
    "V_LSHL_ADD_U64": lambda a, n, b: (a << n % 8) + b,
    "V_XAD_U32": lambda a, b, c: (a ^ b) + c,
    "V_XNOR_B32": lambda a, b: ~(a ^ b),
    "V_BFE_U32": lambda a, at, n: (a >> at % 32) % (1 << n % 32),
    "V_BFE_I32": lambda a, at, n: signed(signed(a, 32) >> at % 32, n % 32) if n % 32 else 0,
    "V_BFM_B32": lambda n, at: (1 << n % 32) - 1 << at % 32,
    "V_BFREV_B32": lambda a: int(f"{a:032b}"[::-1], 2),
    "V_ALIGNBIT_B32": lambda a, b, n: (a << 32 | b) >> n % 32,
    "V_ALIGNBYTE_B32": lambda a, b, n: (a << 32 | b) >> n % 4 * 8,
    "V_PERM_B32": permuted,
    "V_BCNT_U32_B32": lambda a, b: a.bit_count() + b,
    "V_FFBH_U32": lambda a: f"{a:032b}".find("1"),
    "V_FFBH_I32": lambda a: f"{a:032b}".find("0" if a >> 31 else "1"),
    "V_FFBL_B32": lambda a: f"{a:032b}"[::-1].find("1"),
    "V_MUL_HI_U32": lambda a, b: a * b >> 32,
    "V_MUL_HI_I32": lambda a, b: signed(a, 32) * signed(b, 32) >> 32,
    "V_MUL_HI_I32_I24": lambda a, b: signed(a, 24) * signed(b, 24) >> 32,
    "V_MAD_U32_U24": lambda a, b, c: (a & 0xFFFFFF) * (b & 0xFFFFFF) + c,
    "V_MAD_I32_I16": lambda a, b, c: signed(a, 16) * signed(b, 16) + c,
    "V_MAD_U64_U32": lambda a, b, c: a * b + c,
    "V_MAD_I64_I32": lambda a, b, c: signed(a, 32) * signed(b, 32) + c,
    "V_MED3_I32": lambda *three: sorted(signed(each, 32) for each in three)[1],
    "V_MINMAX_U32": lambda a, b, c: max(min(a, b), c),
    "V_SAD_U8": lambda a, b, c: c + sum(abs(x - y) for x, y in zip(a.to_bytes(4), b.to_bytes(4))),
    "V_DOT4_I32_I8": lambda a, b, c: (
        c + sum(signed(a >> n, 8) * signed(b >> n, 8) for n in (0, 8, 16, 24))
    ),
    "V_CVT_PK_U16_U32": lambda a, b: min(b, 0xFFFF) << 16 | min(a, 0xFFFF),
}


@pytest.mark.parametrize("opcode", MEANINGS)
def test_integer_operations_agree_with_python(opcode):
    operation = operation_named(opcode)
    columns = values_for(operation, random.Random(1))
    rows = zip(*(column.tolist() for column in columns))
    expected = [MEANINGS[opcode](*row) % (1 << operation.result.width) for row in rows]
    assert operation(FloatMode(), [Value(column) for column in columns]).bits.tolist() == expected


def test_no_defined_bit_of_a_result_depends_on_an_undefined_bit():
    generator = random.Random(2)
    for opcode, operation in (INTEGER_OPERATIONS | {"V_BITOP3": truth_table(0x6A, 32)}).items():
        columns, masks, noise = (values_for(operation, generator) for _ in range(3))
        given = [Value(bits, mask) for bits, mask in zip(columns, masks)]
        changed = [Value(bits ^ mask & flips) for (bits, mask), flips in zip(given, noise)]
        first, second = operation(FloatMode(), given), operation(FloatMode(), changed)
        assert not ((first.bits ^ second.bits) & ~first.undefined).any(), opcode


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("V_AND_B32_e32 65535, $vgpr1", 0x0102),
        ("V_LSHLREV_B32_e32 16, $vgpr1", 0x01020000),
        ("V_LSHLREV_B32_e64 $vgpr1, 1", 4),
        ("V_BFE_U32_e64 $vgpr1, 8, 8", 1),
        ("V_BFI_B32_e64 65535, $vgpr1, 0", 0x0102),
        (f"V_PERM_B32_e64 undef $vgpr9, $vgpr1, {0x0D0C0001}", 0xFF000201),
        ("V_CNDMASK_B32_e64 0, $vgpr1, 0, 7, -1", 7),
        ("V_ADD_U16_e32 1, $vgpr1", 0x0103),
        ("V_ADD_U32_e32 1, $vgpr1", None),
    ],
)
def test_an_undefined_half_spoils_only_what_reads_it(line, expected):
    half_defined = "$vgpr1 = V_BFI_B32_e64 65535, 258, undef $vgpr9"
    assert lanes_of(run(f"{half_defined}; $vgpr0 = {line}"), "$vgpr0")[0] == expected


@pytest.mark.parametrize(
    ("cpu", "line", "expected"),
    [
        ("gfx900", "V_MUL_LO_U16_e32 3, $vgpr1", 6),
        ("gfx900", "V_MAD_U16_gfx9_e64 0, 3, 0, $vgpr1, 0, 1, 0, 0", 0xAAAA0007),
        ("gfx900", "V_MAD_U16_gfx9_e64 8, 3, 4, $vgpr1, 0, 1, 0, 0", 0x0010BBBB),
        ("gfx1030", "V_ADD_NC_U16_e64 0, 3, 0, $vgpr1, 0, 0", 0xAAAA0005),
    ],
)
def test_what_a_16_bit_result_leaves_in_the_other_half(cpu, line, expected):
    assert result(line, 0x00050002, cpu=cpu) == expected


def test_the_kept_half_of_a_virtual_register_is_undefined():
    add = "%0:vgpr_32 = V_ADD_NC_U16_e64 0, 3, 0, 4, 0, 0"
    execution = run(f"{add}; %1:vgpr_32 = V_AND_B32_e32 65535, %0", cpu="gfx1030")
    assert (lanes_of(execution, "%0")[0], lanes_of(execution, "%1")[0]) == (None, 7)


def test_true16_registers():
    line = "$vgpr0_hi16 = V_ADD_NC_U16_t16_e64 0, $vgpr1_hi16, 0, $vgpr1_lo16, 0, 0"
    assert lanes_of(run(line, 0x00050002, cpu="gfx1100"), "$vgpr0")[0] == 0x0007BBBB


@pytest.mark.parametrize(
    ("modifier", "dst_sel", "dst_unused", "expected"),
    [
        (0, 6, 0, 0x81),
        (16, 6, 0, 0xFFFFFF81),
        (0, 1, 0, 0x8100),
        (0, 1, 1, 0xFFFF8100),
        (0, 1, 2, 0xAAAA81BB),
        (16, 5, 2, 0xFF81BBBB),
    ],
)
def test_sdwa(modifier, dst_sel, dst_unused, expected):
    line = f"V_ADD_U32_sdwa {modifier}, $vgpr1, 0, $vgpr2, 0, {dst_sel}, {dst_unused}, 2, 5"
    assert result(line, 0x11803344, 0x00017777) == expected


@pytest.mark.parametrize(
    ("line", "sources", "expected"),
    [
        ("V_ADD_F32_e64 3, $vgpr1, 1, $vgpr2, 0, 0", (f32(-2), f32(3)), f32(-5)),
        ("V_ADD_F32_e64 0, $vgpr1, 0, $vgpr1, 1, 0", (f32(2),), f32(1)),
        ("V_ADD_F32_e64 0, $vgpr1, 0, $vgpr1, 1, 0", (0x7FC00000,), 0),
        ("V_CNDMASK_B32_e64 0, 0, 1, $vgpr1, -1", (f32(2),), f32(-2)),
        ("V_ADD_U32_e64 $vgpr1, $vgpr1, 1", (0x80000000,), 0xFFFFFFFF),
        ("V_SUB_U32_e64 1, $vgpr1, 1", (2,), 0),
        ("V_SUB_I32_e64 $vgpr1, 1, 1", (0x80000000,), 0x80000000),
        ("V_MAD_I32_I24_e64 $vgpr1, $vgpr1, 0, 1", (0x800000,), 0x7FFFFFFF),
        (f"V_FMAMK_F32 $vgpr1, {f32(10)}, $vgpr2", (f32(2), f32(3)), f32(23)),
        (f"V_FMAAK_F32 $vgpr1, $vgpr2, {f32(10)}", (f32(2), f32(3)), f32(16)),
        ("V_PK_SUB_U16 8, $vgpr1, 0, 3, 1, 0, 0, 0, 0", (0x00050002,), 0x00020000),
        ("V_PK_ADD_U16 8, $vgpr1, 8, 3, 0, 0, 0, 0, 0", (0x00050002,), 0x00050005),
        ("V_PK_ADD_F16 4, $vgpr1, 10, $vgpr1, 0, 0, 0, 0, 0", (halves(1, 8),), halves(9, -7)),
        (
            "V_FMA_MIX_F32 12, $vgpr1, 9, $vgpr1, 0, $vgpr2, 0, 0, 0",
            (halves(2, 8), f32(1)),
            f32(-15),
        ),
        (
            "V_FMA_MIXHI_F16 8, $vgpr1, 8, $vgpr1, 0, 0, 0, $vgpr0, 0, 0",
            (halves(2, 8),),
            halves(0, 4) | 0xBBBB,
        ),
    ],
)
def test_modifiers_and_operand_orders(line, sources, expected):
    assert result(line, *sources) == expected


def test_omod_acts_only_outside_ieee_mode_with_denormals_flushed():
    line = "V_ADD_F32_e64 0, $vgpr1, 0, $vgpr1, 0, 2"
    header = "machineFunctionInfo:\n  mode:\n    ieee: false\n    fp32-output-denormals: false\n"
    assert result(line, f32(1), header=header) == f32(8)
    assert result(line, f32(1)) == f32(2)


def test_omod_of_a_transcendental_is_not_guessed_where_denormals_are_kept():
    line = "$vgpr0 = V_RCP_F32_e64 0, $vgpr1, 0, 2"
    header = "machineFunctionInfo:\n  mode:\n    ieee: false\n"
    assert run(line, f32(1), cpu="gfx1030", header=header).ending.status == "unsupported"


@pytest.mark.parametrize("cpu", ["gfx90a", "gfx1100"])
def test_a_packed_fmac_adds_to_both_halves_of_its_destination(cpu):
    line = "$vgpr3 = V_PK_FMAC_F16_e32 $vgpr1, $vgpr2"
    execution = run(line, halves(2, 3), halves(5, -7), halves(1, 0.5), cpu=cpu)
    assert lanes_of(execution, "$vgpr3")[0] == halves(11, -20.5)


def test_packed_32_bit_halves():
    line = "$vgpr4_vgpr5 = V_PK_MUL_F32 4, $vgpr2_vgpr3, 2, 1073741824, 0, 0, 0, 0, 0"
    move = "$vgpr6_vgpr7 = V_PK_MOV_B32 12, $vgpr2_vgpr3, 8, $vgpr2_vgpr3, 0, 0, 0, 0, 0"
    execution = run(f"{line}; {move}", 0, f32(3), f32(5))
    assert lanes_of(execution, "$vgpr4_vgpr5")[0] == f32(-6) << 32 | f32(10)
    assert lanes_of(execution, "$vgpr6_vgpr7")[0] == f32(3) << 32 | f32(5)


def test_the_truth_table_of_bitop3():
    line = "V_BITOP3_B32_e64 $vgpr1, $vgpr2, $vgpr3, 202"
    assert result(line, 0xF0, 0xCC, 0xAA, cpu="gfx950") == 202


def test_a_carry_goes_from_lane_to_lane_through_vcc():
    low = "$vgpr1 = V_ADD_CO_U32_e32 -2, $vgpr1, implicit-def $vcc"
    high = "$vgpr0, $sgpr0_sgpr1 = V_SUBB_U32_e64 0, 0, $vcc, 0"
    execution = run(f"{low}; {high}", range(64))
    assert lanes_of(execution, "$vgpr0") == [0, 0] + [0xFFFFFFFF] * 62
    assert lanes_of(execution, "$sgpr0_sgpr1")[0] == (1 << 64) - 4


def test_a_compare_gives_zero_for_the_lanes_that_cmpx_turned_off():
    narrow = "V_CMPX_GT_I32_nosdst_e32 4, $vgpr1, implicit-def $exec"
    compare = "$sgpr0 = V_CMP_NLT_F32_e64 0, $vgpr2, 0, 0, 0"
    floats = [f32(-1), 0x7FC00000, f32(-1)] + [f32(1)] * 29
    execution = run(f"{narrow}; {compare}", range(32), floats, cpu="gfx1100")
    assert lanes_of(execution, "$exec_lo")[0] == 0b1111
    assert lanes_of(execution, "$sgpr0")[0] == 0b1010


def test_lanes_that_dpp_leaves_out_get_the_old_value():
    shifted = "%0:vgpr_32 = V_ADD_U32_dpp $vgpr0, $vgpr1, $vgpr1, 273, 15, 15, 0"
    assert lanes_of(run(shifted, range(64)), "%0")[15:18] == [29, 0xAAAABBBB, 33]


def test_both_halves_of_a_dual_instruction_read_first():
    line = "$vgpr1, $vgpr2 = V_DUAL_MOV_B32_e32_X_FMAMK_F32_gfx11 $vgpr2, $vgpr1, 0, $vgpr1"
    execution = run(line, f32(1), f32(2), cpu="gfx1100")
    assert lanes_of(execution, "$vgpr1_vgpr2")[0] == f32(1) << 32 | f32(2)


def test_swap():
    execution = run("$vgpr1, $vgpr2 = V_SWAP_B32 $vgpr2, $vgpr1", 1, 2)
    assert lanes_of(execution, "$vgpr1_vgpr2")[0] == 1 << 32 | 2


def test_a_modifier_with_no_known_meaning_is_refused():
    execution = run("$vgpr0 = V_PK_ADD_U16 9, 1, 8, 1, 0, 0, 0, 0, 0")
    assert execution.ending.status == "unsupported"

"""Matrix instructions. Each test places elements by the formulas in AMD's ISA manuals."""

import ml_dtypes
import numpy as np
import pytest

from running import execute, lanes_of

BF16 = ml_dtypes.bfloat16


def matrices(*shapes):
    random = np.random.default_rng(0)
    return [random.integers(-4, 5, shape) for shape in shapes]


def placed(matrix, dtype, where, lanes=64):
    """Words by lane. `where` gives the lane, or lanes, and the position in it of an element."""
    places = {index: where(*index) for index in np.ndindex(matrix.shape)}
    width = 4 // min(4, np.dtype(dtype).itemsize)
    count = -(-(max(position for _, position in places.values()) + 1) // width) * width
    elements = np.zeros((lanes, count), dtype)
    for index, (lane, position) in places.items():
        elements[lane, position] = matrix[index]
    return elements.view(np.uint32)


def run(line, cpu, count, **inputs):
    """`line` has {a}, {b} and so on for its inputs. Gives the result's words by lane."""
    registers, names = {}, {}
    for position, (name, words) in enumerate(inputs.items(), 1):
        cells = [f"vgpr{32 * position + offset}" for offset in range(words.shape[1])]
        names[name] = "$" + "_".join(cells)
        registers |= {f"${cell}": column.tolist() for cell, column in zip(cells, words.T)}
    cells = [f"vgpr{offset}" for offset in range(count)]
    source = f"bb.0:\n  ${'_'.join(cells)} = {line.format(**names)}\n  S_ENDPGM 0"
    execution = execute(source, cpu=cpu, registers=registers)
    return np.array([lanes_of(execution, f"${cell}") for cell in cells]).T.tolist()


def mfma(opcode, controls="0, 0, 0", c="{c}"):
    return (
        f"V_MFMA_{opcode}_vgprcd_e64 {{a}}, {{b}}, {c}, {controls}, implicit $mode, implicit $exec"
    )


def in_32x32(i, j):
    return i // 4 % 2 * 32 + j, i // 8 * 4 + i % 4


def in_16x16(i, j):
    return i // 4 * 16 + j, i % 4


def in_16x16_f64(i, j):
    return i % 4 * 16 + j, i // 4


@pytest.mark.parametrize(
    ("cpu", "opcode", "size", "depth", "source", "result", "in_result"),
    [
        ("gfx90a", "F32_32X32X8F16", 32, 8, np.float16, np.float32, in_32x32),
        ("gfx90a", "F32_16X16X4F32", 16, 4, np.float32, np.float32, in_16x16),
        ("gfx90a", "F32_16X16X16BF16_1K", 16, 16, BF16, np.float32, in_16x16),
        ("gfx90a", "F64_16X16X4F64", 16, 4, np.float64, np.float64, in_16x16_f64),
        ("gfx942", "I32_32X32X16I8", 32, 16, np.int8, np.int32, in_32x32),
        ("gfx942", "F32_16X16X8XF32", 16, 8, np.float32, np.float32, in_16x16),
        ("gfx942", "F32_16X16X32_FP8_FP8", 16, 32, ml_dtypes.float8_e4m3fnuz, np.float32, in_16x16),
        ("gfx950", "F32_16X16X32_FP8_FP8", 16, 32, ml_dtypes.float8_e4m3fn, np.float32, in_16x16),
        ("gfx950", "F32_32X32X16_BF16", 32, 16, BF16, np.float32, in_32x32),
    ],
)
def test_mfma_of_one_block(cpu, opcode, size, depth, source, result, in_result):
    a, b, c = matrices((size, depth), (depth, size), (size, size))
    run_length = size * depth // 64

    def in_source(outer, k):
        return k // run_length * size + outer, k % run_length

    expected = placed(a @ b + c, result, in_result)
    a, b = placed(a, source, in_source), placed(b.T, source, in_source)
    actual = run(mfma(opcode), cpu, expected.shape[1], a=a, b=b, c=placed(c, result, in_result))
    assert actual == expected.tolist()


def test_mfma_blocks_with_broadcasts_and_an_inline_accumulator():
    a, b = matrices((16, 4, 4), (16, 4, 4))

    def in_blocks(block, outer, k):
        return 4 * block + outer, k

    # cbsz 2 and abid 1 give each four blocks the A of their second. blgp 2 repeats B's upper half.
    d = a[1::4].repeat(4, axis=0) @ np.tile(b[8:], (2, 1, 1)) + 1
    line = mfma("F32_4X4X4F16", "2, 1, 2", c="1065353216")
    a, b = placed(a, np.float16, in_blocks), placed(b.mT, np.float16, in_blocks)
    assert run(line, "gfx90a", 4, a=a, b=b) == placed(d.mT, np.float32, in_blocks).tolist()


def test_blgp_negates_in_an_f64_mfma():
    a, b, c = matrices((4, 4, 4), (4, 4, 4), (4, 4, 4))

    def words(matrix):
        return placed(matrix, np.float64, lambda block, i, j: (16 * i + 4 * block + j, 0))

    line = mfma("F64_4X4X4F64", "0, 0, 4")
    actual = run(line, "gfx942", 2, a=words(a.mT), b=words(b), c=words(c))
    assert actual == words(a @ b - c + 0.0).tolist()


def test_an_undefined_accumulator_is_not_invented():
    a = np.zeros((64, 1), np.uint32)
    line = mfma("F32_4X4X1F32", c="undef $vgpr4_vgpr5_vgpr6_vgpr7")
    assert run(line, "gfx90a", 4, a=a, b=a) == [[None] * 4] * 64


def test_sparse_mfma():
    kept, b, c = matrices((16, 16), (32, 16), (16, 16))
    random = np.random.default_rng(1)
    index = np.sort(random.permuted(np.tile(range(4), (16, 8, 1)), axis=2)[:, :, :2]).reshape(
        16, 16
    )
    a, indices = np.zeros((16, 32)), np.zeros((64, 1), np.uint32)
    for i, slot in np.ndindex(16, 16):
        a[i, slot // 2 * 4 + index[i, slot]] = kept[i, slot]
        indices[slot // 4 * 16 + i] |= int(index[i, slot]) << 8 + slot % 4 * 2
    actual = run(
        "V_SMFMAC_F32_16X16X32_F16_e64 {a}, {b}, {i}, 0, 1, {c}, implicit $mode, implicit $exec",
        "gfx942",
        4,
        a=placed(kept, np.float16, lambda i, k: (k // 4 * 16 + i, k % 4)),
        b=placed(b, np.float16, lambda k, j: (k // 8 * 16 + j, k % 8)),
        c=placed(c, np.float32, in_16x16),
        i=indices,
    )
    assert actual == placed(a @ b + c, np.float32, in_16x16).tolist()


def test_scaled_mfma_of_fp8_by_fp4():
    a, b, exponents = matrices((16, 128), (128, 16), (16, 4))
    nibbles = placed(b, ml_dtypes.float4_e2m1fn, lambda k, j: (k // 32 * 16 + j, k % 32))
    nibbles = nibbles.view(np.uint8)
    actual = run(
        "V_MFMA_SCALE_F32_16X16X128_F8F6F4_f8_f4_vgprcd_e64 {a}, {b}, 0, 0, 4, {s}, {t}, 4, 0,"
        " implicit $mode, implicit $exec",
        "gfx950",
        4,
        a=placed(
            a, ml_dtypes.float8_e4m3fn, lambda i, k: (k % 64 // 16 * 16 + i, k // 64 * 16 + k % 16)
        ),
        b=(nibbles[:, ::2] | nibbles[:, 1::2] << 4).view(np.uint32),
        s=placed(exponents + 127, np.uint8, lambda i, block: (16 * block + i, 1)),
        t=np.full((64, 1), 128, np.uint32),
    )
    d = (a * 2.0 ** exponents.repeat(32, axis=1)) @ (2 * b)
    assert actual == placed(d, np.float32, in_16x16).tolist()


@pytest.mark.parametrize("lanes", [32, 64])
def test_wmma_on_gfx11(lanes):
    a, b, c = matrices((16, 16), (16, 16), (16, 16))
    groups = lanes // 16

    def source(matrix):
        return placed(matrix, np.float16, lambda outer, k: (slice(outer, None, 16), k), lanes)

    def result(matrix):
        return placed(matrix, np.float32, lambda i, j: (i % groups * 16 + j, i // groups), lanes)

    line = f"V_WMMA_F32_16X16X16_F16_threeaddr_w{lanes} 8, {{a}}, 8, {{b}}, 8, {{c}}, 0, 0"
    cpu = "gfx1100" if lanes == 32 else "gfx1100-wave64"
    actual = run(line, cpu, 16 // groups, a=source(a), b=source(b.T), c=result(c))
    assert actual == result(a @ b + c).tolist()


def test_a_tied_wmma_keeps_the_half_that_op_sel_leaves():
    a, b, c = matrices((16, 16), (16, 16), (2, 16, 16))

    def source(matrix):
        return placed(matrix, np.float16, lambda outer, k: (slice(outer, None, 16), k), 32)

    def halves(pair):
        return placed(pair, np.float16, lambda half, i, j: (i % 2 * 16 + j, i // 2 * 2 + half), 32)

    line = "V_WMMA_F16_16X16X16_F16_TIED_twoaddr_w32 8, {a}, 8, {b}, 12, {c}, 0, 0, 0, 0"
    actual = run(line, "gfx1100", 8, a=source(a), b=source(b.T), c=halves(c))
    assert actual == halves(np.stack([c[0], a @ b + c[1]])).tolist()


@pytest.mark.parametrize("lanes", [32, 64])
def test_wmma_on_gfx12_of_signed_by_unsigned_bytes(lanes):
    a, b, c = matrices((16, 16), (16, 16), (16, 16))

    def where(row, column):
        if lanes == 32:
            return row // 8 * 16 + column, row % 8
        return row // 4 % 2 * 32 + row // 8 * 16 + column, row % 4

    actual = run(
        f"V_WMMA_I32_16X16X16_IU8_w{lanes}_threeaddr 9, {{a}}, 8, {{b}}, {{c}}, 0, 0",
        "gfx1201" if lanes == 32 else "gfx1201-wave64",
        256 // lanes,
        a=placed(a.T, np.int8, where, lanes),
        b=placed(b % 256, np.uint8, where, lanes),
        c=placed(c, np.int32, where, lanes),
    )
    assert actual == placed(a @ (b % 256) + c, np.int32, where, lanes).tolist()


def test_an_intrinsic_multiplies_as_its_instruction_does():
    a, b = matrices((64, 1), (64, 1))
    source = """
        bb.0:
          %0:_(s32) = COPY $vgpr0
          %1:_(s32) = COPY $vgpr1
          %2:_(<4 x s32>) = G_BUILD_VECTOR %0, %0, %0, %0
          %3:_(<4 x s32>) = G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.mfma.f32.4x4x1f32), %0, %1, %2, 0, 0, 0
          $vgpr4_vgpr5_vgpr6_vgpr7 = COPY %3
          S_ENDPGM 0
    """

    def bits(column):
        return column.astype(np.float32).view(np.uint32).ravel().tolist()

    execution = execute(source, registers={"$vgpr0": bits(a), "$vgpr1": bits(b)})
    assert lanes_of(execution, "$vgpr6") == bits(a[2::4].repeat(4, axis=0) * b + a)

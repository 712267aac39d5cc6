"""Float operations, against exact fractions, Python's own arithmetic and the ISA's examples."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

from mir_analysis.backends.amdgcn.semantics.vector.float_division import DIVISION_FLAGS
from mir_analysis.backends.amdgcn.semantics.vector.float_operations import FLOAT_OPERATIONS
from mir_analysis.execution import floats
from mir_analysis.execution.numbers import FloatMode
from mir_analysis.execution.values import UNDEFINED, Value, constant
from running import execute, lanes_of

INF, NAN = math.inf, math.nan
KEEP = FloatMode()
FLUSH_F32 = FloatMode(flushes_f32_inputs=True, flushes_f32_outputs=True)


@pytest.fixture(autouse=True)
def without_float_warnings():
    with np.errstate(all="ignore"):
        yield


def apply(opcode, *inputs, mode=KEEP, table=FLOAT_OPERATIONS):
    operation = table[opcode]
    values = [
        Value(kind.bits(np.atleast_1d(each), KEEP))
        for kind, each in zip(operation.inputs, inputs, strict=True)
    ]
    return operation.result.numbers(operation(mode, values).bits, KEEP)


def any_floats(dtype, count, seed):
    """Of every exponent, with the special values among them."""
    random = np.random.default_rng(seed)
    numbers = np.frombuffer(random.bytes(count * np.dtype(dtype).itemsize), dtype).copy()
    limits = ml_dtypes.finfo(dtype)
    special = [0, -0.0, 1, INF, -INF, NAN, limits.max, limits.tiny, limits.smallest_subnormal]
    numbers[random.integers(count, size=count // 8)] = random.choice(special, count // 8)
    return numbers


def assert_same(actual, expected):
    is_number = ~np.isnan(expected)
    assert np.array_equal(np.isnan(actual), ~is_number)
    assert actual[is_number].tobytes() == expected[is_number].tobytes()


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
def test_no_float_is_nearer_than_a_fused_result(dtype):
    a, b, c = (any_floats(dtype, 600, seed) for seed in range(3))
    c[::2] = -(a * b)[::2]
    result = floats.fused_multiply_add(a, b, c)
    above, below = (np.nextafter(result, dtype(end)) for end in (INF, -INF))
    lanes = np.stack([a, b, c, result, above, below], axis=1).astype(np.float64)
    finite = lanes[np.isfinite(lanes).all(axis=1)]
    assert len(finite) > 200
    for lane in finite.tolist():
        x, y, z, *candidates = map(Fraction, lane)
        errors = [abs(x * y + z - candidate) for candidate in candidates]
        assert errors[0] == min(errors)


def test_a_fused_sum_is_not_rounded_twice():
    # The product is halfway between two floats, and float64 loses the addend that breaks the tie.
    assert apply("V_FMA_F32", 1 + 2**-12, 1 + 2**-12, 2**-80) == 1 + 2**-11 + 2**-23
    assert apply("V_FMA_F32", 1 + 2**-12, 1 + 2**-12, -(2**-80)) == 1 + 2**-11


@pytest.mark.parametrize(("kind", "dtype"), [("F32", np.float32), ("F64", np.float64)])
def test_llvms_division_sequence_gives_the_ieee_quotient(kind, dtype):
    top, bottom = any_floats(dtype, 5000, 1), any_floats(dtype, 5000, 2)

    def fma(a, b, c):
        return apply(f"V_FMA_{kind}", a, b, c)

    d = apply(f"V_DIV_SCALE_{kind}", bottom, bottom, top)
    n = apply(f"V_DIV_SCALE_{kind}", top, bottom, top)
    flag = apply(f"V_DIV_SCALE_{kind}", top, bottom, top, table=DIVISION_FLAGS)
    r = apply(f"V_RCP_{kind}", d)
    r = fma(fma(-d, r, 1), r, r)
    if kind == "F64":
        r = fma(fma(-d, r, 1), r, r)
    q = apply(f"V_MUL_{kind}", n, r)
    if kind == "F32":
        q = fma(fma(-d, q, n), r, q)
    q = apply(f"V_DIV_FMAS_{kind}", fma(-d, q, n), r, q, flag)
    assert_same(apply(f"V_DIV_FIXUP_{kind}", q, bottom, top), top / bottom)


@pytest.mark.parametrize(
    ("opcode", "inputs", "expected"),
    [
        ("V_SUBREV_F32", (1, 5), 4),
        ("V_MIN_F32", (0.0, -0.0), -0.0),
        ("V_MAX_F16", (-0.0, 0.0), 0.0),
        ("V_MAX_F32", (2, NAN), 2),
        ("V_MAXIMUM_F32", (2, NAN), NAN),
        ("V_MED3_F32", (3, 1, 2), 2),
        ("V_MED3_F32", (3, NAN, 2), 2),
        ("V_MINMAX_F32", (1, 5, 3), 3),
        ("V_MAXIMUMMINIMUM_F32", (1, 5, 3), 3),
        ("V_MUL_LEGACY_F32", (-0.0, INF), 0.0),
        ("V_FMA_LEGACY_F32", (NAN, 0, 2), 2),
        ("V_MAD_F32", (1 + 2**-12, 1 + 2**-12, -1), 2**-11),
        ("V_MAD_F32", (2.0**-100, 2.0**-30, 2.0**-126), 2.0**-126),
        ("V_RNDNE_F64", (2.5,), 2),
        ("V_FRACT_F32", (-(2.0**-40),), 1 - 2**-24),
        ("V_FRACT_F16", (INF,), NAN),
        ("V_LDEXP_F32", (3, -150), 2.0**-148),
        ("V_LDEXP_F16", (1, 30000), INF),
        ("V_FREXP_MANT_F32", (-12,), -0.75),
        ("V_FREXP_EXP_I32_F64", (2.0**-1074,), -1073),
        ("V_FREXP_EXP_I16_F16", (INF,), 0),
        ("V_EXP_F32", (-130,), 0.0),
        ("V_EXP_F16", (-20,), 2.0**-20),
        ("V_LOG_F32", (2.0**-130,), -INF),
        ("V_RSQ_F32", (-0.0,), -INF),
        ("V_RSQ_LEGACY_F32", (0,), 0.0),
        ("V_SIN_F32", (-0.0,), -0.0),
        ("V_SIN_F32", (2.75,), -1),
        ("V_COS_F32", (0.25,), 0.0),
        ("V_COS_F16", (0.5,), -1),
        ("V_TRIG_PREOP_F64", (1, 0), float.fromhex("0x1.45f306dc9c882p-1")),
        ("V_CUBEID_F32", (1, -3, 2), 3),
        ("V_CUBESC_F32", (3, 1, 2), -2),
        ("V_CUBETC_F32", (1, -3, 2), -2),
        ("V_CUBEMA_F32", (1, 2, -2), -4),
        ("V_DOT2_F32_F16", (0x4000_3C00, 0x4400_4200, 0.5), 11.5),
        ("V_DOT2_BF16_BF16", (0x4000_3F80, 0x4080_4040, 1), 12),
        ("V_CVT_I32_F32", (3e9,), 2**31 - 1),
        ("V_CVT_I32_F64", (-INF,), -(2**31)),
        ("V_CVT_U32_F32", (-1.5,), 0),
        ("V_CVT_U16_F16", (NAN,), 0),
        ("V_CVT_F16_U16", (65535,), INF),
        ("V_CVT_F32_U32", (2**24 + 3,), 2**24 + 4),
        ("V_CVT_RPI_I32_F32", (-2.5,), -2),
        ("V_CVT_F32_UBYTE2", (0x11FE3344,), 254),
        ("V_CVT_OFF_F32_I4", (9,), -0.4375),
        ("V_CVT_PKRTZ_F16_F32", (1e9, -1.9999), 0xBFFF_7BFF),
        ("V_CVT_PK_F16_F32", (1e9, -1.9999), 0xC000_7C00),
        ("V_CVT_PK_BF16_F32", (1 + 2**-8, 1 + 3 * 2**-8), 0x3F82_3F80),
        ("V_CVT_PKNORM_I16_F32", (-2, 1), 0x7FFF_8001),
        ("V_CVT_PKNORM_U16_F32", (-2, 1), 0xFFFF_0000),
        ("V_CVT_PK_U8_F32", (300, 1, 0x11223344), 0x1122FF44),
    ],
)
def test_an_operation(opcode, inputs, expected):
    assert repr(float(apply(opcode, *inputs)[0])) == repr(float(expected))


def test_a_signaling_nan_wins_only_in_ieee_mode():
    signaling = np.array([0x7F800001], np.uint32).view(np.float32)
    assert np.isnan(apply("V_MIN_F32", signaling, 2))
    assert apply("V_MIN_F32", signaling, 2, mode=FloatMode(is_ieee=False)) == 2


def test_arithmetic_gives_no_signaling_nan():
    for opcode, operation in FLOAT_OPERATIONS.items():
        only_selects = opcode.startswith(("V_CUBE", "V_MIN_LEGACY", "V_MAX_LEGACY"))
        if operation.result.is_float and not only_selects:
            inputs = [constant(kind.exponent_mask | 1, kind.width) for kind in operation.inputs]
            result = operation.result.numbers(operation(KEEP, inputs).bits, KEEP)
            assert not floats.is_signaling(result), opcode


def test_the_mode_flushes_only_its_own_type():
    assert apply("V_ADD_F32", 2.0**-130, 0) == 2.0**-130
    assert apply("V_ADD_F32", 2.0**-130, 0, mode=FLUSH_F32) == 0
    assert apply("V_CVT_F16_F32", 2.0**-20, mode=FLUSH_F32) == 2.0**-20


def test_an_undefined_input_spoils_only_its_half_of_a_pair():
    packed = FLOAT_OPERATIONS["V_CVT_PK_BF16_F32"](KEEP, [constant(0x3F800000), UNDEFINED])
    assert (packed.bits[0] & 0xFFFF, packed.undefined[0]) == (0x3F80, 0xFFFF0000)


def test_each_float_is_in_one_class():
    bits = [0x7C01, 0x7E00, 0xFC00, 0xBC00, 0x8001, 0x8000, 0, 1, 0x3C00, 0x7C00]
    numbers = np.array(bits, np.uint16).view(np.float16)
    classes = [floats.is_in_class(numbers, 1 << position) for position in range(10)]
    assert np.array_equal(classes, np.eye(10))


def test_every_operation_takes_a_scalar_beside_lanes():
    for opcode, operation in FLOAT_OPERATIONS.items():
        inputs = [[1, 2, 3], *[1] * (len(operation.inputs) - 1)]
        assert apply(opcode, *inputs)[1] == apply(opcode, 2, *inputs[1:])[0], opcode


@pytest.mark.parametrize(
    ("cpu", "line", "expected"),
    [
        ("gfx942", "V_CVT_F32_FP8_e32 $vgpr0", 0x3F800000),
        ("gfx950", "V_CVT_F32_FP8_e32 $vgpr0", 0x40000000),
        ("gfx942", "V_CVT_F32_FP8_sdwa 0, $vgpr0, 0, 0, 3", 0xC0000000),
        ("gfx1201", "V_CVT_F32_BF8_OP_SEL_e64 $vgpr0, 3", 0xC1000000),
        ("gfx950", "V_CVT_PK_FP8_F32_e64 8, $vgpr0, 1, 1065353216, $vgpr1, 0", 0xB8FF5678),
    ],
)
def test_8_bit_floats_have_their_targets_format(cpu, line, expected):
    source = f"bb.0:\n  $vgpr1 = {line}, implicit $mode, implicit $exec\n  S_ENDPGM 0"
    execution = execute(source, cpu=cpu, registers={"$vgpr0": 0xC8000040, "$vgpr1": 0x12345678})
    assert lanes_of(execution, "$vgpr1")[0] == expected


@pytest.mark.parametrize(("cpu", "expected"), [("gfx1100", 0x7FC00001), ("gfx1201", 0)])
def test_gfx12_has_no_ieee_mode_in_which_a_signaling_nan_wins(cpu, expected):
    source = "bb.0:\n  $vgpr1 = V_MAX_F32_e32 0, $vgpr0\n  S_ENDPGM 0"
    execution = execute(source, cpu=cpu, registers={"$vgpr0": 0x7F800001})
    assert lanes_of(execution, "$vgpr1")[0] == expected

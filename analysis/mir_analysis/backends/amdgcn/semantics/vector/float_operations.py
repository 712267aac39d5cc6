"""What the float instructions compute, by base opcode.

Where the ISA only bounds an error, as for V_RCP_F32, the result is the float64 one, rounded.
Guarded by tests/execution/test_floats.py.
"""

from collections.abc import Callable, Iterator

import numpy as np

from mir_analysis.backends.amdgcn.semantics.vector.float_conversions import CONVERSIONS
from mir_analysis.backends.amdgcn.semantics.vector.float_division import DIVISION_STEPS
from mir_analysis.backends.amdgcn.semantics.vector.float_functions import FLOAT_FUNCTIONS
from mir_analysis.execution import floats
from mir_analysis.execution.numbers import NUMBER_TYPES, FloatMode
from mir_analysis.execution.operation import (
    Operation,
    flushing_denormals,
    keeping_denormals,
    operation,
    reading_mode,
)
from mir_analysis.execution.values import Array

_Named = Iterator[tuple[str, Operation]]
_Binary = Callable[[Array, Array], Array]


def _arithmetic(kind: str) -> _Named:
    unary, binary = f"{kind} -> {kind}", f"{kind} {kind} -> {kind}"
    yield "ADD", operation(binary, np.add)
    yield "SUB", operation(binary, np.subtract)
    yield "SUBREV", operation(binary, lambda a, b: b - a)
    yield "MUL", operation(binary, np.multiply)
    yield "FMA", operation(f"{kind} {binary}", floats.fused_multiply_add)
    yield "MAD", flushing_denormals(operation(f"{kind} {binary}", _multiply_add))
    yield "FLOOR", operation(unary, _quieting(np.floor))
    yield "CEIL", operation(unary, _quieting(np.ceil))
    yield "TRUNC", operation(unary, _quieting(np.trunc))
    yield "RNDNE", operation(unary, _quieting(np.rint))
    yield "FRACT", operation(unary, _fract)
    exponent = "i16" if NUMBER_TYPES[kind].width == 16 else "i32"
    yield "LDEXP", operation(f"{kind} {exponent} -> {kind}", floats.ldexp)
    yield "FREXP_MANT", operation(unary, _quieting(floats.frexp_mantissa))
    yield f"FREXP_EXP_{exponent.upper()}", operation(f"{kind} -> {exponent}", floats.frexp_exponent)


def _quieting(compute: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """For a function that lets a signaling NaN through on some hosts."""
    return lambda x: floats.quieted(compute(x))


def _multiply_add(a: Array, b: Array, c: Array) -> Array:
    total: Array = floats.flushed(a * b) + c
    return total


def _fract(x: Array) -> Array:
    """Never 1, even for a tiny negative number."""
    below_one = (floats.float_bits(np.ones(1, x.dtype)) - 1).view(x.dtype)
    fraction: Array = np.minimum(x - np.floor(x), below_one)
    return fraction


def _minimums_and_maximums(kind: str) -> _Named:
    binary, ternary = f"{kind} {kind} -> {kind}", f"{kind} {kind} {kind} -> {kind}"
    numbers = _choices(floats.minimum_number, floats.maximum_number)
    ieee = _choices(floats.min_num_ieee, floats.max_num_ieee)
    nans = _choices(floats.minimum, floats.maximum)
    for name, compute in numbers.items():
        signature = binary if name in ("MIN", "MAX") else ternary
        yield name, reading_mode(operation(signature, _by_ieee_mode(ieee[name], compute)))
        yield f"{name}_NUM", operation(signature, compute)
        if name != "MED3":
            long_name = name.replace("MIN", "MINIMUM").replace("MAX", "MAXIMUM")
            yield long_name, operation(signature, nans[name])


def _choices(lesser: _Binary, greater: _Binary) -> dict[str, Callable[..., Array]]:
    def median(a: Array, b: Array, c: Array) -> Array:
        low = lesser(a, b)
        has_nan = np.isnan(a) | np.isnan(b) | np.isnan(c)
        return np.where(has_nan, lesser(low, c), greater(low, lesser(greater(a, b), c)))

    return {
        "MIN": lesser,
        "MAX": greater,
        "MIN3": lambda a, b, c: lesser(lesser(a, b), c),
        "MAX3": lambda a, b, c: greater(greater(a, b), c),
        "MINMAX": lambda a, b, c: greater(lesser(a, b), c),
        "MAXMIN": lambda a, b, c: lesser(greater(a, b), c),
        "MED3": median,
    }


def _by_ieee_mode(on: Callable[..., Array], off: Callable[..., Array]) -> Callable[..., Array]:
    def compute(mode: FloatMode, *inputs: Array) -> Array:
        return on(*inputs) if mode.is_ieee else off(*inputs)

    return compute


def _legacy(compute: Callable[..., Array]) -> Callable[..., Array]:
    """By DirectX 9's rule, zero times anything is +0, even times an infinity or a NaN."""

    def with_zero_rule(a: Array, b: Array, *addend: Array) -> Array:
        is_zero = (a == 0) | (b == 0)
        return compute(np.where(is_zero, 0, a), np.where(is_zero, 0, b), *addend)

    return with_zero_rule


def _first_if(compare: _Binary) -> _Binary:
    return lambda a, b: np.where(compare(a, b), a, b)


def _cube(
    on_x: Callable[..., Array], on_y: Callable[..., Array], on_z: Callable[..., Array]
) -> Operation:
    """Chooses by the axis along which a vector is longest. Z wins a tie, and then Y."""

    def compute(x: Array, y: Array, z: Array) -> Array:
        is_z = (abs(z) >= abs(x)) & (abs(z) >= abs(y))
        return np.select([is_z, abs(y) >= abs(x)], [on_z(x, y, z), on_y(x, y, z)], on_x(x, y, z))

    return operation("f32 f32 f32 -> f32", compute)


def _dot2(element: str, result: str) -> Operation:
    """The ISA does not say how the sum is rounded. Here it is made in float64."""
    kind = NUMBER_TYPES[element]

    def compute(a: Array, b: Array, c: Array) -> Array:
        a, b = (np.ascontiguousarray(x).view(kind.dtype).reshape(-1, 2) for x in (a, b))
        products = a.astype(np.float64) * b.astype(np.float64)
        return floats.rounded(products[:, 0] + products[:, 1] + c.astype(np.float64), c.dtype)

    return keeping_denormals(operation(f"u32 u32 {result} -> {result}", compute))


_MUL_LEGACY = operation("f32 f32 -> f32", _legacy(np.multiply))
_FMA_LEGACY = operation("f32 f32 f32 -> f32", _legacy(floats.fused_multiply_add))

FLOAT_OPERATIONS: dict[str, Operation] = {
    **{
        f"V_{name}_{kind.upper()}": each
        for kind in ("f16", "f32", "f64")
        for name, each in (*_arithmetic(kind), *_minimums_and_maximums(kind))
    },
    **{
        f"V_{name}_BF16": keeping_denormals(each)
        for name, each in (*_arithmetic("bf16"), *_minimums_and_maximums("bf16"))
        if name in ("ADD", "MUL", "FMA", "MIN_NUM", "MAX_NUM")
    },
    "V_MUL_LEGACY_F32": _MUL_LEGACY,
    "V_MUL_DX9_ZERO_F32": _MUL_LEGACY,
    "V_FMA_LEGACY_F32": _FMA_LEGACY,
    "V_FMA_DX9_ZERO_F32": _FMA_LEGACY,
    "V_MAD_LEGACY_F32": flushing_denormals(operation("f32 f32 f32 -> f32", _legacy(_multiply_add))),
    "V_MIN_LEGACY_F32": operation("f32 f32 -> f32", _first_if(np.less)),
    "V_MAX_LEGACY_F32": operation("f32 f32 -> f32", _first_if(np.greater_equal)),
    "V_CUBEID_F32": _cube(
        lambda x, y, z: np.where(x < 0, 1.0, 0.0),
        lambda x, y, z: np.where(y < 0, 3.0, 2.0),
        lambda x, y, z: np.where(z < 0, 5.0, 4.0),
    ),
    "V_CUBESC_F32": _cube(
        lambda x, y, z: np.where(x < 0, z, -z),
        lambda x, y, z: x,
        lambda x, y, z: np.where(z < 0, -x, x),
    ),
    "V_CUBETC_F32": _cube(
        lambda x, y, z: -y, lambda x, y, z: np.where(y < 0, -z, z), lambda x, y, z: -y
    ),
    "V_CUBEMA_F32": _cube(lambda x, y, z: 2 * x, lambda x, y, z: 2 * y, lambda x, y, z: 2 * z),
    "V_DOT2_F32_F16": _dot2("f16", "f32"),
    "V_DOT2_F32_BF16": _dot2("bf16", "f32"),
    "V_DOT2_F16_F16": _dot2("f16", "f16"),
    "V_DOT2_BF16_BF16": _dot2("bf16", "bf16"),
    **FLOAT_FUNCTIONS,
    **DIVISION_STEPS,
    **CONVERSIONS,
}

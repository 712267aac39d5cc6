"""V_DIV_SCALE, V_DIV_FMAS and V_DIV_FIXUP, which make a Newton-Raphson division exact.

Invariant: LLVM's expansion of `fdiv` gives the IEEE quotient. The ISA's pseudocode would not, so we
depart from it in three places, each marked. Guarded by tests/execution/test_floats.py.
"""

import numpy as np

from mir_analysis.execution import floats
from mir_analysis.execution.operation import Operation, keeping_denormals, operation
from mir_analysis.execution.values import Array

#: By the size of a float in bytes, the power of two by which a term is scaled.
_SCALE = {4: 64, 8: 128}
#: By a float's size in bytes, the difference of exponents from which a quotient is near overflow.
_WIDE_GAP = {4: 96, 8: 768}


def _scaling(denominator: Array, numerator: Array) -> tuple[Array, Array]:
    """The powers of two by which the denominator and the numerator are multiplied."""
    smallest = np.finfo(numerator.dtype).smallest_normal
    up, exponent = _SCALE[numerator.itemsize], floats.biased_exponent(numerator)
    is_near_overflow = (
        exponent - floats.biased_exponent(denominator) >= _WIDE_GAP[numerator.itemsize]
    )
    has_tiny_reciprocal = abs(denominator) > 1 / smallest
    has_tiny_quotient = abs(numerator / denominator) < smallest
    cases = [
        (is_near_overflow, up, 0),
        (floats.is_denormal(denominator), up, up),
        # The pseudocode scales this huge denominator up, which would overflow.
        (has_tiny_reciprocal & has_tiny_quotient, -up, 0),
        (has_tiny_reciprocal, -up, -up),
        (has_tiny_quotient, 0, up),
        (exponent <= (23 if numerator.itemsize == 4 else 53), up, up),
    ]
    conditions, of_denominator, of_numerator = zip(*cases)
    return np.select(conditions, of_denominator), np.select(conditions, of_numerator)


def _scaled(x: Array, denominator: Array, numerator: Array) -> Array:
    """`x` is the numerator or the denominator."""
    of_denominator, of_numerator = _scaling(denominator, numerator)
    scaled = floats.ldexp(x, np.where(x == denominator, of_denominator, of_numerator))
    return np.where((denominator == 0) | (numerator == 0), np.nan, scaled)


def _is_quotient_scaled(x: Array, denominator: Array, numerator: Array) -> Array:
    of_denominator, of_numerator = _scaling(denominator, numerator)
    is_scaled: Array = (of_denominator != of_numerator) & (denominator != 0) & (numerator != 0)
    return is_scaled


def _unscaled_fma(a: Array, b: Array, quotient: Array, is_scaled: Array) -> Array:
    # The pseudocode has one factor, but V_DIV_SCALE shrinks large quotients and grows small ones.
    up = _SCALE[quotient.itemsize]
    scale = np.where(abs(quotient) >= 1, up, -up) * is_scaled
    return floats.fused_multiply_add(a, b, quotient, scale.astype(np.int32))


def _fixed_up(quotient: Array, denominator: Array, numerator: Array) -> Array:
    plain = numerator / denominator
    is_special = ~(np.isfinite(numerator) & np.isfinite(denominator))
    is_special |= (numerator == 0) | (denominator == 0)
    limits = np.finfo(quotient.dtype)
    gap = floats.biased_exponent(numerator) - floats.biased_exponent(denominator)
    magnitude = np.where(gap < limits.minexp - limits.nmant - 1, 0, quotient)
    # An overflow in the iteration leaves a NaN. The pseudocode tests the denominator for it.
    magnitude = np.where(np.isnan(magnitude), np.inf, magnitude)
    return np.where(is_special, plain, np.copysign(magnitude, plain))


DIVISION_STEPS: dict[str, Operation] = {
    "V_DIV_SCALE_F32": operation("f32 f32 f32 -> f32", _scaled),
    "V_DIV_SCALE_F64": operation("f64 f64 f64 -> f64", _scaled),
    "V_DIV_FMAS_F32": keeping_denormals(operation("f32 f32 f32 bool -> f32", _unscaled_fma)),
    "V_DIV_FMAS_F64": keeping_denormals(operation("f64 f64 f64 bool -> f64", _unscaled_fma)),
    "V_DIV_FIXUP_F16": operation("f16 f16 f16 -> f16", _fixed_up),
    "V_DIV_FIXUP_F32": operation("f32 f32 f32 -> f32", _fixed_up),
    "V_DIV_FIXUP_F64": operation("f64 f64 f64 -> f64", _fixed_up),
}
#: The second result of V_DIV_SCALE, which V_DIV_FMAS reads from VCC.
DIVISION_FLAGS: dict[str, Operation] = {
    "V_DIV_SCALE_F32": operation("f32 f32 f32 -> bool", _is_quotient_scaled),
    "V_DIV_SCALE_F64": operation("f64 f64 f64 -> bool", _is_quotient_scaled),
}

"""Float arithmetic that NumPy lacks, on arrays of float16, bfloat16, float32 or float64.

Results are rounded once, to the nearest with ties to even, unless a name says otherwise. The inputs
of one call have one type. Guarded by tests/execution/test_floats.py.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from mir_analysis.execution.values import Array

#: An exponent beyond this overflows or underflows every float.
_EXPONENT_LIMIT = 4096
_BFLOAT16_FRACTION = 7


def float_bits(x: Array) -> Array:
    return x.view(f"u{x.itemsize}")


def fraction_width(x: Array) -> int:
    # To NumPy, bfloat16 is no float.
    return np.finfo(x.dtype).nmant if issubclass(x.dtype.type, np.floating) else _BFLOAT16_FRACTION


def biased_exponent(x: Array) -> Array:
    exponent: Array = (float_bits(np.abs(x)) >> fraction_width(x)).astype(np.int32)
    return exponent


def is_denormal(x: Array) -> Array:
    denormal: Array = (biased_exponent(x) == 0) & (x != 0)
    return denormal


def flushed(x: Array) -> Array:
    return np.where(is_denormal(x), np.copysign(np.zeros_like(x), x), x)


def is_signaling(x: Array) -> Array:
    signaling: Array = np.isnan(x) & (float_bits(x) & _quiet_bit(x) == 0)
    return signaling


def quieted(x: Array) -> Array:
    bits = float_bits(x)
    return np.where(np.isnan(x), bits | _quiet_bit(x), bits).view(x.dtype)


def _quiet_bit(x: Array) -> int:
    return 1 << fraction_width(x) - 1


def is_in_class(x: Array, mask: Array | int) -> Array:
    """`mask` is as for `llvm.is.fpclass`: the two NaNs, then from -infinity up to +infinity."""
    magnitude = np.select([x == 0, is_denormal(x), np.isfinite(x)], [0, 1, 2], 3)
    position = np.where(np.signbit(x), 5 - magnitude, 6 + magnitude)
    position = np.where(np.isnan(x), ~is_signaling(x), position)
    return (np.asarray(mask).astype(np.int64) >> position & 1).astype(np.bool_)


# Rounding


def rounded(x: Array, dtype: Any) -> Array:
    """Converts to another float type. ml_dtypes alone would round a float64 twice."""
    if x.dtype == np.float64 and np.dtype(dtype).type not in (np.float16, np.float32, np.float64):
        single = x.astype(np.float32)
        x = _made_odd(single, x - single)
    return x.astype(dtype)


def rounded_toward_zero(x: Array, dtype: Any) -> Array:
    nearest = rounded(x, dtype)
    is_too_far = np.abs(nearest.astype(np.float64)) > np.abs(x.astype(np.float64))
    truncated: Array = (float_bits(nearest) - is_too_far).view(dtype)
    return truncated


def _made_odd(nearest: Array, error: Array) -> Array:
    """Rounds `nearest + error` to odd, after which rounding to a narrower type does no harm."""
    is_inexact = np.isfinite(error) & (error != 0)
    is_too_far = is_inexact & (np.signbit(error) != np.signbit(nearest))
    odd: Array = (float_bits(nearest) - is_too_far | is_inexact).view(nearest.dtype)
    return odd


def round_half_away(x: Array) -> Array:
    whole = np.trunc(x)
    nearest: Array = whole + np.copysign((np.abs(x - whole) >= 0.5).astype(x.dtype), x)
    return nearest


def through_float64(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """For a function such as `np.exp2`, whose narrow forms differ from one host to another."""
    return lambda x: rounded(quieted(function(x.astype(np.float64))), x.dtype)


def saturated_integer(x: Array, width: int, is_signed: bool) -> Array:
    """Rounds toward zero, and gives int64 or uint64. A NaN gives zero."""
    kind = np.int64 if is_signed else np.uint64
    lowest, limit = (-(1 << width - 1), 1 << width - 1) if is_signed else (0, 1 << width)
    wide = np.maximum(x.astype(np.float64), float(lowest))
    whole = np.where(wide < float(limit), wide, 0).astype(kind)
    return np.where(wide >= float(limit), kind(limit - 1), whole)


# Arithmetic


def fused_multiply_add(a: Array, b: Array, c: Array, scale: Array | None = None) -> Array:
    """`(a * b + c) * 2**scale`."""
    if a.dtype == np.float64:
        return _fused_float64(a, b, c, np.zeros(1, np.int32) if scale is None else scale)
    # The product is exact in float64, and Knuth's two-sum finds what the addition lost.
    product, addend = a.astype(np.float64) * b.astype(np.float64), c.astype(np.float64)
    total = product + addend
    added = total - product
    error = (product - (total - added)) + (addend - added)
    if error.any():
        total = _made_odd(total, error)
    return rounded(total if scale is None else np.ldexp(total, scale), a.dtype)


def _fused_float64(a: Array, b: Array, c: Array, scale: Array) -> Array:
    columns = [array.tolist() for array in np.broadcast_arrays(a, b, c, scale)]
    return np.array([_fused_exactly(*lane) for lane in zip(*columns)], np.float64)


def _fused_exactly(a: float, b: float, c: float, scale: int) -> float:
    if not (math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        return c + 0.0
    (a_top, a_bottom), (b_top, b_bottom) = a.as_integer_ratio(), b.as_integer_ratio()
    c_top, c_bottom = c.as_integer_ratio()
    top = a_top * b_top * c_bottom + c_top * a_bottom * b_bottom
    if not top:
        return a * b + c
    try:
        return (top << max(scale, 0)) / (a_bottom * b_bottom * c_bottom << max(-scale, 0))
    except OverflowError:
        return math.inf if top > 0 else -math.inf


def ldexp(x: Array, exponent: Array) -> Array:
    """`exponent` is of a signed type."""
    bounded = exponent.astype(np.int64).clip(-_EXPONENT_LIMIT, _EXPONENT_LIMIT).astype(np.int32)
    return rounded(np.ldexp(quieted(x).astype(np.float64), bounded), x.dtype)


def frexp_mantissa(x: Array) -> Array:
    """From 0.5 up to 1 in magnitude. A zero, an infinity or a NaN gives itself."""
    mantissa: Array = np.frexp(x.astype(np.float64))[0].astype(x.dtype)
    return mantissa


def frexp_exponent(x: Array) -> Array:
    """Zero for a zero, an infinity or a NaN."""
    return np.where(np.isfinite(x), np.frexp(x.astype(np.float64))[1], 0)


# Minimum and maximum. In all of them -0 is less than +0.


def minimum_number(a: Array, b: Array) -> Array:
    """IEEE 754-2019 minimumNumber: any NaN loses to a number."""
    return _preferring_numbers(a, b, (a < b) | (a == b) & np.signbit(a))


def maximum_number(a: Array, b: Array) -> Array:
    return _preferring_numbers(a, b, (a > b) | (a == b) & np.signbit(b))


def min_num_ieee(a: Array, b: Array) -> Array:
    """IEEE 754-2008 minNum: a quiet NaN loses to a number, and a signaling one wins."""
    return _preferring_nans(a, b, minimum_number(a, b), is_signaling)


def max_num_ieee(a: Array, b: Array) -> Array:
    return _preferring_nans(a, b, maximum_number(a, b), is_signaling)


def minimum(a: Array, b: Array) -> Array:
    """IEEE 754-2019 minimum: any NaN wins."""
    return _preferring_nans(a, b, minimum_number(a, b), np.isnan)


def maximum(a: Array, b: Array) -> Array:
    return _preferring_nans(a, b, maximum_number(a, b), np.isnan)


def _preferring_numbers(a: Array, b: Array, a_wins: Array) -> Array:
    b_is_nan = np.isnan(b)
    if not b_is_nan.any():
        return np.where(a_wins, a, b)
    return quieted(np.where(a_wins | b_is_nan, a, b))


def _preferring_nans(a: Array, b: Array, otherwise: Array, wins: Callable[[Array], Array]) -> Array:
    if not (np.isnan(a) | np.isnan(b)).any():
        return otherwise
    return quieted(np.where(wins(a), a, np.where(wins(b), b, otherwise)))

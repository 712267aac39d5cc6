"""Reciprocals, roots and the transcendental functions, by base opcode."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from mir_analysis.execution import floats
from mir_analysis.execution.operation import (
    Operation,
    flushing_denormals,
    keeping_denormals,
    operation,
)
from mir_analysis.execution.values import Array, ones

#: How many bits of 2/pi V_TRIG_PREOP_F64 has.
_TWO_OVER_PI_WIDTH = 1201


def _sine(turns: Array) -> Array:
    """The angle is first brought within a quarter turn, so that half a turn gives exactly 0."""
    angle = np.where(turns == 0, turns, turns - np.rint(turns))
    angle = np.where(abs(angle) > 0.25, np.copysign(0.5, angle) - angle, angle)
    sine: Array = np.sin(math.tau * angle)
    return sine


def _cosine(turns: Array) -> Array:
    return _sine(0.25 - abs(turns - np.rint(turns)))


def _reciprocal_root(x: Array) -> Array:
    reciprocal: Array = 1 / np.sqrt(x)
    return reciprocal


_FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    "RCP": np.reciprocal,
    "RSQ": _reciprocal_root,
    "SQRT": np.sqrt,
    "EXP": np.exp2,
    "LOG": np.log2,
    "SIN": _sine,
    "COS": _cosine,
    "TANH": np.tanh,
}


def _function(name: str, kind: str) -> Operation:
    plain = operation(f"{kind} -> {kind}", floats.through_float64(_FUNCTIONS[name]))
    if kind == "f32" and name not in ("SIN", "COS", "TANH"):
        return flushing_denormals(plain)
    return keeping_denormals(plain) if kind == "bf16" else plain


def _without_infinity(name: str, kind: str, is_clamped: bool) -> Operation:
    """In place of an infinity, the CLAMP forms give the largest number and the LEGACY forms 0."""
    plain = _function(name, kind)

    def compute(x: Array) -> Array:
        result = plain.compute(x)
        substitute = np.finfo(x.dtype).max if is_clamped else 0
        return np.where(np.isinf(result), np.copysign(substitute, result), result)

    finite = operation(f"{kind} -> {kind}", compute)
    return flushing_denormals(finite) if kind == "f32" else finite


def _trig_preop(x: Array, segment: Array) -> Array:
    """53 bits of 2/pi, from where they start to matter to the fraction of `x * 2/pi`."""
    exponent = floats.biased_exponent(x)
    skipped = 53 * (segment & 31).astype(np.int32) + np.maximum(exponent - 1077, 0)
    digits = [
        _two_over_pi() << count >> _TWO_OVER_PI_WIDTH - 53 & ones(53) for count in skipped.tolist()
    ]
    scale = np.where(exponent >= 1968, 128, 0) - 53 - skipped
    return floats.ldexp(np.array(digits, np.float64), scale)


@cache
def _two_over_pi() -> int:
    """By Machin's formula, in fixed point."""
    one = 1 << _TWO_OVER_PI_WIDTH + 64

    def arctan_of_inverse(n: int) -> int:
        terms = range(_TWO_OVER_PI_WIDTH // 4)
        return sum((-1) ** k * (one // ((2 * k + 1) * n ** (2 * k + 1))) for k in terms)

    pi = 16 * arctan_of_inverse(5) - 4 * arctan_of_inverse(239)
    return (2 * one << _TWO_OVER_PI_WIDTH) // pi


FLOAT_FUNCTIONS: dict[str, Operation] = {
    **{
        f"V_{name}_{kind.upper()}": _function(name, kind)
        for name in _FUNCTIONS
        for kind in ("f16", "bf16", "f32")
    },
    **{f"V_{name}_F64": _function(name, "f64") for name in ("RCP", "RSQ", "SQRT")},
    "V_RCP_IFLAG_F32": _function("RCP", "f32"),
    "V_EXP_LEGACY_F32": _function("EXP", "f32"),
    "V_LOG_LEGACY_F32": _function("LOG", "f32"),
    "V_RCP_LEGACY_F32": _without_infinity("RCP", "f32", is_clamped=False),
    "V_RSQ_LEGACY_F32": _without_infinity("RSQ", "f32", is_clamped=False),
    "V_RCP_CLAMP_F32": _without_infinity("RCP", "f32", is_clamped=True),
    "V_RSQ_CLAMP_F32": _without_infinity("RSQ", "f32", is_clamped=True),
    "V_LOG_CLAMP_F32": _without_infinity("LOG", "f32", is_clamped=True),
    "V_RCP_CLAMP_F64": _without_infinity("RCP", "f64", is_clamped=True),
    "V_RSQ_CLAMP_F64": _without_infinity("RSQ", "f64", is_clamped=True),
    "V_TRIG_PREOP_F64": operation("f64 u32 -> f64", _trig_preop),
}

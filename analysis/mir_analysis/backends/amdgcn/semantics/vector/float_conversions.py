"""The conversions to and from floats of 16 bits or more, by base opcode."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from mir_analysis.execution import floats
from mir_analysis.execution.numbers import NUMBER_TYPES, FloatMode
from mir_analysis.execution.operation import Operation, keeping_denormals, operation, reading_mode
from mir_analysis.execution.undefined import everywhere
from mir_analysis.execution.values import Array, Value, bit_field


def _nearest(source: str, result: str) -> Operation:
    # NumPy would leave a signaling NaN as it is, to or from a float16.
    prepare = floats.quieted if NUMBER_TYPES[source].is_float else np.asarray
    return operation(f"{source} -> {result}", prepare)


def _to_integer(
    source: str, result: str, rounding: Callable[[Array], Array] = np.trunc
) -> Operation:
    width, is_signed = NUMBER_TYPES[result].width, result.startswith("i")
    return operation(
        f"{source} -> {result}",
        lambda x: floats.saturated_integer(rounding(x.astype(np.float64)), width, is_signed),
    )


def _normalized(source: str, result: str) -> Operation:
    """1 becomes the largest integer, and -1 its negation if there is one."""
    largest = np.iinfo(NUMBER_TYPES[result].dtype).max
    return _to_integer(source, result, lambda x: np.rint(x.clip(-1, 1) * largest))


def _from_field(offset: int, width: int, convert: Callable[[Array], Array]) -> Operation:
    return operation(
        "u32 -> f32",
        lambda x: convert(bit_field(Value(x), offset, width).bits),
        lambda inputs: everywhere([bit_field(inputs[0], offset, width)]),
    )


def _pair(half: Operation) -> Operation:
    """Converts two inputs, each to its own half of the result."""

    def compute(mode: FloatMode, *inputs: Array) -> Array:
        low, high = (half.result.bits(half.compute(x), half.own_mode or mode) for x in inputs)
        packed: Array = high << 16 | low
        return packed

    def undefined(inputs: Sequence[Value]) -> Array:
        spoilt: Array = everywhere(inputs[:1]) & 0xFFFF | everywhere(inputs[1:]) << 16
        return spoilt

    source = half.inputs[0].name
    packing = operation(f"{source} {source} -> u32", compute, undefined)
    return replace(reading_mode(packing), own_mode=half.own_mode)


def _into_byte(x: Array, position: Array, others: Array) -> Array:
    byte, shift = floats.saturated_integer(np.rint(x), 8, is_signed=False), 8 * (position & 3)
    packed: Array = others & ~(0xFF << shift) | byte << shift
    return packed


def _undefined_around_byte(inputs: Sequence[Value]) -> Array:
    x, position, others = inputs
    byte = 0xFF << 8 * (position.bits & 3)
    spoilt: Array = others.undefined_bits & ~byte | everywhere([x]) & byte | everywhere([position])
    return spoilt


_TOWARD_ZERO = operation(
    "f32 -> f16", lambda x: floats.rounded_toward_zero(floats.quieted(x), np.float16)
)

CONVERSIONS: dict[str, Operation] = {
    **{
        f"V_CVT_{result}_{source}".upper(): _nearest(source, result)
        for result, sources in {
            "f16": ("f32", "i16", "u16"),
            "f32": ("f16", "f64", "i32", "u32"),
            "f64": ("f32", "i32", "u32"),
        }.items()
        for source in sources
    },
    **{
        f"V_CVT_{result}_{source}".upper(): _to_integer(source, result)
        for source, width in {"f16": 16, "f32": 32, "f64": 32}.items()
        for result in (f"i{width}", f"u{width}")
    },
    **{f"V_CVT_F32_UBYTE{n}": _from_field(8 * n, 8, lambda byte: byte) for n in range(4)},
    "V_CVT_OFF_F32_I4": _from_field(0, 4, lambda nibble: ((nibble ^ 8) - 8.0) / 16),
    "V_CVT_F32_BF16": keeping_denormals(_nearest("bf16", "f32")),
    "V_CVT_FLR_I32_F32": _to_integer("f32", "i32", np.floor),
    "V_CVT_RPI_I32_F32": _to_integer("f32", "i32", lambda x: np.floor(x + 0.5)),
    "V_CVT_NORM_I16_F16": _normalized("f16", "i16"),
    "V_CVT_NORM_U16_F16": _normalized("f16", "u16"),
    "V_CVT_PKNORM_I16_F16": _pair(_normalized("f16", "i16")),
    "V_CVT_PKNORM_U16_F16": _pair(_normalized("f16", "u16")),
    "V_CVT_PKNORM_I16_F32": _pair(_normalized("f32", "i16")),
    "V_CVT_PKNORM_U16_F32": _pair(_normalized("f32", "u16")),
    "V_CVT_PK_I16_F32": _pair(_to_integer("f32", "i16")),
    "V_CVT_PK_U16_F32": _pair(_to_integer("f32", "u16")),
    "V_CVT_PKRTZ_F16_F32": _pair(_TOWARD_ZERO),
    "V_CVT_PK_F16_F32": _pair(_nearest("f32", "f16")),
    "V_CVT_PK_BF16_F32": _pair(keeping_denormals(_nearest("f32", "bf16"))),
    "V_PACK_B32_F16": _pair(operation("f16 -> f16", np.asarray)),
    "V_CVT_PK_U8_F32": operation("f32 u32 u32 -> u32", _into_byte, _undefined_around_byte),
}

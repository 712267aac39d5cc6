"""The types of number that operations take, and how each is held in a register's bits."""

from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np

from mir_analysis.execution.values import Array, ones, storage_type


@dataclass(frozen=True)
class FloatMode:
    """`f32` is for 32-bit floats, and `other` for 16-bit and 64-bit ones."""

    flushes_f32_inputs: bool = False
    flushes_f32_outputs: bool = False
    flushes_other_inputs: bool = False
    flushes_other_outputs: bool = False
    is_ieee: bool = True
    clamps_nan_to_zero: bool = True


@dataclass(frozen=True)
class NumberType:
    """An operation sees the number as an array of `dtype`."""

    name: str
    width: int
    dtype_name: str
    #: For a float, the bits of its exponent.
    exponent_mask: int = 0

    @cached_property
    def dtype(self) -> type[Any]:
        return dtype_named(self.dtype_name)

    @property
    def is_float(self) -> bool:
        return bool(self.exponent_mask)

    def numbers(self, bits: Array, mode: FloatMode) -> Array:
        """Reads the low `width` bits."""
        if self.width == 1:
            return (bits & 1).astype(np.bool_)
        narrow: Array = bits.astype(_UNSIGNED[self.width], copy=False)
        if self.exponent_mask and (
            mode.flushes_f32_inputs if self.width == 32 else mode.flushes_other_inputs
        ):
            narrow = self.flushed(narrow)
        numbers: Array = narrow.view(self.dtype)
        return numbers

    def bits(self, numbers: Array, mode: FloatMode) -> Array:
        """An integer of any type wraps, and a float of any type is rounded to the nearest."""
        narrow = numbers.astype(self.dtype, copy=False)
        if self.width > 1:
            narrow = narrow.view(_UNSIGNED[self.width])
        if self.exponent_mask and (
            mode.flushes_f32_outputs if self.width == 32 else mode.flushes_other_outputs
        ):
            narrow = self.flushed(narrow)
        return narrow.astype(storage_type(self.width), copy=False)

    def flushed(self, bits: Array) -> Array:
        """A float's bits, with a denormal made a zero of the same sign."""
        return np.where(bits & self.exponent_mask, bits, bits & 1 << self.width - 1)


def dtype_named(name: str) -> type[Any]:
    """One of NumPy's types or of ml_dtypes', such as `bfloat16`.

    Importing ml_dtypes 0.7 takes 0.7 s, more than the rest of a usual run, so it waits for this.
    """
    dtype: type[Any] = getattr(np, name, None) or getattr(import_module("ml_dtypes"), name)
    return dtype


_UNSIGNED: dict[int, type[Any]] = {8: np.uint8, 16: np.uint16, 32: np.uint32, 64: np.uint64}

NUMBER_TYPES = {
    each.name: each
    for each in (
        NumberType("bool", 1, "bool_"),
        NumberType("u8", 8, "uint8"),
        NumberType("i8", 8, "int8"),
        NumberType("u16", 16, "uint16"),
        NumberType("i16", 16, "int16"),
        NumberType("u32", 32, "uint32"),
        NumberType("i32", 32, "int32"),
        NumberType("u64", 64, "uint64"),
        NumberType("i64", 64, "int64"),
        NumberType("f16", 16, "float16", ones(5) << 10),
        NumberType("bf16", 16, "bfloat16", ones(8) << 7),
        NumberType("f32", 32, "float32", ones(8) << 23),
        NumberType("f64", 64, "float64", ones(11) << 52),
    )
}

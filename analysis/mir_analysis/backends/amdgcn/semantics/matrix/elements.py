"""The types of a matrix's elements, and how they are packed into registers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mir_analysis.backends.amdgcn.semantics.float8 import float8_type
from mir_analysis.execution.numbers import NUMBER_TYPES, dtype_named
from mir_analysis.execution.values import Array, Value, Words, ones
from mir_analysis.target.tables import Target


@dataclass(frozen=True)
class MatrixElement:
    width: int
    dtype: type[Any]

    def bits(self, registers: Array) -> Array:
        """The elements' bits, lane by lane. `registers` is indexed by lane and register."""
        if self.width >= 8:
            return registers.view(f"u{self.width // 8}").ravel()
        single_bits = np.unpackbits(registers.view(np.uint8), bitorder="little")
        return np.packbits(single_bits.reshape(-1, self.width), axis=1, bitorder="little").ravel()

    def splat(self, number: int, count: int) -> Words:
        """`count` registers in which each element is an inline constant."""
        width = max(self.width, 16)
        elements = np.full(32 * count // width, number & ones(width), f"u{width // 8}")
        return [Value(word) for word in elements.view(np.uint32).reshape(count, 1)]


def matrix_element(name: str, target: Target, is_signed: bool = True) -> MatrixElement:
    """`name` is as in an opcode, in lower case. `is_signed` is for `iu8` and `iu4`."""
    if name in ("fp8", "bf8"):
        return MatrixElement(8, float8_type(name, target))
    if name == "iu8":
        return MatrixElement(8, np.int8 if is_signed else np.uint8)
    if name == "iu4":
        return MatrixElement(4, dtype_named("int4") if is_signed else dtype_named("uint4"))
    kind = NUMBER_TYPES["f32" if name == "xf32" else name]
    return MatrixElement(kind.width, kind.dtype)


def stacked(arrays: list[Array], wave_size: int) -> Array:
    """One array for each register, as one that is indexed by lane and register."""
    registers = np.empty((wave_size, len(arrays)), np.uint32)
    for position, array in enumerate(arrays):
        registers[:, position] = array
    return registers


def unstacked(elements: Array, wave_size: int) -> list[Array]:
    """Elements, lane by lane, as one array for each register."""
    return list(np.ascontiguousarray(elements.view(np.uint32).reshape(wave_size, -1).T))

"""The conversions and dot products of 8-bit floats, whose formats depend on the target."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from mir_analysis.backends.amdgcn.semantics.float8 import float8_type
from mir_analysis.backends.amdgcn.semantics.vector.instruction import VectorInstr
from mir_analysis.backends.amdgcn.semantics.vector.sources import field_reader, source_reader
from mir_analysis.execution.numbers import NUMBER_TYPES
from mir_analysis.execution.operation import Operation, keeping_denormals, operation
from mir_analysis.execution.places import ValueReader
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import Array, joined, with_bit_field

#: What computes a result, and its width.
_Float8Result = tuple[ValueReader, int]
_KINDS = ("fp8", "bf8")


def _widened(kind: str, vector: VectorInstr, read: ValueReader, byte: int) -> ValueReader:
    dtype = float8_type(kind, vector.decoder.target)
    widen = operation("u8 -> f32", lambda x: x.view(dtype))
    return _applied(vector, widen, field_reader(read, 8 * byte, 8))


def _from_byte(kind: str, vector: VectorInstr) -> _Float8Result:
    read = source_reader(vector, "src0", NUMBER_TYPES["u32"])
    return _widened(kind, vector, read, vector.field("byte_sel") & 3), 32


def _from_pair(kind: str, vector: VectorInstr) -> _Float8Result:
    read = source_reader(vector, "src0", NUMBER_TYPES["u16"])
    low, high = (_widened(kind, vector, read, byte) for byte in (0, 1))
    return lambda wave: joined(low(wave), high(wave)), 64


def _to_pair(kind: str, vector: VectorInstr) -> _Float8Result:
    dtype = float8_type(kind, vector.decoder.target)
    narrow = operation("f32 -> u8", lambda x: x.astype(dtype).view(np.uint8))
    low, high = (
        _applied(vector, narrow, source_reader(vector, name, NUMBER_TYPES["f32"]))
        for name in ("src0", "src1")
    )
    return lambda wave: with_bit_field(low(wave), 8, 8, high(wave)), 16


def _dot4(first: str, second: str, vector: VectorInstr) -> _Float8Result:
    def elements(words: Array, kind: str) -> Array:
        dtype = float8_type(kind, vector.decoder.target)
        wide: Array = np.ascontiguousarray(words).view(dtype).reshape(-1, 4).astype(np.float64)
        return wide

    dot = operation(
        "u32 u32 f32 -> f32",
        lambda a, b, c: (elements(a, first) * elements(b, second)).sum(axis=1) + c,
    )
    readers = [source_reader(vector, f"src{n}", kind) for n, kind in enumerate(dot.inputs)]
    return _applied(vector, keeping_denormals(dot), *readers), 32


def _applied(vector: VectorInstr, base: Operation, *readers: ValueReader) -> ValueReader:
    if vector.field("clamp") or vector.field("omod"):
        raise NotModelled("clamp and omod are not modelled for 8-bit floats")
    return lambda wave: base(wave.mode, [read(wave) for read in readers])


FLOAT8_COMPUTATIONS: dict[str, Callable[[VectorInstr], _Float8Result]] = {
    **{
        opcode.format(kind.upper()): partial(decode, kind)
        for kind in _KINDS
        for opcode, decode in {
            "V_CVT_F32_{}": _from_byte,
            "V_CVT_F32_{}_OP_SEL": _from_byte,
            "V_CVT_PK_F32_{}": _from_pair,
            "V_CVT_PK_{}_F32": _to_pair,
        }.items()
    },
    **{f"V_DOT4_F32_{a}_{b}".upper(): partial(_dot4, a, b) for a, b in product(_KINDS, _KINDS)},
}

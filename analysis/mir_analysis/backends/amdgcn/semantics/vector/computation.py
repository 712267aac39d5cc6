"""Joins an instruction's operation to its sources and modifiers, up to where it is written."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mir_analysis.backends.amdgcn.encoding import NEG
from mir_analysis.backends.amdgcn.semantics.vector.float8_operations import FLOAT8_COMPUTATIONS
from mir_analysis.backends.amdgcn.semantics.vector.instruction import VectorInstr
from mir_analysis.backends.amdgcn.semantics.vector.integer_operations import (
    dot_product,
    truth_table,
)
from mir_analysis.backends.amdgcn.semantics.vector.operations import operation_named
from mir_analysis.backends.amdgcn.semantics.vector.output_modifiers import (
    with_float_modifiers,
    with_integer_clamp,
)
from mir_analysis.backends.amdgcn.semantics.vector.sources import source_reader
from mir_analysis.execution.numbers import NUMBER_TYPES
from mir_analysis.execution.operation import Operation
from mir_analysis.execution.places import ValueReader
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.undefined import selected
from mir_analysis.execution.values import ZERO, Value
from mir_analysis.execution.wave import Wave

_U32 = NUMBER_TYPES["u32"]
_SOURCES = ("src0", "src1", "src2", "src3")


class VectorResult(NamedTuple):
    """`compute` writes nothing."""

    compute: ValueReader
    width: int


def computation(vector: VectorInstr) -> VectorResult | None:
    if special := SPECIAL_COMPUTATIONS.get(vector.base):
        return special(vector)
    if float8 := FLOAT8_COMPUTATIONS.get(vector.base):
        return VectorResult(*float8(vector))
    base = operation_named(vector.base)
    if base is None:
        return None
    if vector.field("byte_sel"):
        raise NotModelled("byte_sel is not modelled for this opcode")
    return modified_result(vector, base, source_readers(vector, base))


def source_readers(vector: VectorInstr, base: Operation) -> list[ValueReader]:
    """An input of one bit that has no operand is VCC."""
    names: Sequence[str] = _SOURCES
    if "imm" in vector.operands:
        names = ("src0", "imm", "src1") if "MK_" in vector.base else ("src0", "src1", "imm")
    return [source_reader(vector, name, kind) for name, kind in zip(names, base.inputs)]


def modified_result(
    vector: VectorInstr, base: Operation, readers: Sequence[ValueReader]
) -> VectorResult:
    compute = applied(with_integer_clamp(vector, base), readers)
    return VectorResult(with_float_modifiers(vector, base.result, compute), base.result.width)


def applied(base: Operation, readers: Sequence[ValueReader]) -> ValueReader:
    if len(readers) != 2 or any(kind is not _U32 for kind in (*base.inputs, base.result)):
        return lambda wave: base(wave.mode, [read(wave) for read in readers])
    (read_first, read_second), compute = readers, base.compute

    # The commonest instructions need no conversions between bits and numbers.
    def on_words(wave: Wave) -> Value:
        a, b = read_first(wave), read_second(wave)
        if a.undefined is None and b.undefined is None:
            return Value(compute(a.bits, b.bits).astype(np.uint32, copy=False))
        return base(wave.mode, (a, b))

    return on_words


def _move(width: int, vector: VectorInstr) -> VectorResult:
    return VectorResult(source_reader(vector, "src0", NUMBER_TYPES[f"u{width}"]), width)


def _choice(width: int, vector: VectorInstr) -> VectorResult:
    if vector.field("clamp"):
        raise NotModelled("clamp is not modelled for this opcode")
    kind = NUMBER_TYPES[f"u{width}"]
    if_clear, if_set = source_reader(vector, "src0", kind), source_reader(vector, "src1", kind)
    mask = source_reader(vector, "src2", NUMBER_TYPES["bool"])
    return VectorResult(lambda wave: selected(mask(wave), if_set(wave), if_clear(wave)), width)


def _bit_operation(width: int, vector: VectorInstr) -> VectorResult:
    base = truth_table(vector.field("bitop3") & 0xFF, width)
    readers = [
        source_reader(vector, name, kind) if name in vector.operands else lambda wave: ZERO
        for name, kind in zip(_SOURCES, base.inputs)
    ]
    return modified_result(vector, base, readers)


def _dot_product_of_either_sign(width: int, vector: VectorInstr) -> VectorResult:
    """The bit of `neg` says that a source's elements are signed."""
    first, second = (bool(vector.modifiers(name) & NEG) for name in _SOURCES[:2])
    readers = [vector.reader(name, 32) for name in _SOURCES[:3]]
    return modified_result(vector, dot_product(width, first, second, "i32"), readers)


#: The opcodes that compute nothing, or whose operation depends on their operands.
SPECIAL_COMPUTATIONS: dict[str, Callable[[VectorInstr], VectorResult]] = {
    "V_MOV_B16": partial(_move, 16),
    "V_MOV_B32": partial(_move, 32),
    "V_MOV_B64": partial(_move, 64),
    "V_MOV_B64_PSEUDO": partial(_move, 64),
    "V_MOV_B64_DPP_PSEUDO": partial(_move, 64),
    "V_ACCVGPR_MOV_B32": partial(_move, 32),
    "V_ACCVGPR_READ_B32": partial(_move, 32),
    "V_ACCVGPR_WRITE_B32": partial(_move, 32),
    "AV_MOV_B32_IMM_PSEUDO": partial(_move, 32),
    "AV_MOV_B64_IMM_PSEUDO": partial(_move, 64),
    "V_CNDMASK_B16": partial(_choice, 16),
    "V_CNDMASK_B32": partial(_choice, 32),
    "V_CNDMASK_B64_PSEUDO": partial(_choice, 64),
    "V_BITOP2_B32": partial(_bit_operation, 32),
    "V_BITOP3_B16": partial(_bit_operation, 16),
    "V_BITOP3_B32": partial(_bit_operation, 32),
    "V_DOT4_I32_IU8": partial(_dot_product_of_either_sign, 8),
    "V_DOT8_I32_IU4": partial(_dot_product_of_either_sign, 4),
}

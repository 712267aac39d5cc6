"""The F8F6F4 MFMA instructions of gfx950. Every 32 elements along K may share a power of two."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mir_analysis.backends.amdgcn.semantics.matrix import product
from mir_analysis.backends.amdgcn.semantics.matrix.elements import MatrixElement
from mir_analysis.backends.amdgcn.semantics.matrix.layouts import mfma_layout
from mir_analysis.backends.amdgcn.semantics.matrix.product import (
    MatrixOperand,
    MatrixValue,
    matrix_operand,
)
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.numbers import dtype_named
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.wave import Wave, WaveAction
from mir_analysis.ir.operands import MachineOperand

SCALED_NAME = re.compile(r"mfma_(scale_)?f32_(?P<size>16(?=x16x128)|32(?=x32x64))x\w+?_f8f6f4")

#: The width and the type, by the value of `cbsz` for A, and of `blgp` for B.
_FORMATS = {
    0: (8, "float8_e4m3fn"),
    1: (8, "float8_e5m2"),
    2: (6, "float6_e2m3fn"),
    3: (6, "float6_e3m2fn"),
    4: (4, "float4_e2m1fn"),
}
_PER_LANE = 32


class MatrixScale(NamedTuple):
    operand: MachineOperand
    byte: int


def decode_scaled(
    name: re.Match[str], operands: Sequence[MachineOperand], is_intrinsic: bool, decoder: Decoder
) -> WaveAction:
    if len(operands) not in (6, 10) or decoder.wave_size != 64:
        raise NotModelled("it does not have the operands of an F8F6F4 MFMA")
    result, a, b, c, a_format, b_format, *rest = operands
    a_scale, b_scale = _scales(rest, is_intrinsic, decoder) or (None, None)
    size = int(name["size"])
    read_a = _factor(a, decoder.number(a_format), a_scale, size, decoder)
    read_b = _factor(b, decoder.number(b_format), b_scale, size, decoder)
    layout = mfma_layout(size, 64 * _PER_LANE // size, _PER_LANE).c
    read_c = matrix_operand(c, MatrixElement(32, np.float32), layout, size * size // 64, decoder)
    compute = product.product(
        read_a, lambda wave: read_b(wave).transposed, read_c, product.rounded_once
    )
    return product.writing_all_lanes(result, compute, decoder)


def _scales(
    operands: Sequence[MachineOperand], is_intrinsic: bool, decoder: Decoder
) -> list[MatrixScale]:
    if not is_intrinsic:
        # The byte is in the bits of `op_sel` and `op_sel_hi` among the modifiers.
        pairs = zip(operands[:2], operands[2:])
        return [MatrixScale(scale, decoder.number(bits) >> 2 & 3) for scale, bits in pairs]
    pairs = zip(operands[1::2], operands[::2])
    scales = [MatrixScale(scale, decoder.number(byte) & 3) for scale, byte in pairs]
    # LLVM selects the instruction without scales where both are the constant 0.
    return [] if all(_is_constant_zero(scale.operand, decoder) for scale in scales) else scales


def _is_constant_zero(operand: MachineOperand, decoder: Decoder) -> bool:
    definition = decoder.definition(operand)
    if definition and definition.opcode == "COPY":
        definition = decoder.definition(definition.operands[-1])
    if definition is None or definition.opcode != "G_CONSTANT":
        return False
    return definition.operands[-1].text.split()[-1] == "0"


def _factor(
    operand: MachineOperand, code: int, scale: MatrixScale | None, size: int, decoder: Decoder
) -> Callable[[Wave], MatrixValue]:
    """Reads A, or B transposed."""
    known = _FORMATS.get(code)
    element = MatrixElement(known[0], dtype_named(known[1])) if known else None
    if element is None or product.register_count(operand, decoder) < element.width:
        raise NotModelled(f"{operand.text} cannot hold a matrix in format {code}")
    depth = 64 * _PER_LANE // size
    layout = runs_of_32 = mfma_layout(size, depth, _PER_LANE).a
    if element.width == 8:
        # A lane has 16 elements from each half of K.
        _, outer, k = np.indices(layout.shape)
        half, k = np.divmod(k, depth // 2)
        layout = (k // 16 * size + outer) * _PER_LANE + 16 * half + k % 16
    read_words = decoder.words_reader(operand)
    read = MatrixOperand(lambda wave: read_words(wave)[: element.width], element, layout)
    if scale is None:
        return read
    if not scale.operand.is_register:
        raise NotModelled("an inline constant as a scale is not modelled")
    scale_layout = runs_of_32 // _PER_LANE * 4 + scale.byte
    power_of_two = MatrixElement(8, dtype_named("float8_e8m0fnu"))
    read_scale = matrix_operand(scale.operand, power_of_two, scale_layout, 1, decoder)

    def read_scaled(wave: Wave) -> MatrixValue:
        plain, factors = read(wave), read_scale(wave)
        masks = [each.is_undefined for each in (plain, factors) if each.is_undefined is not None]
        numbers = plain.numbers.astype(np.float64) * factors.numbers.astype(np.float64)
        return MatrixValue(numbers, np.logical_or.reduce(masks) if masks else None)

    return read_scaled

"""The dense WMMA instructions of gfx11 and gfx12."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mir_analysis.backends.amdgcn.encoding import ABS, NEG, OP_SEL
from mir_analysis.backends.amdgcn.semantics.matrix import product
from mir_analysis.backends.amdgcn.semantics.matrix.elements import matrix_element
from mir_analysis.backends.amdgcn.semantics.matrix.layouts import (
    replicated_wmma_layout,
    split_wmma_layout,
)
from mir_analysis.backends.amdgcn.semantics.matrix.product import MatrixOperand, matrix_operand
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.places import WordsReader
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import UNDEFINED, Words, bit_field, with_bit_field
from mir_analysis.execution.wave import Wave, WaveAction
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand

WMMA_NAME = re.compile(
    r"wmma_(?P<result>f32|b?f16|i32)_16x16x(?P<depth>16|32(?=_iu4))_"
    r"(?P<a>b?f16|iu8|iu4|fp8|bf8)(_(?P<b>fp8|bf8))?(?P<tied>_tied)?"
)


class WmmaOperands(NamedTuple):
    """Among the modifiers of an integer source, NEG means that it is signed."""

    result: MachineOperand
    sources: Sequence[MachineOperand]
    modifiers: Sequence[int] = (0, 0, 0)
    clamps: bool = False


def instruction_operands(instr: MachineInstr, decoder: Decoder) -> WmmaOperands:
    return WmmaOperands(
        decoder.named(instr, "vdst"),
        [decoder.named(instr, f"src{n}") for n in range(3)],
        [decoder.immediate(instr, f"src{n}_modifiers") for n in range(3)],
        bool(decoder.immediate(instr, "clamp")),
    )


def intrinsic_operands(operands: Sequence[MachineOperand], decoder: Decoder) -> WmmaOperands:
    match operands:
        case [result, a, b, c]:
            return WmmaOperands(result, (a, b, c))
        case [result, a, b, c, is_high]:
            return WmmaOperands(result, (a, b, c), (0, 0, OP_SEL if decoder.number(is_high) else 0))
        case [result, a_is_signed, a, b_is_signed, b, c, clamps]:
            signs = [decoder.number(each) & NEG for each in (a_is_signed, b_is_signed)]
            return WmmaOperands(result, (a, b, c), (*signs, 0), bool(decoder.number(clamps)))
    raise NotModelled("it does not have the operands of a WMMA")


def decode_wmma(name: re.Match[str], operands: WmmaOperands, decoder: Decoder) -> WaveAction:
    result, (a, b, c), (a_modifiers, b_modifiers, c_modifiers), clamps = operands
    target, depth, wave_size = decoder.target, int(name["depth"]), decoder.wave_size
    of_a = matrix_element(name["a"], target, bool(a_modifiers & NEG))
    of_b = matrix_element(name["b"] or name["a"], target, bool(b_modifiers & NEG))
    of_c = matrix_element(name["result"], target)

    count = product.register_count(a, decoder)
    per_lane = 32 * count // of_a.width
    is_replicated = per_lane == depth == 16
    result_count = 16 * 16 * (32 if is_replicated else of_c.width) // (32 * wave_size)
    fits = is_replicated or count == max(1, 16 * depth * of_a.width // (32 * wave_size))
    if not fits or product.register_count(result, decoder) != result_count:
        raise NotModelled(f"its registers do not fit its shape in a wave of {wave_size}")
    if is_replicated:
        layout = replicated_wmma_layout(wave_size)
    else:
        layout = split_wmma_layout(wave_size, depth, per_lane)

    is_in_halves = is_replicated and of_c.width == 16
    shift = 16 if c_modifiers & OP_SEL else 0
    c_layout = 2 * layout.c + shift // 16 if is_in_halves else layout.c
    addend = matrix_operand(c, of_c, c_layout, result_count, decoder)
    if name["result"] == "i32":
        arithmetic = product.saturating if clamps else product.wrapping
    else:
        arithmetic, addend = product.rounded_once, _signed_addend(addend, c_modifiers)
    compute = product.product(
        _signed_factor(matrix_operand(a, of_a, layout.a, count, decoder), a_modifiers),
        _signed_factor(matrix_operand(b, of_b, layout.b, count, decoder), b_modifiers),
        addend,
        arithmetic,
    )
    if is_in_halves:
        others = addend.read if name["tied"] else lambda wave: [UNDEFINED] * result_count
        compute = _into_halves(compute, shift, others)
    return product.writing_all_lanes(result, compute, decoder)


def _signed_factor(factor: MatrixOperand, modifiers: int) -> MatrixOperand:
    """Of 16-bit floats, NEG negates the low ones, and the bit of ABS the high ones."""
    if factor.element.width != 16:
        return factor
    low, high = 0x8000 if modifiers & NEG else 0, 0x8000 if modifiers & ABS else 0
    return replace(factor, flipped=high << 16 | low)


def _signed_addend(addend: MatrixOperand, modifiers: int) -> MatrixOperand:
    signs = 0x80000000 if addend.element.width == 32 else 0x80008000
    kept = addend.kept ^ signs if modifiers & ABS else addend.kept
    return replace(addend, kept=kept, flipped=signs if modifiers & NEG else 0)


def _into_halves(packed: WordsReader, shift: int, others: WordsReader) -> WordsReader:
    """On gfx11 a 16-bit element has one half of a register to itself."""

    def spread(wave: Wave) -> Words:
        halves = [bit_field(word, offset, 16) for word in packed(wave) for offset in (0, 16)]
        return [with_bit_field(old, shift, 16, half) for old, half in zip(others(wave), halves)]

    return spread

"""The generic opcodes that have no register for an input: numbers and addresses."""

import re

import numpy as np

from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.generic.elements import (
    InstrDecoder,
    bits_writer,
    layout_of,
    operands_of,
)
from mir_analysis.execution.numbers import NUMBER_TYPES, FloatMode
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import constant_words, ones
from mir_analysis.execution.wave import WaveAction
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand

_FLOAT_TYPES = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}


def _number(result: MachineOperand, number: int, decoder: Decoder) -> WaveAction:
    size, write = layout_of(result, decoder).size, bits_writer(result, decoder, whole_mask=True)
    words = constant_words(number & ones(size), (size + 31) // 32)
    return lambda wave: write(wave, words)


def _constant(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, literal = operands_of(instr, 2)
    number = literal.value
    if number is None:
        raise NotModelled(f"{literal.text} is not an integer")
    return _number(result, number, decoder)


def _fconstant(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, literal = operands_of(instr, 2)
    return _number(result, _float_bits(literal.text), decoder)


def _float_bits(literal: str) -> int:
    type_name, text = literal.split()[0], literal.split()[-1]
    if bits := re.fullmatch(r"(?:0x[HR]|f0x)([0-9A-Fa-f]+)", text):
        return int(bits[1], 16)
    if type_name not in _FLOAT_TYPES:
        raise NotModelled(f"the constant {literal} is not modelled")
    kind = NUMBER_TYPES[_FLOAT_TYPES[type_name]]
    fraction_width = (kind.exponent_mask & -kind.exponent_mask).bit_length() - 1
    if nan := re.fullmatch(r"([-+])(qnan|nan|snan)(?:\((0x\w+)\))?", text):
        sign = 1 << kind.width - 1 if nan[1] == "-" else 0
        quiet = 0 if nan[2] == "snan" else 1 << fraction_width - 1
        return sign | kind.exponent_mask | quiet | int(nan[3] or "0", 16)
    # Plain hexadecimal digits are the bits of a double, whatever the type is.
    if text.startswith("0x"):
        double = int(text, 16) & ones(64)
        number = np.array([double], np.uint64).view(np.float64)
        if np.isnan(number[0]):
            sign, payload = double >> 63 << kind.width - 1, double & ones(52)
            return sign | kind.exponent_mask | payload >> 52 - fraction_width
    else:
        number = np.array([float(text)])
    return int(kind.bits(number, FloatMode())[0])


def _implicit_def(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    write = decoder.words_writer(instr.operands[0])
    place = decoder.place(instr.operands[0])
    return lambda wave: write(wave, place.undefined_words(wave))


def _address(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, symbol = operands_of(instr, 2)
    read = decoder.words_reader(symbol, len(decoder.place(result).cells))
    write = decoder.words_writer(result)
    return lambda wave: write(wave, read(wave))


DECODERS: dict[str, InstrDecoder] = {
    "G_CONSTANT": _constant,
    "G_FCONSTANT": _fconstant,
    "G_IMPLICIT_DEF": _implicit_def,
    "G_FRAME_INDEX": _address,
    "G_GLOBAL_VALUE": _address,
    "G_CONSTANT_POOL": _address,
}

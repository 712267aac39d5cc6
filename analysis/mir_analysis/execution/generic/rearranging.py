"""The generic opcodes that only copy bits: merges, splits, shuffles and access to elements."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.generic.elements import (
    InstrDecoder,
    any_extended,
    bits_reader,
    bits_writer,
    elements_reader,
    elements_writer,
    field,
    layout_of,
    operands_of,
    packed,
    resized,
    spoilt,
    undefined_element,
)
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import Value, merged, undefined_value
from mir_analysis.execution.wave import Wave, WaveAction
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand


class BitRange(NamedTuple):
    """Some bits of a register, or undefined ones if `source` is None."""

    source: MachineOperand | None
    offset: int
    size: int


def _whole(operand: MachineOperand, decoder: Decoder) -> BitRange:
    return BitRange(operand, 0, layout_of(operand, decoder).size)


def _gathered(result: MachineOperand, ranges: Sequence[BitRange], decoder: Decoder) -> WaveAction:
    """`result` is these ranges one after the other."""
    for source, offset, size in ranges:
        if source and not 0 <= offset <= offset + size <= layout_of(source, decoder).size:
            raise NotModelled(f"it reads bits that {source.name} does not have")
    if sum(each.size for each in ranges) != layout_of(result, decoder).size:
        raise NotModelled(f"its inputs do not add up to the size of {result.name}")
    pieces = [
        (bits_reader(source, decoder) if source else None, offset + start, min(32, size - start))
        for source, offset, size in ranges
        for start in range(0, size, 32)
    ]
    write = bits_writer(result, decoder, whole_mask=len(ranges) == 1 and ranges[0].size == 1)

    def run(wave: Wave) -> None:
        parts = [
            (field(read(wave), offset, size) if read else undefined_value(size), size)
            for read, offset, size in pieces
        ]
        write(wave, packed(parts))

    return run


def copy_of(result: MachineOperand, source: MachineOperand, decoder: Decoder) -> WaveAction:
    is_from_mask = decoder.place(source).is_lane_mask
    read, write = bits_reader(source, decoder), bits_writer(result, decoder, is_from_mask)
    return lambda wave: write(wave, read(wave))


def _copy(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    return copy_of(instr.operands[0], instr.operands[1], decoder)


def _merge(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, *sources = instr.explicit_operands
    return _gathered(result, [_whole(each, decoder) for each in sources], decoder)


def _build_vector(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, *sources = instr.explicit_operands
    width, length, _ = layout_of(result, decoder)
    if instr.opcode == "G_SPLAT_VECTOR":
        sources *= length
    return _gathered(result, [BitRange(each, 0, width) for each in sources], decoder)


def _unmerge(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    *results, source = instr.explicit_operands
    size = layout_of(results[0], decoder).size
    actions = [
        _gathered(result, [BitRange(source, index * size, size)], decoder)
        for index, result in enumerate(results)
    ]

    def run(wave: Wave) -> None:
        for action in actions:
            action(wave)

    return run


def _offset(
    instr: MachineInstr, whole: MachineOperand, position: MachineOperand, decoder: Decoder
) -> int:
    """The position of a subvector counts elements, and that of other parts bits."""
    unit = layout_of(whole, decoder).width if instr.opcode.endswith("SUBVECTOR") else 1
    return decoder.number(position) * unit


def _extract(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, source, position = operands_of(instr, 3)
    offset, size = _offset(instr, source, position, decoder), layout_of(result, decoder).size
    return _gathered(result, [BitRange(source, offset, size)], decoder)


def _insert(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, base, inserted, position = operands_of(instr, 4)
    start, part = _offset(instr, base, position, decoder), _whole(inserted, decoder)
    end = start + part.size
    rest = BitRange(base, end, layout_of(base, decoder).size - end)
    return _gathered(result, [BitRange(base, 0, start), part, rest], decoder)


def _shuffle(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, first, second, mask = operands_of(instr, 4)
    width, length, _ = layout_of(first, decoder)

    def chosen(word: str) -> BitRange:
        if not word.isdigit():
            return BitRange(None, 0, width)
        if int(word) < length:
            return BitRange(first, int(word) * width, width)
        return BitRange(second, (int(word) - length) * width, width)

    words = re.findall(r"undef|poison|-?\d+", mask.text)
    return _gathered(result, [chosen(word) for word in words], decoder)


def _indexes(index: Value, length: int) -> set[int]:
    """Those that some lane has, and that are in range."""
    return {each for each in index.bits.tolist() if each < length}


def _extract_element(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, vector, position = operands_of(instr, 3)
    (width, length, _), result_width = layout_of(vector, decoder), layout_of(result, decoder).width
    read, read_index = bits_reader(vector, decoder), elements_reader(position, decoder)
    write, out_of_range = elements_writer(result, decoder), undefined_element(width)

    def run(wave: Wave) -> None:
        words, index, value = read(wave), read_index(wave)[0], out_of_range
        for each in _indexes(index, length):
            found = field(words, each * width, width)
            value = found if len(index.bits) == 1 else merged(index.bits == each, found, value)
        value = spoilt(value, index.undefined_bits, width)
        write(wave, [value if width == result_width else any_extended(value, width, result_width)])

    return run


def _insert_element(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, *inputs = operands_of(instr, 4)
    width, length, _ = layout_of(inputs[0], decoder)
    readers = [elements_reader(each, decoder) for each in inputs]
    write = elements_writer(result, decoder)

    def run(wave: Wave) -> None:
        old, (new, *_), (index, *_) = [read(wave) for read in readers]
        elements = list(old)
        for each in _indexes(index, length):
            elements[each] = merged(index.bits == each, resized(new, width), old[each])
        is_poison = (index.bits >= length) | (index.undefined_bits != 0)
        if is_poison.any():
            elements = [spoilt(each, is_poison, width) for each in elements]
        write(wave, elements)

    return run


DECODERS: dict[str, InstrDecoder] = {
    # What G_FREEZE makes of undefined bits is up to later passes, so they stay undefined.
    "G_FREEZE": _copy,
    "G_BITCAST": _copy,
    "G_ASSERT_ZEXT": _copy,
    "G_ASSERT_SEXT": _copy,
    "G_ASSERT_ALIGN": _copy,
    "G_CONSTANT_FOLD_BARRIER": _copy,
    "G_MERGE_VALUES": _merge,
    "G_CONCAT_VECTORS": _merge,
    "G_BUILD_VECTOR": _build_vector,
    "G_BUILD_VECTOR_TRUNC": _build_vector,
    "G_SPLAT_VECTOR": _build_vector,
    "G_UNMERGE_VALUES": _unmerge,
    "G_EXTRACT": _extract,
    "G_EXTRACT_SUBVECTOR": _extract,
    "G_INSERT": _insert,
    "G_INSERT_SUBVECTOR": _insert,
    "G_SHUFFLE_VECTOR": _shuffle,
    "G_EXTRACT_VECTOR_ELT": _extract_element,
    "G_INSERT_VECTOR_ELT": _insert_element,
}

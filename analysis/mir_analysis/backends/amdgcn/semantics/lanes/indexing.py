"""Reads and writes of the register of a tuple that an index chooses.

A read outside the tuple is undefined. A write outside it leaves a pseudo's result undefined, and
is a fault in a real instruction, which would overwrite some other value.
"""

from collections.abc import Callable

import numpy as np

from mir_analysis.backends.amdgcn.semantics.lanes.moves import spoilt_by
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.places import RegisterPlace, ValueReader
from mir_analysis.execution.stops import NotModelled, RunFault
from mir_analysis.execution.values import (
    UNDEFINED,
    Value,
    Words,
    constant,
    merged,
    with_bit_field,
)
from mir_analysis.execution.wave import Wave, WaveAction, do_nothing
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand

_INDEXED_MOVES = ("V_MOV_B32_indirect_read", "V_MOV_B32_indirect_write")


def _element(words: Words, index: Value) -> Value:
    chosen = UNDEFINED
    for position, word in enumerate(words):
        if (is_chosen := index.bits == position).any():
            chosen = word if len(is_chosen) == 1 else merged(is_chosen, word, chosen)
    return spoilt_by(chosen, index)


def _with_elements(words: Words, index: Value, new: Words) -> Words:
    result = list(words)
    for step, word in enumerate(new):
        result = [merged(index.bits + step == at, word, old) for at, old in enumerate(result)]
    doubt = Value(index.bits, index.undefined_bits | (index.bits > len(words) - len(new)))
    return [spoilt_by(word, doubt) for word in result]


def _index_reader(
    index: MachineOperand, first: int, decoder: Decoder, width: int = 32
) -> ValueReader:
    read, start = decoder.reader(index, width), constant(first).bits

    def position(wave: Wave) -> Value:
        bits, undefined = read(wave)
        return Value(bits + start, undefined)

    return position


def _word_of_subreg(vector: MachineOperand, subreg: MachineOperand, decoder: Decoder) -> int:
    index = subreg.subreg_index or decoder.target.subreg_index_by_id(decoder.number(subreg))
    whole = decoder.place(vector)
    return whole.cells.index(decoder.part(whole, index).cells[0])


def _extract(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, vector, index, start = instr.operands[:4]
    is_offset = instr.opcode.startswith("SI_")
    first = decoder.number(start) if is_offset else _word_of_subreg(vector, start, decoder)
    read, position = decoder.words_reader(vector), _index_reader(index, first, decoder)
    write = decoder.writer(result)
    return lambda wave: write(wave, _element(read(wave), position(wave)))


def _insert(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, vector, *rest = instr.explicit_operands
    if instr.opcode.startswith("SI_"):
        index, offset, value = rest[:3]
        first = decoder.number(offset)
    else:
        value, index = rest[0], decoder.physical("$m0") if "MOVREL" in instr.opcode else rest[1]
        first = _word_of_subreg(vector, rest[-1], decoder)
    read, position = decoder.words_reader(vector), _index_reader(index, first, decoder)
    new = decoder.words_reader(value, 2 if "_B64_" in instr.opcode else 1)
    write = decoder.words_writer(result)
    return lambda wave: write(wave, _with_elements(read(wave), position(wave), new(wave)))


def _indexed_tuple(
    instr: MachineInstr, base: MachineOperand, decoder: Decoder
) -> tuple[RegisterPlace, ValueReader]:
    """The tuple that an implicit operand names, and the word of it that is M0 after `base`."""
    cell = decoder.place(base).cells[0]
    implicit = [op for op in instr.operands if op.is_register and op.flags.is_implicit]
    tuples = [
        place
        for place in (decoder.place(op) for op in implicit if op.name != "$mode")
        if cell in place.cells
    ]
    if not tuples:
        raise NotModelled("no implicit operand names the tuple that it indexes")
    whole = max(tuples, key=lambda place: place.width)
    width = 8 if instr.opcode in _INDEXED_MOVES else 32
    return whole, _index_reader(decoder.physical("$m0"), whole.cells.index(cell), decoder, width)


def _relative_read(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    result, base = instr.operands[:2]
    whole, position = _indexed_tuple(instr, base, decoder)
    write = decoder.words_writer(result)

    def run(wave: Wave) -> None:
        index = position(wave).in_lane(0)
        words = whole.read_words(wave)[int(index.bits[0]) :] if index.undefined is None else []
        write(wave, words or [UNDEFINED])

    return run


def _relative_write(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    base, source = instr.operands[:2]
    whole, position = _indexed_tuple(instr, base, decoder)
    count = len(decoder.place(base).cells)
    read = decoder.words_reader(source, count)

    def run(wave: Wave) -> None:
        if whole.is_per_lane and not wave.exec_mask:
            return
        index = wave.number(position(wave), "the index in M0")
        if index + count > len(whole.cells):
            signed = np.uint32(index).astype(np.int32)
            raise RunFault(f"it writes register {signed} of a tuple of {len(whole.cells)}")
        whole.part(32 * index, 32 * count).write_words(wave, read(wave))

    return run


def _set_index(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    """M0 gets the index in its low byte, and from bit 12 which operands are indexed."""
    m0 = decoder.physical("$m0")
    old, write = decoder.reader(m0), decoder.writer(m0)
    index = decoder.reader(instr.operands[0], 8)
    if instr.opcode == "S_SET_GPR_IDX_IDX":
        return lambda wave: write(wave, with_bit_field(old(wave), 0, 8, index(wave)))
    _check_indexed_region(instr, decoder)
    mode = decoder.reader(instr.operands[1], 4)
    return lambda wave: write(
        wave, with_bit_field(with_bit_field(old(wave), 0, 8, index(wave)), 12, 4, mode(wave))
    )


def _check_indexed_region(start: MachineInstr, decoder: Decoder) -> None:
    """The mode would apply to any vector instruction, but only the indexed moves follow it here."""
    function = decoder.function
    number = function.number_of[start]
    for instr in function.instructions[number : function.in_block[function.block_of[number]].stop]:
        if instr.opcode == "S_SET_GPR_IDX_OFF":
            return
        if instr.opcode.startswith("V_") and instr.opcode not in _INDEXED_MOVES:
            raise NotModelled(f"indexing the operands of {instr.opcode} is not modelled")
    raise NotModelled("indexing that stays on after its block is not modelled")


DECODERS: dict[str, Callable[[MachineInstr, Decoder], WaveAction]] = {
    "SI_INDIRECT_SRC_V*": _extract,
    "V_INDIRECT_REG_READ_GPR_IDX_B32_V*": _extract,
    "SI_INDIRECT_DST_V*": _insert,
    "V_INDIRECT_REG_WRITE_GPR_IDX_B32_V*": _insert,
    "V_INDIRECT_REG_WRITE_MOVREL_B32_V*": _insert,
    "S_INDIRECT_REG_WRITE_MOVREL_B32_V*": _insert,
    "S_INDIRECT_REG_WRITE_MOVREL_B64_V*": _insert,
    "V_MOVRELS_B32": _relative_read,
    "S_MOVRELS_B32": _relative_read,
    "S_MOVRELS_B64": _relative_read,
    "V_MOV_B32_indirect_read": _relative_read,
    "V_MOVRELD_B32": _relative_write,
    "S_MOVRELD_B32": _relative_write,
    "S_MOVRELD_B64": _relative_write,
    "V_MOV_B32_indirect_write": _relative_write,
    "S_SET_GPR_IDX_ON": _set_index,
    "S_SET_GPR_IDX_IDX": _set_index,
    "S_SET_GPR_IDX_OFF": lambda instr, decoder: do_nothing,
}

"""Scalar memory instructions. They make one access for the wave, whatever EXEC is."""

from collections.abc import Callable

import numpy as np

from mir_analysis.backends.amdgcn.semantics.memory import transfers
from mir_analysis.backends.amdgcn.semantics.memory.descriptors import DescriptorReader
from mir_analysis.backends.amdgcn.semantics.memory.flat import SCALE_OFFSET
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.memory import WaveAccess, rows_of
from mir_analysis.execution.values import ZERO, Words, ones
from mir_analysis.execution.wave import Wave, WaveAction
from mir_analysis.ir.machine import MachineInstr

OPCODES = rf"S_(?P<verb>LOAD|BUFFER_LOAD|STORE)_{transfers.DATA}_(IMM|SGPR|SGPR_IMM)(_ci)?(_ec)?"
_match = transfers.matcher(OPCODES)


def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    found = _match(instr.opcode)
    if not found:
        return None
    shape, base = transfers.shape_of(found), decoder.named(instr, "sbase")
    size = shape.size
    offset = _offset_reader(instr, size, decoder)
    if found["verb"] == "BUFFER_LOAD":
        descriptor = DescriptorReader(base, decoder)
        write = decoder.words_writer(instr.operands[0])
        return lambda wave: write(
            wave, shape.extended(load_from_buffer(wave, descriptor, offset(wave), size))
        )
    read_base, mask = decoder.reader(base, 64), _aligning_mask(size)

    def address(wave: Wave) -> int:
        return wave.number(read_base(wave), "the address") + offset(wave) & mask

    if found["verb"] == "STORE":
        read = decoder.words_reader(decoder.named(instr, "sdata"))
        return lambda wave: _store(wave, address(wave), size, read(wave))
    write = decoder.words_writer(instr.operands[0])
    return lambda wave: write(wave, shape.extended(_load(wave, address(wave), size)))


def load_from_buffer(wave: Wave, descriptor: DescriptorReader, offset: int, size: int) -> Words:
    """The dwords past the end of the buffer are zero."""
    buffer, unit = descriptor(wave), min(size, 4)
    offset &= ones(32)
    room = buffer.records * max(1, buffer.stride) - (offset & _aligning_mask(size))
    inside = min(size, room // unit * unit)
    address = buffer.base + offset & _aligning_mask(size)
    words = _load(wave, address, inside) if inside > 0 else []
    return [*words, *[ZERO] * (size // unit - len(words))]


def _aligning_mask(size: int) -> int:
    """The low bits of an address are ignored, up to those of a dword."""
    return ones(64) & -min(size, 4)


def _offset_reader(instr: MachineInstr, size: int, decoder: Decoder) -> Callable[[Wave], int]:
    """Before gfx8 the immediate counts dwords."""
    unit = 1 if decoder.target.has_feature("gfx8-insts") else 4
    offset, register = unit * decoder.immediate(instr, "offset"), instr.named("soffset")
    if register is None:
        return lambda wave: offset
    read = decoder.reader(register)
    scale = size if decoder.immediate(instr, "cpol") & SCALE_OFFSET else 1
    return lambda wave: offset + scale * wave.number(read(wave), "the offset")


def _load(wave: Wave, address: int, size: int) -> Words:
    _note(wave, address, size, stores=False)
    return wave.execution.memory.load_once(wave.first_lane, address, size)


def _store(wave: Wave, address: int, size: int, words: Words) -> None:
    _note(wave, address, size, stores=True)
    lane = np.array([wave.first_lane])
    wave.execution.memory.store(lane, np.array([address], np.uint64), rows_of(words, size, lane))


def _note(wave: Wave, address: int, size: int, *, stores: bool) -> None:
    """The access counts as the first active lane's."""
    execution = wave.execution
    if execution.accesses is not None:
        where = np.array([wave.first_lane]), np.array([address], np.uint64)
        execution.accesses.append(WaveAccess(execution.memory, *where, size, not stores, stores))

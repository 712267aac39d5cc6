"""Writes what one instruction computes: its result, its carry, or the lane mask of a compare.

Invariant: everything is read before anything is written, since a source may be a destination.
"""

from collections.abc import Callable

from mir_analysis.backends.amdgcn.semantics.dpp import DppMove
from mir_analysis.backends.amdgcn.semantics.vector import packed
from mir_analysis.backends.amdgcn.semantics.vector.computation import (
    applied,
    computation,
    source_readers,
)
from mir_analysis.backends.amdgcn.semantics.vector.destinations import result_writer
from mir_analysis.backends.amdgcn.semantics.vector.float_division import DIVISION_FLAGS
from mir_analysis.backends.amdgcn.semantics.vector.instruction import VectorInstr
from mir_analysis.backends.amdgcn.semantics.vector.integer_operations import CARRIES
from mir_analysis.execution.places import ValueReader, ValueWriter
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import ZERO, LaneSet, Value, lane_mask, undefined_value
from mir_analysis.execution.wave import Wave, WaveAction

_FLAGS = CARRIES | DIVISION_FLAGS


def single_action(vector: VectorInstr) -> WaveAction | None:
    result = packed.computation(vector) or computation(vector)
    if result is None:
        return None
    if result.width == 1:
        return _compare_action(vector, result.compute)
    compute, write = result.compute, result_writer(vector, result.width)
    if move := vector.dpp:
        write = _dpp_writer(vector, move, write)
    carry = _carry(vector)
    if carry is None:
        return lambda wave: write(wave, compute(wave))
    write_carry = vector.decoder.writer(vector.operands.get("sdst") or vector.vcc)

    def with_carry(wave: Wave) -> None:
        mask = carry(wave)
        write(wave, compute(wave))
        write_carry(wave, mask)

    return with_carry


def _carry(vector: VectorInstr) -> ValueReader | None:
    if flag := _FLAGS.get(vector.base):
        return _mask(vector, applied(flag, source_readers(vector, flag)))
    if "sdst" in vector.operands:
        raise NotModelled("what it writes to sdst is not modelled")
    if vector.base in ("V_ADD_U64_PSEUDO", "V_SUB_U64_PSEUDO"):
        clobbered = undefined_value(vector.decoder.wave_size)
        return lambda wave: clobbered
    return None


def _mask(vector: VectorInstr, flags: ValueReader) -> ValueReader:
    """The mask is zero for the lanes that are inactive, or that DPP leaves out."""
    move = vector.dpp
    if move is None:
        return lambda wave: lane_mask(flags(wave), wave.lanes)
    return lambda wave: lane_mask(flags(wave), move(wave, ZERO)[1])


def _compare_action(vector: VectorInstr, flags: ValueReader) -> WaveAction:
    decoder, opcode, mask = vector.decoder, vector.instr.opcode, _mask(vector, flags)
    destinations = [] if "_nosdst" in opcode else [vector.operands.get("sdst") or vector.vcc]
    if opcode.startswith(("V_CMPX", "V_CMPSX")):
        destinations.append(decoder.physical(decoder.semantics.exec_register))
    writers = [decoder.writer(destination) for destination in destinations]

    def compare(wave: Wave) -> None:
        outcome = mask(wave)
        for write in writers:
            write(wave, outcome)

    return compare


def _dpp_writer(vector: VectorInstr, move: DppMove, write: ValueWriter) -> ValueWriter:
    """The active lanes that DPP leaves out get `old`, or the accumulator that stands for it."""
    decoder, destination = vector.decoder, vector.operand("vdst")
    old = vector.operands.get("old") or vector.operands.get("src2")
    if old is None or not destination.is_virtual:
        return lambda wave, value, lanes=None: write(wave, value, move(wave, ZERO)[1])
    read_old = decoder.reader(old, min(64, decoder.place(destination).width))
    write_old = decoder.writer(destination)

    def write_over_old(wave: Wave, value: Value, lanes: LaneSet | None = None) -> None:
        write_old(wave, read_old(wave))
        write(wave, value, move(wave, ZERO)[1])

    return write_over_old


def _swap_action(vector: VectorInstr) -> WaveAction:
    decoder = vector.decoder
    read_first, read_second = (decoder.reader(vector.operand(name)) for name in ("src0", "src1"))
    write_first, write_second = (decoder.writer(vector.operand(n)) for n in ("vdst", "vdst1"))

    def swap(wave: Wave) -> None:
        first, second = read_first(wave), read_second(wave)
        write_first(wave, first)
        write_second(wave, second)

    return swap


#: The opcodes that `single_action` does not decode.
ACTION_DECODERS: dict[str, Callable[[VectorInstr], WaveAction | None]] = {
    "V_SWAP_B16": _swap_action,
    "V_SWAP_B32": _swap_action,
}

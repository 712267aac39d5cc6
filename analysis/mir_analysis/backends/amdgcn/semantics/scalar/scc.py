"""SCC, which is a cell that holds 0 or 1, and the copies to and from it."""

import numpy as np

from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.undefined import selected
from mir_analysis.execution.values import ZERO, Value, constant, lane_mask
from mir_analysis.execution.wave import WaveAction
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand


def is_not_zero(value: Value) -> Value:
    """One defined bit that is set makes the result a defined 1."""
    if value.undefined is None:
        return Value((value.bits != 0).astype(np.uint32))
    has_one = value.bits & ~value.undefined != 0
    return Value(has_one.astype(np.uint32), (~has_one & (value.undefined != 0)).astype(np.uint32))


def in_every_lane(flag: Value, wave_size: int) -> Value:
    """A 0 or 1 as a lane mask."""
    return selected(flag, constant(-1, wave_size), constant(0, wave_size))


def copy(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    """SIInstrInfo::copyPhysReg makes a 0 or 1 of SCC, and SCC of "is not zero".

    But SelectionDAG's copies are to and from lane masks, and SIFixSGPRCopies expands them as such.
    """
    result, source = instr.operands[:2]
    if (result.name == "$scc") == (source.name == "$scc"):
        return None
    write = decoder.writer(result)
    if source.name == "$scc":
        scc = decoder.reader(source)
        if _is_lane_mask(result, decoder):
            return lambda wave: write(wave, in_every_lane(scc(wave), wave.size))
        words = decoder.words_writer(result)
        return lambda wave: words(wave, [scc(wave), ZERO])
    origin = decoder.definition(source)
    is_saved_scc = origin and origin.opcode == "COPY" and origin.operands[1].name == "$scc"
    if _is_lane_mask(source, decoder) and not is_saved_scc:
        flags = decoder.mask_reader(source)
        return lambda wave: write(wave, is_not_zero(lane_mask(flags(wave), wave.lanes)))
    read = decoder.reader(source, 64)
    return lambda wave: write(wave, is_not_zero(read(wave)))


def _is_lane_mask(operand: MachineOperand, decoder: Decoder) -> bool:
    if not operand.is_virtual:
        return False
    place, function = decoder.place(operand), decoder.function
    has_type = function.registers[operand.name].type is not None
    is_from_global_isel = has_type or function.context.header.flag("selected")
    is_like_a_mask = place.width == decoder.wave_size and not place.is_per_lane
    return place.is_lane_mask or (is_like_a_mask and not is_from_global_isel)

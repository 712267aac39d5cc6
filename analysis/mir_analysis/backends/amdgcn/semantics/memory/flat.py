"""GLOBAL, FLAT and SCRATCH instructions, whose addresses are sums of their operands."""

import numpy as np

from mir_analysis.backends.amdgcn.semantics.address_spaces import FLAT, GLOBAL, PRIVATE
from mir_analysis.backends.amdgcn.semantics.memory import transfers
from mir_analysis.backends.amdgcn.semantics.memory.locations import (
    PointerLocation,
    lane_offsets,
    mapped,
    sum_reader,
)
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.places import ValueReader
from mir_analysis.execution.wave import WaveAction
from mir_analysis.ir.machine import MachineInstr

OPCODES = (
    rf"(?P<space>GLOBAL|FLAT|SCRATCH)_((?P<verb>LOAD|LOAD_LDS|STORE)_{transfers.DATA}"
    rf"|{transfers.ATOMIC})(?P<by_lane>_ADDTID)?(_SADDR|_SVS|_ST)?(_RTN)?(_t16|_agpr)?"
)
_match = transfers.matcher(OPCODES)
_SPACES = {"GLOBAL": GLOBAL, "FLAT": FLAT, "SCRATCH": PRIVATE}
#: The bit of `cpol` by which gfx1250 multiplies the offset in a register by the data's size.
SCALE_OFFSET = 1 << 11


def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    found = _match(instr.opcode)
    if not found:
        return None
    space, has_lane_offset = _SPACES[found["space"]], bool(found["by_lane"])
    if found["atomic"]:
        update = transfers.atomic_of(found)
        location = _location(instr, space, update.result.width // 8, has_lane_offset, decoder)
        inputs = transfers.packed_inputs(decoder.named(instr, "vdata"), update, decoder)
        return transfers.atomic_action(instr, location, update, inputs, decoder)
    shape = transfers.shape_of(found)
    location = _location(instr, space, shape.size, has_lane_offset, decoder)
    if found["verb"] == "STORE":
        return transfers.store_action(decoder.named(instr, "vdata"), location, shape, decoder)
    if found["verb"] == "LOAD":
        return transfers.load_action(instr, location, shape, decoder)
    base, offset = transfers.lds_base_in_m0(decoder), decoder.immediate(instr, "offset")
    return transfers.load_to_lds_action(location, shape, base, offset, decoder)


def _location(
    instr: MachineInstr, space: int, size: int, has_lane_offset: bool, decoder: Decoder
) -> PointerLocation:
    width = 32 if space == PRIVATE else 64
    saddr, vaddr = instr.named("saddr"), instr.named("vaddr")
    terms = [] if saddr is None else [decoder.reader(saddr, width)]
    if vaddr is not None:
        is_offset = saddr is not None and space != PRIVATE
        read = _offset_reader(instr, decoder) if is_offset else decoder.reader(vaddr, width)
        is_scaled = decoder.immediate(instr, "cpol") & SCALE_OFFSET
        terms.append(mapped(read, lambda bits: bits * size) if is_scaled else read)
    if has_lane_offset:
        terms.append(lane_offsets(4, decoder.wave_size))
    return PointerLocation(space, sum_reader(terms, decoder.immediate(instr, "offset"), width))


def _offset_reader(instr: MachineInstr, decoder: Decoder) -> ValueReader:
    """Beside a scalar base, `vaddr` is 32 bits: unsigned until gfx1250, and then signed."""
    read = decoder.reader(decoder.named(instr, "vaddr"))
    if decoder.target.has_feature("gfx1250-insts"):
        return mapped(read, lambda bits: bits.view(np.int32).astype(np.uint64))
    return read

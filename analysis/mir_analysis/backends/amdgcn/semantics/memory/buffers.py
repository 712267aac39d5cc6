"""MUBUF instructions, which go through a buffer descriptor. Those with a format are left out."""

from mir_analysis.backends.amdgcn.semantics.address_spaces import GLOBAL, PRIVATE
from mir_analysis.backends.amdgcn.semantics.memory import transfers
from mir_analysis.backends.amdgcn.semantics.memory.descriptors import (
    BufferLocation,
    DescriptorReader,
)
from mir_analysis.backends.amdgcn.semantics.memory.locations import (
    AccessLocation,
    PointerLocation,
    sum_reader,
)
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.places import ValueReader
from mir_analysis.execution.values import bit_field
from mir_analysis.execution.wave import WaveAction
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand
from mir_analysis.syntax.nodes import Kind

OPCODES = (
    rf"BUFFER_((?P<verb>LOAD|STORE)_{transfers.DATA}(?P<lds>_LDS)?|{transfers.ATOMIC})(_VBUFFER)?"
    r"_(?P<mode>OFFSET|OFFEN|IDXEN|BOTHEN|ADDR64)(_RTN)?(_exact)?"
)
_match = transfers.matcher(OPCODES)


def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    found = _match(instr.opcode)
    if not found:
        return None
    location = _location(instr, found["mode"], decoder)
    if found["atomic"]:
        update = transfers.atomic_of(found)
        data = instr.named("vdata_in") or decoder.named(instr, "vdata")
        inputs = transfers.packed_inputs(data, update, decoder)
        return transfers.atomic_action(instr, location, update, inputs, decoder)
    shape = transfers.shape_of(found)
    if found["verb"] == "STORE":
        return transfers.store_action(decoder.named(instr, "vdata"), location, shape, decoder)
    if not found["lds"]:
        return transfers.load_action(instr, location, shape, decoder)
    base, offset = transfers.lds_base_in_m0(decoder), decoder.immediate(instr, "offset")
    return transfers.load_to_lds_action(location, shape, base, offset, decoder)


def _location(instr: MachineInstr, mode: str, decoder: Decoder) -> AccessLocation:
    offset, resource = decoder.immediate(instr, "offset"), decoder.named(instr, "srsrc")
    scalar_offset = decoder.reader(decoder.named(instr, "soffset"))
    if mode == "OFFSET":
        descriptor = DescriptorReader(resource, decoder)
        return BufferLocation(descriptor, None, sum_reader([], offset), scalar_offset)
    vaddr = decoder.named(instr, "vaddr")
    if vaddr.kind is Kind.FRAME_INDEX:
        return PointerLocation(PRIVATE, sum_reader([decoder.reader(vaddr)], offset))
    if mode == "ADDR64":
        terms = [_base_reader(resource, decoder), decoder.reader(vaddr, 64), scalar_offset]
        return PointerLocation(GLOBAL, sum_reader(terms, offset, 64))
    index = None if mode == "OFFEN" else decoder.reader(vaddr)
    terms = [decoder.reader(vaddr)] if mode == "OFFEN" else []
    if mode == "BOTHEN":
        pair = decoder.reader(vaddr, 64)
        terms = [lambda wave: bit_field(pair(wave), 32, 32)]
    descriptor = DescriptorReader(resource, decoder)
    return BufferLocation(descriptor, index, sum_reader(terms, offset), scalar_offset)


def _base_reader(resource: MachineOperand, decoder: Decoder) -> ValueReader:
    """With a 64-bit address in each lane, only the descriptor's base counts."""
    read = decoder.reader(resource, 64)
    return lambda wave: bit_field(read(wave), 0, 48)

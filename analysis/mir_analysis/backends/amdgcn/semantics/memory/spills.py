"""The pseudos that save a register to a stack slot and restore it.

Those of VGPRs and AGPRs move the active lanes, and the WWM ones all lanes. An SGPR's slot holds one
value for the wave, which is kept in the private memory of every lane.
"""

from mir_analysis.backends.amdgcn.semantics import address_spaces
from mir_analysis.backends.amdgcn.semantics.address_spaces import PRIVATE
from mir_analysis.backends.amdgcn.semantics.memory import transfers
from mir_analysis.backends.amdgcn.semantics.memory.locations import sum_reader
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.wave import Wave, WaveAction
from mir_analysis.ir.machine import MachineInstr

OPCODES = r"SI_SPILL_(?P<file>S|V|A|AV|WWM_V|WWM_AV)(?P<width>\d+)_(?P<verb>SAVE|RESTORE)"
_match = transfers.matcher(OPCODES)


def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    found = _match(instr.opcode)
    if not found:
        return None
    register, size = instr.operands[0], int(found["width"]) // 8
    is_scalar, is_whole_wave = found["file"] == "S", found["file"].startswith("WWM")
    slot = decoder.reader(decoder.named(instr, "addr" if is_scalar else "vaddr"))
    address = sum_reader([slot], decoder.immediate(instr, "offset"))
    if found["verb"] == "SAVE":
        read = decoder.words_reader(register)

        def save(wave: Wave) -> None:
            lanes = wave.all_lanes if is_scalar or is_whole_wave else wave.lanes
            address_spaces.store(wave, PRIVATE, address(wave), size, read(wave), lanes)

        return save
    place, write = decoder.place(register), decoder.words_writer(register)

    def restore(wave: Wave) -> None:
        lanes = wave.all_lanes if is_scalar or is_whole_wave else wave.lanes
        words = address_spaces.load(wave, PRIVATE, address(wave), size, lanes)
        if is_whole_wave:
            place.write_words(wave, words, lanes)
        else:
            write(wave, [word.in_lane(0) for word in words] if is_scalar else words)

    return restore

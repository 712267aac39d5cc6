"""The generic opcodes that branch for all lanes alike, trap, or only give hints."""

from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.generic.elements import InstrDecoder
from mir_analysis.execution.stops import RunFault
from mir_analysis.execution.wave import Wave, WaveAction, do_nothing
from mir_analysis.ir.machine import MachineInstr


def _branch(instr: MachineInstr, decoder: Decoder) -> WaveAction:
    jump = decoder.jump(instr.operands[0])
    return lambda wave: jump


def _trap(wave: Wave) -> None:
    raise RunFault("the wave traps")


DECODERS: dict[str, InstrDecoder] = {
    "G_BR": _branch,
    "G_TRAP": lambda instr, decoder: _trap,
    "G_UBSANTRAP": lambda instr, decoder: _trap,
    "G_FENCE": lambda instr, decoder: do_nothing,
    "G_PREFETCH": lambda instr, decoder: do_nothing,
}

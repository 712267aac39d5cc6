"""What GlobalISel's generic opcodes do on every target.

What LLVM calls undefined or poison is undefined bits here.
Guarded by tests/execution/test_generic.py.
"""

from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.generic import (
    accesses,
    arithmetic,
    constants,
    control,
    float_arithmetic,
    rearranging,
)
from mir_analysis.execution.wave import WaveAction
from mir_analysis.ir.machine import MachineInstr

_DECODERS = {
    opcode: decode_it
    for family in (accesses, arithmetic, constants, control, float_arithmetic, rearranging)
    for opcode, decode_it in family.DECODERS.items()
}


def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    decode_it = _DECODERS.get(instr.opcode)
    return decode_it(instr, decoder) if decode_it else None


def modelled() -> list[str]:
    return sorted(_DECODERS)

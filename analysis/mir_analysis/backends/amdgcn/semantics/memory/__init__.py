"""Loads, stores and atomics. Each is complete before the next instruction starts.

Guarded by tests/execution/test_memory.py.
"""

import re

from mir_analysis.backends.amdgcn.semantics.memory import buffers, flat, lds, scalar_loads, spills
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.wave import WaveAction, do_nothing
from mir_analysis.ir.machine import MachineInstr

#: These opcodes fill, flush or invalidate caches, and the interpreter has none.
_WITHOUT_EFFECT = (
    r"BUFFER_(GL[01]_INV|INV|INVL2|WBL2|WBINVL1\w*)|GLOBAL_(INV|WB|WBINV)"
    r"|(GLOBAL|FLAT)_PREFETCH_\w+|DS_NOP"
)
#: The decoder of each family of opcodes, by the first word of an opcode.
_DECODERS = {
    "GLOBAL": flat.decode,
    "FLAT": flat.decode,
    "SCRATCH": flat.decode,
    "BUFFER": buffers.decode,
    "DS": lds.decode,
    "S": scalar_loads.decode,
    "SI": spills.decode,
}


def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    if re.fullmatch(_WITHOUT_EFFECT, instr.opcode):
        return do_nothing
    decode_it = _DECODERS.get(instr.opcode.partition("_")[0])
    return decode_it(instr, decoder) if decode_it else None


def modelled() -> list[str]:
    """Regular expressions for whole opcodes."""
    patterns = flat.OPCODES, buffers.OPCODES, lds.OPCODES, scalar_loads.OPCODES, spills.OPCODES
    return [re.sub(r"\?P<\w+>", "", pattern) for pattern in (*patterns, _WITHOUT_EFFECT)]

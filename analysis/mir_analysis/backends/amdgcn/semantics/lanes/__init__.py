"""Instructions that reach across lanes, past EXEC, or into a register chosen by an index.

Guarded by tests/execution/test_lanes.py.
"""

from mir_analysis.backends.amdgcn.semantics.lanes import crossing, indexing, whole_wave
from mir_analysis.backends.amdgcn.semantics.lanes.moves import (
    bpermute,
    mbcnt,
    permlane16,
    permlane64,
    permlane_swap,
    permute,
    readfirstlane,
    readlane,
    row_selectors,
    swizzle,
    writelane,
)
from mir_analysis.backends.amdgcn.semantics.registers import intrinsic_name
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.wave import WaveAction
from mir_analysis.ir.machine import MachineInstr

__all__ = [
    "bpermute",
    "decode",
    "mbcnt",
    "modelled",
    "permlane16",
    "permlane64",
    "permlane_swap",
    "permute",
    "readfirstlane",
    "readlane",
    "row_selectors",
    "swizzle",
    "writelane",
]

_DECODERS = crossing.DECODERS | indexing.DECODERS | whole_wave.DECODERS


def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    name = intrinsic_name(instr) or instr.opcode.removesuffix("_e32").removesuffix("_e64")
    if "_INDIRECT_" in name:
        name = name.rpartition("_V")[0] + "_V*"
    decode_it = _DECODERS.get(name)
    return decode_it(instr, decoder) if decode_it else None


def modelled() -> list[str]:
    return sorted(name if name[0].isupper() else f"llvm.amdgcn.{name}" for name in _DECODERS)

"""AMDGPU's own generic opcodes, and its intrinsics.

Guarded by tests/execution/test_intrinsics.py.
"""

from importlib import import_module

from mir_analysis.backends.amdgcn.semantics.registers import intrinsic_name
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.wave import WaveAction
from mir_analysis.ir.machine import MachineInstr

#: The modules that decode, in the order in which they are asked. Each is imported on first use.
_MODULES = ("preloaded", "pointers", "across_lanes", "computing", "memory")


def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    if not intrinsic_name(instr) and not instr.opcode.startswith(("G_AMDGPU_", "G_ADDRSPACE_")):
        return None
    for module in _MODULES:
        action: WaveAction | None = import_module(f"{__name__}.{module}").decode(instr, decoder)
        if action:
            return action
    return None


def modelled() -> list[str]:
    names = {name for each in _MODULES for name in import_module(f"{__name__}.{each}").modelled()}
    return sorted(
        name if name.startswith(("G_", "llvm.")) else f"llvm.amdgcn.{name}" for name in names
    )

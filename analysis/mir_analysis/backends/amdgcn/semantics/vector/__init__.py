"""The vector ALU. An instruction is a base operation from a table, in one of many encodings.

Guarded by tests/execution/test_vector.py.
"""

from mir_analysis.backends.amdgcn.semantics.vector import packed
from mir_analysis.backends.amdgcn.semantics.vector.actions import ACTION_DECODERS, single_action
from mir_analysis.backends.amdgcn.semantics.vector.compares import COMPARES
from mir_analysis.backends.amdgcn.semantics.vector.computation import SPECIAL_COMPUTATIONS
from mir_analysis.backends.amdgcn.semantics.vector.dual import dual_action
from mir_analysis.backends.amdgcn.semantics.vector.float8_operations import FLOAT8_COMPUTATIONS
from mir_analysis.backends.amdgcn.semantics.vector.instruction import vector_instr
from mir_analysis.backends.amdgcn.semantics.vector.operations import (
    operation_named,
    operation_names,
)
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.wave import WaveAction
from mir_analysis.ir.machine import MachineInstr

__all__ = ["decode", "modelled", "operation_named"]


def decode(instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
    if instr.desc is None:
        return None
    if instr.opcode.startswith("V_DUAL_"):
        return dual_action(instr, instr.desc, decoder)
    vector = vector_instr(instr, instr.desc, decoder)
    return ACTION_DECODERS.get(vector.base, single_action)(vector)


def modelled() -> list[str]:
    """Base opcodes. A few are regular forms that no CPU has, such as V_MED3_U64."""
    names = {*operation_names(), *SPECIAL_COMPUTATIONS, *ACTION_DECODERS, *packed.opcodes()}
    names.update(FLOAT8_COMPUTATIONS)
    return sorted(names - set(COMPARES) | {"V_CMP_*", "V_CMPX_*", "V_DUAL_*"})

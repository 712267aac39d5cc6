"""What a function owes its caller, and what it may assume of its addresses.

Guarded by tests/comparison/test_verdicts.py.
"""

import re

from mir_analysis.backends.amdgcn.semantics.frames import StackFrame
from mir_analysis.backends.amdgcn.semantics.memory.descriptors import DescriptorReader
from mir_analysis.execution.memory import WaveAccess
from mir_analysis.execution.wave import Wave
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand

_HANDING_ON = re.compile(r"S_ENDPGM|S_NOP|SI_RETURN|S_SETPC_B64|SI_WHOLE_WAVE_FUNC_RETURN")
_STATE = re.compile(r"\$(exec|mode|noreg|flat_scr|[sf]p_reg|private_rsrc_reg)")
#: The return address, and the pointers to the stack, the frame and its base.
_CALL_STATE = re.compile(r"\$sgpr3[0-4](_|$)")
_GLOBAL_BYTES = 1 << 48
_LDS_BYTES = 160 << 10


def returns_to_caller(instr: MachineInstr) -> bool:
    return instr.opcode == "SI_RETURN" or instr.opcode.startswith("S_SETPC")


def handed_on(instr: MachineInstr) -> list[MachineOperand]:
    if not _HANDING_ON.match(instr.opcode):
        return []
    return [
        operand
        for operand in instr.operands
        if operand.is_register
        and (operand.flags.is_implicit or instr.opcode.startswith("SI_RETURN"))
        and not operand.flags.is_def
        and not _STATE.match(operand.name)
        and not (returns_to_caller(instr) and _CALL_STATE.match(operand.name))
    ]


def is_stray(wave: Wave, instr: MachineInstr, access: WaveAccess) -> bool:
    decoder, end = wave.frame.code.decoder, int(access.addresses.max()) + access.size
    if access.memory is wave.private_memory:
        return end > decoder.shared(StackFrame).end(wave)
    if access.memory is wave.group.shared_memory:
        return end > (wave.group.shared_memory.regions[0].end or _LDS_BYTES)
    if operand := instr.named("srsrc"):
        # Accesses are merged on the assumption that a buffer is not swizzled.
        descriptor = DescriptorReader(operand, decoder)(wave)
        if descriptor.element_size or descriptor.adds_lane:
            return True
    return end > _GLOBAL_BYTES

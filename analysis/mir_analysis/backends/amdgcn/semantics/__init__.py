"""What AMDGPU's instructions do, at every stage from generic code to final code."""

import re
from collections.abc import Callable
from importlib import import_module

from mir_analysis.backends.amdgcn.semantics import address_spaces, control, registers
from mir_analysis.backends.amdgcn.semantics.wave_modes import WholeWaveMode
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.launch import Dimensions
from mir_analysis.execution.machine import Execution
from mir_analysis.execution.memory import WaveAccess
from mir_analysis.execution.operation import Operation
from mir_analysis.execution.places import RegisterPlace, Storage, ValueReader
from mir_analysis.execution.values import LaneSet, Value, Words
from mir_analysis.execution.wave import Wave, WaveAction, WorkGroup
from mir_analysis.ir.machine import MachineBasicBlock, MachineFunction, MachineInstr
from mir_analysis.ir.operands import MachineOperand
from mir_analysis.target.records import Register
from mir_analysis.target.tables import Target

#: The modules here that have a `decode`, and the opcodes for which each is asked, in this order.
#: A module is imported when it is first needed.
FAMILIES = {
    "control": r"S_|SI_|G_BRCOND|G_INTRINSIC|WAVE_BARRIER|SCHED_|IGLP_|ATOMIC_FENCE|V_NOP"
    r"|(WAIT_)?ASYNCMARK",
    "calls": r"(G_)?SI_(CALL|TCRETURN|PC_ADD)|S_(GET|SET|SWAP)PC|ADJCALLSTACK|GET_GROUPSTATIC"
    r"|G_(DYN_)?STACK|G_AMDGPU_WAVE_ADDRESS",
    "memory": r"(GLOBAL|FLAT|SCRATCH|T?BUFFER|DS)_|S_(BUFFER|LOAD|STORE|ATOMIC|SCRATCH)|SI_SPILL_",
    "matrix": r"V_(S?MFMA|WMMA)|G_INTRINSIC",
    "lanes": r"V_|S_|SI_|DS_|(ENTER|EXIT|STRICT|SOFT)_|WQM|WWM_|WAVE_REDUCE_|G_INTRINSIC",
    "scalar": r"S_|SI_INIT_|COPY$",
    "vector": r"V_|AV_",
    "intrinsics": r"G_",
}


class AmdgpuSemantics:
    def __init__(self, target: Target) -> None:
        self.wave_size = registers.wave_size(target)
        self.exec_register = "$exec" if self.wave_size == 64 else "$exec_lo"
        self._storage = registers.VirtualStorage()
        self._whole_wave_mode = WholeWaveMode()

    def decode(self, instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
        for family, opcodes in FAMILIES.items():
            if re.match(opcodes, instr.opcode):
                module = import_module(f"{__name__}.{family}")
                action: WaveAction | None = module.decode(instr, decoder)
                if action:
                    return action
        return None

    def in_its_lanes(self, instr: MachineInstr, action: WaveAction, decoder: Decoder) -> WaveAction:
        return self._whole_wave_mode.applied(instr, action, decoder)

    def block_entry(self, block: MachineBasicBlock, decoder: Decoder) -> WaveAction | None:
        return control.block_entry(block, decoder)

    def operand_type(self, instr: MachineInstr, position: int) -> str | None:
        from mir_analysis.backends.amdgcn.semantics.operand_types import operand_type

        return operand_type(instr, position, self.wave_size)

    def is_kernel(self, execution: Execution) -> bool:
        from mir_analysis.backends.amdgcn.semantics.kernel_arguments import is_kernel

        return is_kernel(execution.program.entry.function.context, execution.launch)

    def allowed_group_size(self, function: MachineFunction, work_items: int) -> Dimensions:
        from mir_analysis.backends.amdgcn.semantics.dispatch import allowed_group_size

        return allowed_group_size(function.context, work_items)

    def argument_values(self, execution: Execution) -> list[bytes | None]:
        from mir_analysis.backends.amdgcn.semantics.kernel_arguments import argument_values

        return argument_values(execution)

    def handed_on(self, instr: MachineInstr) -> list[MachineOperand]:
        from mir_analysis.backends.amdgcn.semantics.contracts import handed_on

        return handed_on(instr)

    def returns_to_caller(self, instr: MachineInstr) -> bool:
        from mir_analysis.backends.amdgcn.semantics.contracts import returns_to_caller

        return returns_to_caller(instr)

    def is_stray(self, wave: Wave, instr: MachineInstr, access: WaveAccess) -> bool:
        from mir_analysis.backends.amdgcn.semantics.contracts import is_stray

        return is_stray(wave, instr, access)

    def physical_place(self, register: Register) -> RegisterPlace:
        return registers.physical_place(register)

    def virtual_storage(self, name: str, function: MachineFunction) -> Storage:
        return self._storage.of(name, function)

    def address_reader(self, operand: MachineOperand, decoder: Decoder) -> ValueReader:
        from mir_analysis.backends.amdgcn.semantics.symbols import address_reader

        return address_reader(operand, decoder)

    def prepare(self, execution: Execution) -> Callable[[Dimensions], WorkGroup]:
        from mir_analysis.backends.amdgcn.semantics.dispatch import prepare

        return prepare(execution)

    def load(
        self, wave: Wave, space: int, address: Value, size: int, lanes: LaneSet | None = None
    ) -> Words:
        return address_spaces.load(wave, space, address, size, lanes)

    def store(
        self,
        wave: Wave,
        space: int,
        address: Value,
        size: int,
        words: Words,
        lanes: LaneSet | None = None,
    ) -> None:
        address_spaces.store(wave, space, address, size, words, lanes)

    def atomic(
        self, wave: Wave, space: int, address: Value, update: Operation, *data: Value
    ) -> Value:
        return address_spaces.atomic(wave, space, address, update, data)

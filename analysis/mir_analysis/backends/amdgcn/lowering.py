"""What AMDGPU needs of the passes that take code out of SSA form."""

from mir_analysis.backends.amdgcn.register_files import kind_of, writes_exec
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.regalloc.lowering.rules import LoweringRules
from mir_analysis.target.records import RegisterClass
from mir_analysis.target.tables import Target

_TERMINATOR_MOVES = {32: "S_MOV_B32_term", 64: "S_MOV_B64_term"}


class AmdgpuLowering(LoweringRules):
    def allocatable_class(self, target: Target, selected: RegisterClass) -> RegisterClass:
        if selected.name != "vreg_1":
            return selected
        is_narrow = target.has_feature("wavefrontsize32")
        return target.register_class("sreg_32" if is_narrow else "sreg_64") or selected

    def is_scalar(self, register_class: RegisterClass) -> bool:
        return kind_of(register_class) == "sgpr"

    def restores_lanes(self, instr: MachineInstr) -> bool:
        if instr.opcode.startswith("S_OR_"):
            return writes_exec(instr.operands)
        return instr.opcode == "SI_END_CF"

    def terminator_copy(self, size_bits: int) -> str:
        return _TERMINATOR_MOVES.get(size_bits, "COPY")

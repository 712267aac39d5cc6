"""What lowering asks of a backend."""

from mir_analysis.ir.machine import MachineInstr
from mir_analysis.target.records import RegisterClass
from mir_analysis.target.tables import Target


class LoweringRules:
    """The answers for a backend whose every register holds one value."""

    def allocatable_class(self, target: Target, selected: RegisterClass) -> RegisterClass:
        """The class that takes the place of one that only instruction selection uses."""
        return selected

    def is_scalar(self, register_class: RegisterClass) -> bool:
        """Whether a copy of such a register does the same whichever lanes are active."""
        return True

    def restores_lanes(self, instr: MachineInstr) -> bool:
        """Whether it makes the lanes that meet in its block active again."""
        return False

    def terminator_copy(self, size_bits: int) -> str:
        """The opcode of a copy that may stand between terminators."""
        return "COPY"

"""Values that are cheaper to compute again than to reload."""

from bisect import bisect_left

from mir_analysis.cancel import checkpoint
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.regalloc.intervals import UnitIntervals, VirtReg
from mir_analysis.regalloc.program import NumberedFunction

_NOT_PURE = frozenset({"may_store", "has_side_effects", "is_call", "is_terminator"})


class Rematerializer:
    """For each such value, the point of the instruction to repeat."""

    def __init__(self, program: NumberedFunction, intervals: UnitIntervals) -> None:
        self._program, self._values = program, intervals.values
        self._constant = {"$noreg", *program.env.constant_registers(program.function.instructions)}
        self.points: dict[VirtReg, int] = {}
        self._writes = {
            value: [point for point, access in value.accesses.items() if access.written]
            for value in intervals.values.values()
        }
        for value, written in self._writes.items():
            checkpoint()
            if len(written) == 1 and self._is_repeatable(value, written[0]):
                self.points[value] = written[0]
                value.is_cheap = not self.inputs(value)

    def instruction(self, value: VirtReg) -> MachineInstr:
        return self._program.points[self.points[value]].members[0]

    def inputs(self, value: VirtReg) -> list[VirtReg]:
        operands = self.instruction(value).operands[1:]
        return [self._values[op.name] for op in operands if op.is_virtual and not op.flags.is_undef]

    def _is_repeatable(self, value: VirtReg, point: int) -> bool:
        instruction, *rest = self._program.points[point].members
        opcode = instruction.desc
        if rest or opcode is None or not opcode.is_rematerializable or _NOT_PURE & opcode.flags:
            return False
        if opcode.may_raise_fp_exception and "nofpexcept" not in instruction.flags:
            return False
        if opcode.may_load and not (
            self._program.env.can_rematerialize_load(opcode) and _is_invariant(instruction)
        ):
            return False
        result, *operands = instruction.operands
        if result.name != value.name or value.accesses[point].before:
            return False
        for operand in (op for op in operands if op.is_register):
            if operand.flags.is_def or operand.name == value.name:
                return False
            if operand.is_virtual:
                # An input must keep its value for as long as the result lives.
                writes = self._writes[self._values[operand.name]]
                spans = ((first // 2, end // 2) for first, end, _ in value.segments)
                if any(bisect_left(writes, a) < bisect_left(writes, b) for a, b in spans):
                    return False
            elif operand.name not in self._constant:
                return False
        return all(mark.token("DEBUG_LOCATION") for mark in instruction.marks)


def _is_invariant(load: MachineInstr) -> bool:
    flags = [access.words("MEMORY_FLAG") for access in load.memory]
    return bool(flags) and all("invariant" in each and "volatile" not in each for each in flags)

"""A function's stack frame, and what its prologue would do where it has none yet.

The stack grows upward. A frame has the incoming stack arguments and then the local objects, and
the stack pointer is above them. Guarded by tests/execution/test_calls.py.
"""

from functools import cached_property

from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.ir_data import aligned
from mir_analysis.execution.places import ValueReader
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import constant, constant_words, ones
from mir_analysis.execution.wave import Wave
from mir_analysis.ir.operands import MachineOperand
from mir_analysis.syntax.nodes import Kind
from mir_analysis.target.tables import Target

#: Base 0, no bounds, and ADD_TID_ENABLE, which gives each lane addresses of its own.
SCRATCH_DESCRIPTOR = constant_words((1 << 23 << 32 | ones(32)) << 64, 4)
_STACK_ALIGNMENT = 16
_MOST_OUTGOING_BYTES = 4096


def has_flat_scratch(target: Target) -> bool:
    return any(map(target.has_feature, ("architected-flat-scratch", "enable-flat-scratch")))


class StackFrame:
    """Get it from `decoder.shared(StackFrame)`. Addresses are a lane's, in bytes."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._header = decoder.function.context.header
        #: With buffer instructions, the stack pointer counts the bytes of all lanes.
        self.scale = 1 if has_flat_scratch(decoder.target) else decoder.wave_size
        self.stack_pointer = self._cells("stackPtrOffsetReg", "$sp_reg")[0]
        self.frame_pointer = self._cells("frameOffsetReg", "$fp_reg")[0]
        self.descriptor = self._cells("scratchRSrcReg", "$private_rsrc_reg")
        incoming = self._header.fixed_stack.values()
        self.argument_bytes = max([0, *(each.offset + each.size for each in incoming)])
        local = self._header.stack.values()
        self._alignment = max([_STACK_ALIGNMENT, *(each.alignment or 1 for each in local)])

    @cached_property
    def is_lowered(self) -> bool:
        """Whether the prologue and the epilogue are there. No property of a function says so."""
        function = self._decoder.function
        opcodes = {instr.opcode for instr in function.instructions}
        if "ADJCALLSTACKUP" in opcodes:
            return False
        if (
            "S_SETPC_B64_return" not in opcodes
            and not self._header.frame_info.get("stackSize").integer
        ):
            return False
        if not (self._header.stack or self._header.fixed_stack):
            return True
        code = (instr for instr in function.instructions if not instr.is_debug)
        return all(op.kind is not Kind.FRAME_INDEX for instr in code for op in instr.operands)

    def enter(self, wave: Wave, base: int) -> None:
        """Sets the registers as a call leaves them and, if there is no prologue, as it would."""
        top = base if self.is_lowered else self._locals_start(wave, base) + self._layout[1]
        self.move_top(wave, top)
        if not self.is_lowered:
            wave.physical[self.frame_pointer] = constant(base * self.scale)

    def top(self, wave: Wave) -> int:
        """The address that the stack pointer stands for."""
        return wave.number(wave.physical[self.stack_pointer], "the stack pointer") // self.scale

    def end(self, wave: Wave) -> int:
        """An address above all of the frame, and above the arguments of the calls that it makes."""
        info = self._header.frame_info
        outgoing = _MOST_OUTGOING_BYTES if info.get("hasCalls").boolean else 0
        if not self.is_lowered:
            return self.top(wave) + outgoing
        size = info.get("stackSize").integer or 0
        return self._locals_start(wave, wave.frame.stack_base) + size + outgoing

    def move_top(self, wave: Wave, address: int) -> None:
        wave.physical["sp_reg"] = wave.physical[self.stack_pointer] = constant(address * self.scale)

    def address_reader(self, operand: MachineOperand) -> ValueReader:
        number = operand.value or 0
        is_fixed = operand.name.startswith("%fixed-stack")
        if number not in (self._header.fixed_stack if is_fixed else self._header.stack):
            raise NotModelled(f"{operand.name} is not declared")
        offset = self._header.fixed_stack[number].offset if is_fixed else self._layout[0][number]

        def start(wave: Wave) -> int:
            base = wave.frame.stack_base
            return base if is_fixed else self._locals_start(wave, base)

        return lambda wave: constant(start(wave) + offset)

    def _locals_start(self, wave: Wave, base: int) -> int:
        return aligned(base + self.argument_bytes + wave.execution.frame_padding, self._alignment)

    @cached_property
    def _layout(self) -> tuple[dict[int, int], int]:
        """The offset of each local object, and the size of them all."""
        objects = self._header.stack
        # Once objects have a `local-offset`, code reaches one from the address of another.
        given = {number: each.node.get("local-offset").integer for number, each in objects.items()}
        offsets = {number: offset for number, offset in given.items() if offset is not None}
        size = max([0, *(offset + objects[number].size for number, offset in offsets.items())])
        for number, each in objects.items():
            if number not in offsets:
                offsets[number] = aligned(size, each.alignment or 4)
                size = offsets[number] + each.size
        return offsets, aligned(size, _STACK_ALIGNMENT)

    def _cells(self, key: str, default: str) -> tuple[str, ...]:
        name = self._header.machine_function_info.get(key).text
        operand = self._decoder.physical(name if name not in ("", "$noreg") else default)
        return self._decoder.place(operand).cells

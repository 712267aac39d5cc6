"""What the interpreter asks of a backend. `Backend.semantics` makes one for a function's target."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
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


class Semantics(Protocol):
    wave_size: int
    #: The register that says which lanes are active, such as `$exec`.
    exec_register: str

    def decode(self, instr: MachineInstr, decoder: Decoder) -> WaveAction | None:
        """None for an opcode that means what it does on every target, or that is not modelled."""

    def in_its_lanes(self, instr: MachineInstr, action: WaveAction, decoder: Decoder) -> WaveAction:
        """`action`, run in other lanes than the active ones if a later pass will arrange that."""

    def block_entry(self, block: MachineBasicBlock, decoder: Decoder) -> WaveAction | None:
        """What an instruction further down does at the top of its block, once it is expanded."""

    def operand_type(self, instr: MachineInstr, position: int) -> str | None:
        """For showing a value: `f32` or another float type, `int`, `hex` or `mask`.

        It is `moved` if the operand has the type of the instruction's other `moved` operands.
        """

    def is_kernel(self, execution: Execution) -> bool:
        """A kernel's pointers are to separate buffers, and its shared memory ends with it."""

    def allowed_group_size(self, function: MachineFunction, work_items: int) -> Dimensions:
        """The size nearest to `work_items` that the function's attributes allow."""

    def argument_values(self, execution: Execution) -> list[bytes | None]:
        """The bytes of each of a kernel's arguments, given or made up. None if it is undefined."""

    def handed_on(self, instr: MachineInstr) -> list[MachineOperand]:
        """The results that a return passes to its caller, or that a test's no-op keeps alive."""

    def returns_to_caller(self, instr: MachineInstr) -> bool:
        """Whether it returns to code that goes on with the lanes that are active."""

    def is_stray(self, wave: Wave, instr: MachineInstr, access: WaveAccess) -> bool:
        """Whether a compiler may assume that no such access is made, as it is out of range."""

    def physical_place(self, register: Register) -> RegisterPlace: ...

    def virtual_storage(self, name: str, function: MachineFunction) -> Storage: ...

    def address_reader(self, operand: MachineOperand, decoder: Decoder) -> ValueReader:
        """The value of a frame index, a global or another operand that stands for an address."""

    def prepare(self, execution: Execution) -> Callable[[Dimensions], WorkGroup]:
        """Fills the run's memory, and gives the function that starts a work-group's waves."""

    def load(
        self, wave: Wave, space: int, address: Value, size: int, lanes: LaneSet | None = None
    ) -> Words:
        """`size` bytes for each of `lanes`, or each active one. `space` is as LLVM numbers it."""

    def store(
        self,
        wave: Wave,
        space: int,
        address: Value,
        size: int,
        words: Words,
        lanes: LaneSet | None = None,
    ) -> None: ...

    def atomic(
        self, wave: Wave, space: int, address: Value, update: Operation, *data: Value
    ) -> Value:
        """Gives what each lane found. `update` comes from `atomics.atomic_operation`."""

"""All that the allocator asks of a backend about one function, after regalloc2's `MachineEnv`.

`Backend.machine_env` makes it. Starts, widths and sets of units are those of `RegUnits`.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import MachineOperand
from mir_analysis.regalloc.budget import Budget, Resources
from mir_analysis.regalloc.units import Order, RegUnits
from mir_analysis.target.records import Opcode, RegisterClass
from mir_analysis.target.tables import Target


class SpillSlot(NamedTuple):
    """A new stack object, with the fields of its YAML entry."""

    size: int
    alignment: int
    stack_id: str = "default"


class SpillAccess(NamedTuple):
    """A save or a reload of the register at `start`, which holds all or a part of `vreg`.

    `register` is a definition for a reload and a use for a save. `slot` is the frame index.
    """

    vreg: str
    start: int
    width: int
    register: MachineOperand
    slot: MachineOperand


class MachineEnv(Protocol):
    target: Target
    units: RegUnits
    budget: Budget
    #: The units that are within the budget and not reserved.
    allocatable: int
    copy_opcodes: frozenset[str]
    #: The files of the classes that are `is_vector`.
    vector_files: tuple[str, ...]

    # Registers

    def register_name(self, start: int, width: int) -> str:
        """With its `$`."""

    def allocation_order(self, register_class: RegisterClass) -> Order:
        """Without reserved registers, and with the callee-saved ones last."""

    def files_of(self, register_class: RegisterClass) -> tuple[str, ...]:
        """The files that its registers are in."""

    def is_vector(self, register_class: RegisterClass) -> bool:
        """Whether its copies and spills move only the lanes of the threads that are active."""

    # Instructions

    def is_block_prologue(self, instr: MachineInstr) -> bool:
        """Whether, at the top of a block, it must come before any copy or spill of a vector."""

    def accepts_superclass(self, instr: MachineInstr, vreg: str) -> bool:
        """Whether it can have the register anywhere in its largest legal superclass."""

    def constant_registers(self, instructions: Iterable[MachineInstr]) -> set[str]:
        """The physical registers that a rematerialized instruction of this function may read."""

    def can_rematerialize_load(self, opcode: Opcode) -> bool:
        """Given that what it loads is invariant."""

    def copy_opcode(self, vreg: str) -> str:
        """For a copy between two parts of this register's range."""

    # Spills

    def spill_slot(self, width: int, is_vector: bool) -> SpillSlot:
        """The stack object that holds this many units."""

    def spill_code(self, access: SpillAccess, cause: MachineInstr) -> MachineInstr:
        """The save or the reload, derived from `cause`."""

    def taken_by_scalar_spills(self, slots: Sequence[SpillSlot]) -> int:
        """The vector units that llc sets aside for the scalars among these slots."""

    # The outcome

    def resources(self, used: int, slots: Sequence[SpillSlot], has_calls: bool) -> Resources:
        """`used` has the units that the function names or was given."""

    def why_waves_are_ignored(self) -> str | None:
        """If the budget is not for the number of waves that this environment was made for."""

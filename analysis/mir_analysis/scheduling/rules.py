"""What moving code asks of a backend."""

from abc import ABC, abstractmethod

from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.machine import MachineInstr

#: A bit for each kind of memory that overlaps no other kind.
MemoryKinds = int
ANY_MEMORY: MemoryKinds = 0xF


class SchedulingRules(ABC):
    """The tables do not show all the state of a machine, so there are no default answers."""

    #: The register files whose pressure matters most. A reordering lowers their sum first.
    critical_files: tuple[str, ...]
    #: The register that chooses which threads compute, and not what they compute.
    exec_register: str

    @abstractmethod
    def why_order_is_final(self, facts: FunctionFacts) -> str | None:
        """Why a move might break something that no operand shows, such as a count of waits."""

    @abstractmethod
    def boundary(self, instr: MachineInstr) -> str | None:
        """Why nothing may cross the instruction, as in `isSchedulingBoundary`: "writes EXEC"."""

    @abstractmethod
    def is_barrier(self, instr: MachineInstr) -> bool:
        """Whether the instruction's side effect is to order memory between threads."""

    @abstractmethod
    def memory_kinds(self, address_space: int) -> MemoryKinds:
        """The memory that a pointer into this address space can reach."""

    @abstractmethod
    def allows_rematerialization(self, facts: FunctionFacts) -> bool:
        """Whether a new virtual register of the same class can stand in for an old one."""

"""All that a function's instructions depend on outside its body."""

from dataclasses import dataclass, fields
from functools import cached_property

from mir_analysis.ir.header import Header
from mir_analysis.ir.opcodes import as_in_release
from mir_analysis.syntax.llvm_ir import IrFunction, IrModule
from mir_analysis.syntax.run_lines import RunLine
from mir_analysis.target.choice import TargetChoice
from mir_analysis.target.records import Opcode
from mir_analysis.target.tables import Target


@dataclass(frozen=True, eq=False)
class Context:
    """Stays the same object while only bodies are edited, so caches compare it by identity."""

    header: Header
    choice: TargetChoice
    module: IrModule | None
    run_line: RunLine | None
    #: With no embedded IR, llc makes up an IR function for each machine function.
    stand_ins: frozenset[str] = frozenset()

    @property
    def release(self) -> int:
        """The major version of the LLVM that the file is for."""
        return self.choice.release.number

    @cached_property
    def target(self) -> Target | None:
        return self.choice.target

    @cached_property
    def ir(self) -> IrFunction | None:
        name = self.header.name
        return self.module.function(name) if self.module and name is not None else None

    def opcode(self, name: str) -> Opcode | None:
        """With the operands that it has in the file's release, whichever the tables are of."""
        opcode = self.target.opcode(name) if self.target else None
        return opcode and as_in_release(opcode, self.release)

    def is_like(self, other: "Context") -> bool:
        return all(getattr(self, part.name) == getattr(other, part.name) for part in fields(self))

"""All that a function's instructions depend on outside its body."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property

from mir_analysis.ir.header import Header
from mir_analysis.ir.opcodes import as_in_release
from mir_analysis.syntax.llvm_ir import IrFunction, IrModule
from mir_analysis.syntax.run_lines import RunLine
from mir_analysis.target.choice import TargetChoice
from mir_analysis.target.records import Opcode
from mir_analysis.target.tables import Target

#: The question that going through all of a `StandInNames` asks. Any other is a name.
ALL_STAND_INS = ("all stand-ins",)


class StandInNames:
    """The names of a file's functions. Like an `IrModule`, it notes in `asked` what it is asked."""

    def __init__(self, names: set[str], asked: set[Hashable]) -> None:
        self._names, self._asked = names, asked

    def __contains__(self, name: object) -> bool:
        self._asked.add(name)
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        self._asked.add(ALL_STAND_INS)
        return iter(self._names)


@dataclass(frozen=True, eq=False)
class Context:
    """Stays the same object until something read from it changes, so caches compare identities."""

    header: Header
    choice: TargetChoice
    module: IrModule | None
    run_line: RunLine | None
    #: With no embedded IR, llc makes up an IR function for each machine function.
    stand_ins: StandInNames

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

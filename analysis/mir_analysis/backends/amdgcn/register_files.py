"""AMDGPU's three register files, and which of them a class draws on."""

from collections.abc import Iterable
from typing import NamedTuple

from mir_analysis.ir.registers import RegisterInfo
from mir_analysis.ir.types import Type
from mir_analysis.syntax.nodes import Operand
from mir_analysis.target.loading import units_of
from mir_analysis.target.records import RegisterClass
from mir_analysis.target.storage import TableFile
from mir_analysis.target.tables import Target

FILES = ("sgpr", "vgpr", "agpr")

# SIRCFlags in LLVM 22's SIDefines.h
HAS_VGPR, HAS_AGPR, HAS_SGPR = 1 << 2, 1 << 3, 1 << 4
_KINDS = {HAS_SGPR: "sgpr", HAS_AGPR: "agpr", HAS_VGPR | HAS_AGPR: "av"}


class Numbered(NamedTuple):
    """A 32-bit register. Loading all 1,400 as `Register`s would take longer than a small check."""

    file: str
    name: str
    id: int
    units: int

    @property
    def number(self) -> int:
        return int(self.name[len(self.file) :])


_numbered: dict[TableFile, list[Numbered]] = {}


def kind_of(register_class: RegisterClass) -> str:
    """A file, or "av" for either vector file. Like LLVM, counts any other mixture as "vgpr"."""
    return _KINDS.get(register_class.ts_flags & (HAS_VGPR | HAS_AGPR | HAS_SGPR), "vgpr")


def numbered_registers(target: Target) -> list[Numbered]:
    """Each file's 32-bit registers, without the special ones such as VCC.

    They are the same for every CPU, so one copy is kept.
    """
    if target.table not in _numbered:
        classes = {file: target.register_class(f"{file}_32") for file in FILES}
        _numbered[target.table] = [
            Numbered(file, row.name, row.number, units_of(row))
            for file, found in classes.items()
            if found
            for row in target.table.rows("register", found.member_ids)
            # In LLVM 24, SGPR_32 has the halves of VCC too.
            if row.name.startswith(file)
        ]
    return _numbered[target.table]


def ambient_units(target: Target) -> int:
    """The units of EXEC and MODE, which are reserved and which most instructions read."""
    return sum(register.units for register in map(target.register, ("exec", "mode")) if register)


def is_scalar(info: RegisterInfo) -> bool:
    """Whether a register is in the SGPR bank, which holds one value for the whole wave."""
    if info.register_class:
        is_boolean = info.type is not None and info.type.matches(Type(False, 1))
        return kind_of(info.register_class) == "sgpr" and not is_boolean
    return info.bank is not None and info.bank.name == "sgpr"


def writes_exec(operands: Iterable[Operand]) -> bool:
    return any(op.flags.is_def and op.name.startswith("$exec") for op in operands)

"""AMDGPU's three register files, and which of them a class draws on."""

from mir_analysis.target.records import Register, RegisterClass
from mir_analysis.target.storage import TableFile
from mir_analysis.target.tables import Target

FILES = ("sgpr", "vgpr", "agpr")

# SIRCFlags in LLVM 22's SIDefines.h
HAS_VGPR, HAS_AGPR, HAS_SGPR = 1 << 2, 1 << 3, 1 << 4
_KINDS = {HAS_SGPR: "sgpr", HAS_AGPR: "agpr", HAS_VGPR | HAS_AGPR: "av"}
_numbered: dict[TableFile, list[tuple[str, Register]]] = {}


def kind_of(register_class: RegisterClass) -> str:
    """A file, or "av" for either vector file. Like LLVM, counts any other mixture as "vgpr"."""
    return _KINDS.get(register_class.ts_flags & (HAS_VGPR | HAS_AGPR | HAS_SGPR), "vgpr")


def numbered_registers(target: Target) -> list[tuple[str, Register]]:
    """Each file's 32-bit registers, without the special ones such as VCC.

    They are the same for every CPU, and loading them all takes 50 ms, so one copy is kept.
    """
    if target.table not in _numbered:
        classes = {file: target.register_class(f"{file}_32") for file in FILES}
        _numbered[target.table] = [
            (file, register)
            for file, found in classes.items()
            if found
            for register in found.members
        ]
    return _numbered[target.table]


def ambient_units(target: Target) -> int:
    """The units of EXEC and MODE, which are reserved and which most instructions read."""
    return sum(register.units for register in map(target.register, ("exec", "mode")) if register)

"""AMDGPU's three register files, and which of them a class draws on."""

from mir_analysis.target.records import Register, RegisterClass
from mir_analysis.target.tables import Target

FILES = ("sgpr", "vgpr", "agpr")

# SIRCFlags in LLVM 22's SIDefines.h
HAS_VGPR, HAS_AGPR, HAS_SGPR = 1 << 2, 1 << 3, 1 << 4
_KINDS = {HAS_SGPR: "sgpr", HAS_AGPR: "agpr", HAS_VGPR | HAS_AGPR: "av"}


def kind_of(register_class: RegisterClass) -> str:
    """A file, or "av" for either vector file. Like LLVM, counts any other mixture as "vgpr"."""
    return _KINDS.get(register_class.ts_flags & (HAS_VGPR | HAS_AGPR | HAS_SGPR), "vgpr")


def numbered_registers(target: Target, file: str) -> tuple[Register, ...]:
    """The 32-bit registers of a file, without the special ones such as VCC."""
    register_class = target.register_class(f"{file}_32")
    return register_class.members if register_class else ()

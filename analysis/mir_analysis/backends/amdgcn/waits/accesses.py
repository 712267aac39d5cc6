"""What each kind of memory instruction leaves running: its counters, queues and registers."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto

from mir_analysis.backends.amdgcn.encoding import (
    DS,
    EXP,
    FLAT,
    FLAT_GLOBAL,
    FLAT_SCRATCH,
    GWS,
    IMAGE,
    LDSDIR,
    MTBUF,
    MUBUF,
    SMRD,
    VSAMPLE,
)
from mir_analysis.backends.amdgcn.waits.counters import WaitCounters
from mir_analysis.ir.machine import Origin
from mir_analysis.syntax.nodes import Instruction
from mir_analysis.target.records import Opcode
from mir_analysis.target.tables import Target

_VMEM = MUBUF | MTBUF | IMAGE | FLAT
_ADDRESS_SPACE = re.compile(r"\baddrspace (\d+)")
_GENERIC_SPACE, _LDS_SPACE = 0, 3
_ALWAYS_GDS = ("DS_ORDERED_COUNT", "DS_ADD_GS_REG_RTN", "DS_SUB_GS_REG_RTN")
_SAMPLER_OPCODES = ("IMAGE_SAMPLE", "IMAGE_GATHER", "IMAGE_GET_LOD", "IMAGE_MSAA_LOAD")
_SCALAR_CONTROL = (
    "S_SENDMSG",
    "S_GET_BARRIER_STATE",
    "S_BARRIER_SIGNAL_ISFIRST",
    "S_BARRIER_LEAVE",
)
_FIRST_POSITION_TARGET, _FIRST_PARAMETER_TARGET = 12, 32


class AccessKind(Enum):
    LOAD = auto()
    LDS_WRITE = auto()
    #: A load from memory straight into LDS.
    LDS_DMA = auto()
    #: It reads its registers after it is issued, so they must not be written meanwhile.
    EXPORT = auto()
    #: A store, a message or a cache operation, which only takes a place on its counter.
    OTHER = auto()
    #: Stands for whatever a caller, a callee or inline assembly may have left running.
    UNSEEN = auto()


@dataclass(frozen=True, eq=False, slots=True)
class CountedAccess:
    """An instruction's place on one counter. A flat access has two.

    `queue` names the accesses with which it finishes in order, and is None if there are none.
    `units` are the register units that it writes, or that an export reads. Loads with the same
    `write_order` write their registers in order. One that stands for several, such as the
    caller's, may have no `origin`.
    """

    origin: Origin | None
    kind: AccessKind
    counter: str
    queue: str | None = None
    units: int = 0
    write_order: str | None = None


def is_counted(opcode: Opcode) -> bool:
    is_memory = opcode.ts_flags & (_VMEM | DS | SMRD | EXP | LDSDIR)
    return bool(is_memory) or opcode.name.startswith(_SCALAR_CONTROL)


def accesses_of(
    origin: Origin, opcode: Opcode, target: Target, counters: WaitCounters
) -> list[CountedAccess]:
    """For an opcode that `is_counted`."""
    flags = opcode.ts_flags
    written = _explicit_units(origin.sample, target, is_def=True)
    kind = AccessKind.LOAD if written else AccessKind.OTHER
    if flags & _VMEM:
        return _vector_accesses(origin, opcode, written, target, counters)
    if flags & DS:
        is_gds = flags & GWS or opcode.name in _ALWAYS_GDS or immediate(origin, opcode, "gds")
        queue = "gds" if is_gds else "lds"
        if opcode.may_store and not is_gds:
            kind = AccessKind.LDS_WRITE
        return [CountedAccess(origin, kind, counters.lds, queue, written, queue)]
    if flags & LDSDIR:
        return [CountedAccess(origin, kind, "expcnt", "parameter load", written, "parameter load")]
    if flags & EXP:
        read = _explicit_units(origin.sample, target, is_def=False)
        queue = _export_queue(immediate(origin, opcode, "tgt") or 0)
        return [CountedAccess(origin, AccessKind.EXPORT, "expcnt", queue, read)]
    is_message = opcode.name.startswith("S_SENDMSG")
    return [
        CountedAccess(origin, kind, counters.scalar, "message" if is_message else None, written)
    ]


def immediate(origin: Origin, opcode: Opcode, name: str) -> int | None:
    position = opcode.operand_index(name)
    operands = () if position is None else origin.parsed.operands[position:]
    return operands[0].value if operands else None


def units_of(name: str, target: Target) -> int:
    """The register units of a name such as `$vgpr0`. The null register has none."""
    is_physical = name.startswith("$") and not name.startswith("$sgpr_null")
    register = target.register(name[1:]) if is_physical else None
    return register.units if register else 0


def _vector_accesses(
    origin: Origin, opcode: Opcode, written: int, target: Target, counters: WaitCounters
) -> list[CountedAccess]:
    name, flags = opcode.name, opcode.ts_flags
    if "ASYNC" in name or "PREFETCH" in name:
        return []
    kind = AccessKind.LOAD if written else AccessKind.OTHER
    counter, path = counters.load, "memory"
    if "_LOAD_" in name and "_LDS_" in name:
        kind = AccessKind.LDS_DMA
    elif name.startswith("IMAGE_BVH"):
        counter, path = counters.bvh, "bvh"
    elif flags & VSAMPLE or name.startswith(_SAMPLER_OPCODES):
        counter, path = counters.sample, "sampler"
    elif name.startswith(("GLOBAL_WB", "BUFFER_WBL2")) or (opcode.may_store and not written):
        counter = counters.store
    elif name.startswith("BUFFER_") and not opcode.may_load:
        # A cache invalidation is on the counter, but nothing may rely on its place there.
        return [CountedAccess(origin, kind, counter)]
    # From gfx12, loads are counted off in order but may write their registers in any.
    write_order = path if counters.gfx < 12 else None
    in_memory = CountedAccess(origin, kind, counter, counter, written, write_order)
    is_flat = name.startswith("FLAT_") and not flags & (FLAT_GLOBAL | FLAT_SCRATCH)
    if not is_flat or target.has_feature("tgsplit"):
        return [in_memory]
    return _flat_accesses(in_memory, origin, opcode, counters)


def _flat_accesses(
    in_memory: CountedAccess, origin: Origin, opcode: Opcode, counters: WaitCounters
) -> list[CountedAccess]:
    """A flat address may be in memory or in LDS, which have different counters."""
    spaces = _address_spaces(origin.parsed)
    if spaces.isdisjoint((_GENERIC_SPACE, _LDS_SPACE)):
        return [in_memory]
    in_lds = replace(in_memory, counter=counters.lds, queue="lds", write_order=None)
    if spaces == {_LDS_SPACE}:
        return [replace(in_lds, kind=AccessKind.LDS_WRITE) if opcode.may_store else in_lds]
    if counters.gfx >= 10:
        return [in_memory, in_lds]
    # Before gfx10, an access that may go either way is in order with neither queue.
    return [replace(in_memory, queue=None), replace(in_lds, queue=None)]


def _address_spaces(instruction: Instruction) -> set[int]:
    found = (_ADDRESS_SPACE.search(operand.text) for operand in instruction.memory)
    return {int(match[1]) if match else _GENERIC_SPACE for match in found} or {_GENERIC_SPACE}


def _export_queue(export_target: int) -> str:
    if export_target >= _FIRST_PARAMETER_TARGET:
        return "parameter export"
    return "position export" if export_target >= _FIRST_POSITION_TARGET else "colour export"


def _explicit_units(instruction: Instruction, target: Target, *, is_def: bool) -> int:
    units = 0
    for operand in instruction.operands:
        flags = operand.flags
        if flags.is_def == is_def and not flags.is_implicit and (is_def or not flags.is_undef):
            units |= units_of(operand.name, target)
    return units

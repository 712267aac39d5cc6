"""Which instructions of a block must keep their order, and why.

Invariant: `dependence` and `predecessors` agree, because both read only a `Footprint`. Where it is
not known whether two accesses overlap, they do. Guarded by tests/ide/test_moving.py.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from mir_analysis.cancel import checkpoint
from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.ir.context import Context
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.operands import LaneMask, MachineOperand
from mir_analysis.scheduling.rules import ANY_MEMORY, SchedulingRules
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.target.records import bits

#: A footprint tracks these two as if they were registers. The lanes of memory are `MemoryKinds`.
MEMORY, SIDE_EFFECTS = "memory", "side effects"

_WIDEST_MASK = (1 << 64) - 1
_ADDRESS_SPACE = re.compile(r"\baddrspace (\d+)")
_ORDERED = re.compile(r"\b(volatile|unordered|monotonic|acquire|release|acq_rel|seq_cst)\b")
_MARKERS = ("LIFETIME_", "ADJCALLSTACK", "PSEUDO_PROBE", "CONVERGENCECTRL_", "G_PHI")


@dataclass
class Footprint:
    """The lanes that an instruction touches, by register. `PHYSICAL` has register units.

    `dead` has the units that it only writes as `dead`: two such writes may change places. An
    `undef` definition writes only its own lanes, since the flag is set anew after a move.
    `boundary` says why nothing crosses the instruction.
    """

    boundary: str | None
    reads: dict[str, LaneMask] = field(default_factory=dict)
    writes: dict[str, LaneMask] = field(default_factory=dict)
    dead: LaneMask = 0


class DependenceKind(Enum):
    DATA = auto()
    ANTI = auto()
    OUTPUT = auto()


class Dependence(NamedTuple):
    kind: DependenceKind
    resource: str
    lanes: LaneMask


def footprint(instr: MachineInstr, rules: SchedulingRules) -> Footprint:
    """What an instruction touches. It must be one of the text, as it is cached by its origin."""
    known = _footprints(instr.origin.chunk, instr.context)
    if instr.origin.place not in known:
        known[instr.origin.place] = _footprint(instr, rules)
    return known[instr.origin.place]


def resource_of(operand: MachineOperand) -> str:
    return operand.name if operand.is_virtual else PHYSICAL


def dependence(first: Footprint, second: Footprint) -> Dependence | None:
    """What keeps `second` below `first`, boundaries apart. Registers are named before memory."""
    pairs = (
        (DependenceKind.DATA, first.writes, second.reads),
        (DependenceKind.ANTI, first.reads, second.writes),
        (DependenceKind.OUTPUT, first.writes, second.writes),
    )
    found = []
    for kind, earlier, later in pairs:
        for resource, lanes in earlier.items():
            shared = lanes & later.get(resource, 0)
            if kind is DependenceKind.OUTPUT and resource == PHYSICAL:
                shared &= ~(first.dead & second.dead)
            if shared:
                found.append(Dependence(kind, resource, shared))
    return min(found, key=lambda each: each.resource in (MEMORY, SIDE_EFFECTS), default=None)


class _LaneAccess(Enum):
    READ = auto()
    DEAD_WRITE = auto()
    WRITE = auto()


def predecessors(footprints: Sequence[Footprint]) -> list[set[int]]:
    """For each instruction, enough of the earlier ones to imply all that it must follow."""
    edges: list[set[int]] = []
    # For each lane, its latest run of accesses that may change places, and the run before it.
    runs: dict[tuple[str, int], tuple[_LaneAccess, list[int], list[int]]] = {}
    boundary = 0
    for index, each in enumerate(footprints):
        checkpoint()
        before = set(range(boundary, index)) if each.boundary else set()
        if each.boundary:
            boundary = index
        elif footprints[boundary].boundary:
            before.add(boundary)
        for lane, access in _accesses(each).items():
            last, run, earlier = runs.get(lane, (_LaneAccess.WRITE, [], []))
            if access is _LaneAccess.WRITE or access is not last:
                run, earlier = [], run
                runs[lane] = access, run, earlier
            run.append(index)
            before.update(earlier)
        edges.append(before)
    return edges


def _accesses(each: Footprint) -> dict[tuple[str, int], _LaneAccess]:
    found = {
        (name, bit): _LaneAccess.READ for name, mask in each.reads.items() for bit in bits(mask)
    }
    for name, mask in each.writes.items():
        for bit in bits(mask):
            is_dead = name == PHYSICAL and each.dead >> bit & 1 and (name, bit) not in found
            found[name, bit] = _LaneAccess.DEAD_WRITE if is_dead else _LaneAccess.WRITE
    return found


@per_chunk
def _footprints(_chunk: Chunk, _context: Context) -> dict[int, Footprint]:
    return {}


def _footprint(instr: MachineInstr, rules: SchedulingRules) -> Footprint:
    found = Footprint(_boundary(instr, rules))
    if instr.is_debug:
        return found
    live = 0
    for operand in instr.operands:
        resource = resource_of(operand)
        limit = _WIDEST_MASK if operand.is_virtual else -1
        if operand.reads and not instr.is_phi:
            found.reads[resource] = found.reads.get(resource, 0) | operand.reads & limit
        if operand.writes:
            found.writes[resource] = found.writes.get(resource, 0) | operand.writes & limit
            if resource == PHYSICAL and not operand.flags.is_dead:
                live |= operand.writes
    found.dead = found.writes.get(PHYSICAL, 0) & ~live
    if not found.boundary:
        _add_memory(found, instr, rules)
    return found


def _boundary(instr: MachineInstr, rules: SchedulingRules) -> str | None:
    desc, origin = instr.desc, instr.origin
    is_head = any(bundle[0] == origin.place and bundle[1:] for bundle in origin.chunk.bundles)
    if instr.is_inside_bundle or is_head:
        return "is part of a bundle"
    if len(origin.chunk.line(origin.row).statements) > 1:
        return "shares its line"
    if instr.is_debug:
        return None
    if instr.is_phi:
        return "is a PHI"
    if instr.is_terminator:
        return "is a terminator"
    if desc is None or any(_is_unknown_register(operand) for operand in instr.operands):
        return "has an opcode or a register that the tables lack"
    if desc.is_call:
        return "is a call"
    if instr.opcode.startswith("INLINEASM"):
        return "is inline assembly"
    if reason := rules.boundary(instr):
        return reason
    is_label = desc.is_meta and "is_not_duplicable" in desc.flags
    has_label = any("-instr-symbol" in mark.text for mark in instr.marks)
    is_frame_code = not instr.flags.isdisjoint(("frame-setup", "frame-destroy"))
    if is_label or has_label or is_frame_code or instr.opcode.startswith(_MARKERS):
        return "marks a place in the code"
    return None


def _is_unknown_register(operand: MachineOperand) -> bool:
    return operand.is_register and operand.lanes is None and operand.name != "$noreg"


def _add_memory(found: Footprint, instr: MachineInstr, rules: SchedulingRules) -> None:
    desc = instr.desc
    assert desc is not None
    texts = [access.text for access in instr.memory]
    # As in `hasOrderedMemoryRef`, an access that is not described may be volatile.
    is_ordered = (desc.may_load or desc.may_store) and (
        not texts or any(map(_ORDERED.search, texts))
    )
    if desc.has_side_effects or is_ordered or rules.is_barrier(instr):
        found.writes |= {SIDE_EFFECTS: 1, MEMORY: ANY_MEMORY}
        return
    if desc.may_raise_fp_exception and "nofpexcept" not in instr.flags:
        found.reads[SIDE_EFFECTS] = 1
    kinds = 0
    for text in texts:
        space = _ADDRESS_SPACE.search(text)
        kinds |= rules.memory_kinds(int(space[1]) if space else 0)
    if desc.may_store:
        # A load into LDS does not always describe both of its sides.
        found.writes[MEMORY] = ANY_MEMORY if desc.may_load else kinds
    elif desc.may_load and not all("invariant" in m.words("MEMORY_FLAG") for m in instr.memory):
        found.reads[MEMORY] = kinds

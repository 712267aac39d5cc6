"""Which lanes an instruction reads and writes.

An effect does not depend on any register's class, so "all lanes" is `ALL_LANES` here and is cut
down to the class only when weighed or shown. The physical registers count as one register,
`PHYSICAL`, whose lanes are the target's register units.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mir_analysis.ir.opcodes import DEBUG, PHIS
from mir_analysis.syntax.nodes import Instruction, Kind, Operand
from mir_analysis.syntax.shapes import Sample
from mir_analysis.target.tables import Target

LaneMask = int
ALL_LANES: LaneMask = -1
#: It is the last of every sketch's names.
PHYSICAL = ""

#: A register's place among the instruction's names, and the lanes read.
Read = tuple[int, LaneMask]
#: The same place, the lanes written, those whose old value is lost, and whether early-clobber.
Write = tuple[int, LaneMask, LaneMask, bool]

_REMEMBERED_EFFECTS = 50_000


class Effect(NamedTuple):
    """A PHI reads nothing where it stands."""

    reads: Sequence[Read]
    writes: Sequence[Write]


class Effects(dict[Sample, Effect | None]):
    """Each sample's effect, or None for a debug instruction.

    `untracked` has the units of the registers, such as EXEC, that are taken to be always there.
    """

    def __init__(self, target: Target | None, untracked: LaneMask = 0) -> None:
        self.target = target
        self.untracked = untracked

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def __missing__(self, sample: Sample) -> Effect | None:
        if len(self) > _REMEMBERED_EFFECTS:
            self.clear()
        instruction = sample.instruction
        effect = self[sample] = None if instruction.opcode in DEBUG else self._effect(instruction)
        return effect

    def _effect(self, instruction: Instruction) -> Effect:
        reads: list[Read] = []
        writes: list[Write] = []
        physical: list[Write] = []
        units_read, place = 0, -1
        for position, operand in enumerate(instruction.operands):
            if operand.kind is Kind.REGISTER_MASK and self.target:
                physical.append((-1, 0, clobbered_units(operand, self.target), False))
            if operand.kind is not Kind.REGISTER:
                continue
            flags, lanes = operand.flags, operand_lanes(operand, self.target)
            is_read = not (flags.is_undef or flags.is_internal or flags.is_debug)
            is_early = flags.is_def and is_early_clobber(instruction, position, self.target)
            place += operand.is_virtual
            if not operand.is_virtual:
                units = (lanes or 0) & ~self.untracked
                if units and flags.is_def:
                    physical.append((-1, units, units, is_early))
                elif is_read:
                    units_read |= units
            elif flags.is_def:
                lost = ALL_LANES if flags.is_undef else lanes or 0
                writes.append((place, lanes or ALL_LANES, lost, is_early))
                if lanes is None and is_read:
                    # Some unknown part is written, and the rest must survive.
                    reads.append((place, ALL_LANES))
            elif is_read:
                reads.append((place, lanes or ALL_LANES))
        if units_read:
            reads.append((-1, units_read))
        return Effect(() if instruction.opcode in PHIS else reads, writes + merged(physical))


def is_early_clobber(instruction: Instruction, position: int, target: Target | None) -> bool:
    """An opcode can make a result early-clobber where the text does not say so."""
    opcode = target.opcode(instruction.opcode) if target else None
    expected = opcode.operands if opcode else ()
    is_implied = position < len(expected) and expected[position].early_clobber
    return is_implied or instruction.operands[position].flags.is_early_clobber


def operand_lanes(operand: Operand, target: Target | None) -> LaneMask | None:
    """The lanes or register units that a register operand names; None if they are unknown."""
    if not operand.is_virtual:
        register = target.register(operand.name[1:]) if target else None
        return register.units if register else None
    if not operand.subreg:
        return ALL_LANES
    index = target.subreg_index(operand.subreg) if target else None
    return index.lane_mask if index else None


def clobbered_units(mask: Operand, target: Target) -> LaneMask:
    """The register units that a call with this register-mask operand does not preserve."""
    if named := target.register_mask(mask.name):
        return named.clobbered_units
    if not mask.token("CUSTOM_MASK"):
        return 0
    preserved = 0
    for name in mask.words("PHYSICAL"):
        register = target.register(name[1:])
        preserved |= register.units if register else 0
    return ~preserved


def merged(writes: list[Write]) -> list[Write]:
    """One write for each register, and a second for the lanes that are not early-clobber."""
    if len(writes) < 2:
        return writes
    by_place: dict[int, tuple[LaneMask, LaneMask, LaneMask]] = {}
    for place, lanes, lost, is_early in writes:
        all_lanes, all_lost, early = by_place.get(place, (0, 0, 0))
        by_place[place] = (all_lanes | lanes, all_lost | lost, early | lanes * is_early)
    result = []
    for place, (lanes, lost, early) in by_place.items():
        if early:
            result.append((place, early, lost, True))
        if lanes & ~early or not early:
            result.append((place, lanes & ~early, lost, False))
    return result

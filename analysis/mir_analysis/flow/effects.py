"""Which lanes an instruction reads and writes, in the form that liveness caches for each sample.

ir/operands.py says what one operand does. Here the physical registers count as one register,
`PHYSICAL`, whose lanes are the target's register units.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mir_analysis.ir.opcodes import DEBUG, PHIS
from mir_analysis.ir.operands import LaneMask, is_early_clobber, operands_for
from mir_analysis.syntax.nodes import Instruction, Kind
from mir_analysis.syntax.shapes import Sample
from mir_analysis.target.tables import Target

#: Stands for all physical registers in an instruction's list of register names.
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
        opcode = self.target.opcode(instruction.opcode) if self.target else None
        operands = list(map(operands_for(self.target).resolve, instruction.operands))
        for position, operand in enumerate(operands):
            is_early = is_early_clobber(operands, position, opcode)
            if operand.is_virtual:
                place += 1
                if operand.writes:
                    writes.append((place, operand.writes, operand.clobbers, is_early))
                if operand.reads:
                    reads.append((place, operand.reads))
            elif operand.kind is Kind.REGISTER_MASK and self.target:
                physical.append((-1, 0, operand.clobbers, False))
            elif units := operand.writes & ~self.untracked:
                physical.append((-1, units, units, is_early))
            else:
                units_read |= operand.reads & ~self.untracked
        if units_read:
            reads.append((-1, units_read))
        return Effect(() if instruction.opcode in PHIS else reads, writes + merged(physical))


def merged(writes: list[Write]) -> list[Write]:
    """One write for each register, and a second for the lanes that are not early-clobber."""
    if len(writes) < 2:
        return writes
    by_place: dict[int, tuple[LaneMask, LaneMask, LaneMask]] = {}
    for place, lanes, lost, is_early in writes:
        all_lanes, all_lost, early = by_place.get(place, (0, 0, 0))
        by_place[place] = (all_lanes | lanes, all_lost | lost, early | lanes if is_early else early)
    result = []
    for place, (lanes, lost, early) in by_place.items():
        if early:
            result.append((place, early, lost, True))
        if lanes & ~early or not early:
            result.append((place, lanes & ~early, lost, False))
    return result

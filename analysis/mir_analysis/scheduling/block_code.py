"""One block as the moves see it, and how far each of its instructions can go."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mir_analysis.flow.liveness import Liveness
from mir_analysis.flow.summary import Lanes
from mir_analysis.ir.machine import MachineBasicBlock, MachineInstr
from mir_analysis.scheduling.dependences import Dependence, Footprint, dependence, footprint
from mir_analysis.scheduling.rules import SchedulingRules


class MoveLimit(NamedTuple):
    """`crossed` has the places of the instructions that can be passed, nearest first.

    `blocker` is None at the block's edge, and `dependence` is None if the blocker is a boundary.
    """

    crossed: list[int]
    blocker: MachineInstr | None = None
    dependence: Dependence | None = None


@dataclass(frozen=True)
class BlockCode:
    """An instruction's *place* is its index in the block, debug instructions counted."""

    block: MachineBasicBlock
    liveness: Liveness
    rules: SchedulingRules

    @property
    def instructions(self) -> tuple[MachineInstr, ...]:
        return self.block.instructions

    @cached_property
    def live_in(self) -> Lanes:
        return self.liveness.block_in(self.block.source)

    @cached_property
    def live_out(self) -> Lanes:
        return self.liveness.block_out(self.block.source)

    def footprint(self, place: int) -> Footprint:
        return footprint(self.instructions[place], self.rules)

    def limit(self, place: int, *, is_upward: bool) -> MoveLimit:
        """How far the instruction at `place` can move. It must not be a boundary itself."""
        own = self.footprint(place)
        crossed: list[int] = []
        others = range(place - 1, -1, -1) if is_upward else range(place + 1, len(self.instructions))
        for other in others:
            theirs = self.footprint(other)
            found = dependence(theirs, own) if is_upward else dependence(own, theirs)
            if theirs.boundary or found:
                return MoveLimit(
                    crossed, self.instructions[other], None if theirs.boundary else found
                )
            if not self.instructions[other].is_debug:
                crossed.append(other)
        return MoveLimit(crossed)

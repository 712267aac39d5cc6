"""Runs PHIs as the copies that PHI elimination would make of them.

Each PHI has a hidden register, which its predecessors write and the PHI reads. For a scalar, that
is done on the edge that the wave takes. But the lanes of a wave take different edges, and the wave
then visits one successor after the other. So each block writes the vector PHIs of all of its
successors, in the lanes that are active before its terminators.

Guarded by tests/execution/test_core.py.
"""

from dataclasses import replace
from functools import cached_property

from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.places import RegisterPlace
from mir_analysis.execution.pseudos import copied
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.wave import Wave, WaveAction
from mir_analysis.flow.cycles import Cycles
from mir_analysis.ir.machine import MachineInstr


def incoming_place(phi: MachineInstr, decoder: Decoder) -> RegisterPlace:
    place = decoder.place(phi.operands[0])
    return replace(place, cells=tuple(f"phi {cell}" for cell in place.cells))


class PhiCopies:
    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._function = decoder.function

    def before_terminators(self, block: int) -> list[WaveAction]:
        successors = self._function.blocks[block].successors
        return [copy for each in successors for copy in self._copies(block, each, per_lane=True)]

    def on_edge(self, source: int, target: int) -> list[WaveAction]:
        return self._copies(source, target, per_lane=False)

    def action(self, phi: MachineInstr, block: int) -> WaveAction:
        incoming, result = incoming_place(phi, self._decoder), self._decoder.place(phi.operands[0])
        if block in self._loop_headers:
            # A lane that has left the loop keeps the value of its last trip.
            return lambda wave: result.write_words(wave, incoming.read_words(wave))

        # Lanes that join here are still inactive: their EXEC bits are restored after the PHIs.
        def join(wave: Wave) -> None:
            result.write_words(wave, incoming.read_words(wave), wave.all_lanes)

        return join

    def _copies(self, source: int, target: int, per_lane: bool) -> list[WaveAction]:
        phis = [instr for instr in self._function.blocks[target].instructions if instr.is_phi]
        places = [(phi, incoming_place(phi, self._decoder)) for phi in phis]
        return [
            self._copy(phi, place, source) for phi, place in places if place.is_per_lane == per_lane
        ]

    def _copy(self, phi: MachineInstr, place: RegisterPlace, source: int) -> WaveAction:
        try:
            operand = self._function.incoming(phi)[source]
        except KeyError:
            block = self._function.blocks[source].source.name
            raise NotModelled(
                f"the PHI of {phi.operands[0].name} has no input from {block}"
            ) from None
        read = copied(operand, place, self._decoder)
        return lambda wave: place.write_words(wave, read(wave))

    @cached_property
    def _loop_headers(self) -> set[int]:
        cycles = Cycles([block.successors for block in self._function.blocks])
        return {entry for cycle in cycles.all for entry in cycle.entries}

"""Says whether a result of one run is right, by what another run computes.

Where an instruction has a counterpart, the two results are compared. Elsewhere a result is right
if the other run's wave has the same value in any register, at any time.

Guarded by tests/comparison/test_first_difference.py.
"""

from enum import Enum, auto
from functools import cache

import numpy as np

from mir_analysis.comparison.dependences import DynamicInstr, OperandCell, WaveName
from mir_analysis.comparison.pairing import paired_instructions, spelling
from mir_analysis.execution.code import ExecutableModule, FunctionCode
from mir_analysis.execution.values import Array, LaneSet, Value, constant_words, ones


class Rightness(Enum):
    RIGHT = auto()
    WRONG = auto()
    #: The value may match only by chance, as a 0 or a 1 does.
    UNDECIDED = auto()


class ReferenceRun:
    """The run by which the steps of another are judged."""

    def __init__(self, program: ExecutableModule, steps: list[DynamicInstr]) -> None:
        self.steps = steps
        self.wave_size = program.semantics.wave_size
        self._program = program
        self._by_trip = {(s.code.name, s.number, s.wave, s.trip): s for s in steps}
        self.pairs = cache(self._pairs)
        self._values_of = cache(self._all_values)
        self.judge = cache(self._judge)

    def counterpart(self, step: DynamicInstr) -> DynamicInstr | None:
        number = self.pairs(step.code).get(step.number, -1)
        return self._by_trip.get((step.code.name, number, step.wave, step.trip))

    def is_changed(self, step: DynamicInstr) -> bool:
        """Whether its text is not that of its counterpart."""
        other = self.counterpart(step)
        return other is None or spelling(other.instr) != spelling(step.instr)

    def wrong_lanes(self, step: DynamicInstr, value: Value, expected: Value) -> LaneSet:
        """The active lanes in which a value lacks some of the bits that are defined in another."""
        differing = (value.bits ^ expected.bits | value.undefined_bits) & ~expected.undefined_bits
        if len(differing) == 1:
            return np.repeat(differing != 0, self.wave_size)
        lanes: LaneSet = (differing != 0) & self.lanes_of(step)
        return lanes

    def lanes_of(self, step: DynamicInstr) -> LaneSet:
        return _lane_set(step.active, self.wave_size)

    def _pairs(self, code: FunctionCode) -> dict[int, int]:
        other = self._program.function(code.name)
        return paired_instructions(other.function, code.function) if other else {}

    def _judge(self, step: DynamicInstr, cell: OperandCell) -> Rightness:
        other = self.counterpart(step)
        twin = same_cell(other, cell) if other else None
        if other is None or twin is None:
            return self._judge_by_value(step, cell)
        if other.active != step.active:
            return Rightness.UNDECIDED
        if self.wrong_lanes(step, step.results[cell], other.results[twin]).any():
            return Rightness.WRONG
        return Rightness.UNDECIDED if step.instr.is_phi else Rightness.RIGHT

    def _judge_by_value(self, step: DynamicInstr, cell: OperandCell) -> Rightness:
        value = step.results[cell]
        defined = np.broadcast_to(~value.undefined_bits, self.wave_size)
        lanes = np.flatnonzero(self.lanes_of(step) & (defined != 0))
        if step.instr.is_phi or not len(lanes):
            return Rightness.UNDECIDED
        bits, known = np.broadcast_to(value.bits, self.wave_size), self._values_of(step.wave)
        near = known[(known[:, lanes[0]] ^ bits[lanes[0]]) & defined[lanes[0]] & 0xFFFF == 0]
        differing = (near[:, lanes] ^ bits[lanes]) & defined[lanes]
        if not differing.any(axis=1).all():
            is_plain = np.isin(bits[lanes], (0, 1, ones(32))).all()
            return Rightness.UNDECIDED if is_plain else Rightness.RIGHT
        # Nothing may read the high half of a 16-bit result.
        has_right_half = (bits[lanes] & 0xFFFF).any() and not (differing & 0xFFFF).any(axis=1).all()
        return Rightness.UNDECIDED if has_right_half and _is_half(step) else Rightness.WRONG

    def _all_values(self, wave: WaveName) -> Array:
        """A row for each word that the wave reads, writes or has as an immediate."""
        words: list[Value] = []
        for step in (each for each in self.steps if each.wave == wave):
            words += [*step.results.values(), *step.inputs.values()]
            for operand in step.instr.operands if step.trip == 0 else ():
                if not operand.is_register and operand.value is not None:
                    words += constant_words(operand.value, 2)
        distinct = {word.bits.tobytes(): word.bits for word in words}
        rows = np.zeros((len(distinct), self.wave_size), np.uint32)
        for index, bits in enumerate(distinct.values()):
            rows[index] = bits
        return rows


def same_cell(step: DynamicInstr, cell: OperandCell) -> OperandCell | None:
    """The result of `step` that goes where another step's does."""
    return next((each for each in step.results if each.name == cell.name), None)


def _is_half(step: DynamicInstr) -> bool:
    return step.code.decoder.semantics.operand_type(step.instr, 0) in ("f16", "bf16")


def _lane_set(mask: int, size: int) -> LaneSet:
    octets = np.frombuffer(mask.to_bytes(size // 8, "little"), np.uint8)
    return np.unpackbits(octets, bitorder="little").view(np.bool_)

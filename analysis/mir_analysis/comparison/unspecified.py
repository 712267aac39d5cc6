"""Makes undefined the bits of a result that LLVM leaves unspecified.

The interpreter computes some value for them. Once they are undefined in a run of BEFORE, so is all
that depends on them, and AFTER may differ there. Guarded by tests/comparison/test_verdicts.py.
"""

from dataclasses import dataclass

import numpy as np

from mir_analysis.comparison.fast_math import FloatSemantics
from mir_analysis.comparison.poison import PoisonSemantics
from mir_analysis.execution.decoder import Decoder
from mir_analysis.execution.values import Array, Value, Words, ones
from mir_analysis.execution.wave import Wave
from mir_analysis.ir.machine import MachineInstr


def unspecified_bits(instr: MachineInstr, decoder: Decoder) -> "UnspecifiedBits | None":
    """None for an instruction that specifies all of its result, or has none."""
    operands = instr.explicit_operands
    if not operands or not operands[0].flags.is_def:
        return None
    sources = [position for position in range(len(operands)) if _is_source(instr, position)]
    for kind in FloatSemantics, PoisonSemantics:
        if (semantics := kind(instr, decoder, sources)).applies:
            return UnspecifiedBits(instr, decoder, sources, semantics)
    return None


@dataclass(frozen=True)
class UnspecifiedBits:
    """`read_inputs` is called before the instruction runs, and `make_undefined` after."""

    instr: MachineInstr
    decoder: Decoder
    sources: list[int]
    semantics: FloatSemantics | PoisonSemantics

    def read_inputs(self, wave: Wave) -> list[Words]:
        operands = (self.instr.operands[position] for position in self.sources)
        return [self.decoder.words_reader(operand, 2)(wave) for operand in operands]

    def make_undefined(self, wave: Wave, inputs: list[Words]) -> bool:
        """Returns whether the result may be rounded in another way."""
        place = self.decoder.place(self.instr.operands[0])
        words, rows = place.read_words(wave), [_by_lane(each, wave) for each in inputs]
        if isinstance(self.semantics, FloatSemantics):
            mask, rounds_freely = self.semantics.unspecified_bits(wave, _by_lane(words, wave), rows)
        else:
            mask, rounds_freely = np.zeros((wave.size, len(words)), np.uint32), False
            mask[self.semantics.poisoned_lanes(wave, place.width, inputs, rows)] = ones(32)
        mask[~wave.lanes] = 0
        if mask.any():
            if not place.is_per_lane or place.is_lane_mask:
                mask = np.bitwise_or.reduce(mask, keepdims=True)
            marked = [Value(w.bits, w.undefined_bits | bits) for w, bits in zip(words, mask.T)]
            place.write_words(wave, marked)
        return rounds_freely


def _is_source(instr: MachineInstr, position: int) -> bool:
    operand, expected = instr.operands[position], instr.desc.operands if instr.desc else ()
    if instr.opcode.startswith("G_"):
        return operand.is_register and not operand.flags.is_def
    return position < len(expected) and expected[position].name in ("src0", "src1", "src2")


def _by_lane(words: Words, wave: Wave) -> Array:
    """A row of words for each lane."""
    return np.stack([np.broadcast_to(word.bits, wave.size) for word in words], axis=1)

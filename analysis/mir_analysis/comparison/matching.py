"""Finds the step of BEFORE that a wrong step stands for, by the values that they read.

This serves when the two texts have too little in common to pair their instructions.
Guarded by tests/comparison/test_first_difference.py.
"""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import numpy as np

from mir_analysis.comparison.dependences import DynamicInstr, StepResult
from mir_analysis.comparison.reference_run import ReferenceRun
from mir_analysis.execution.values import Value, constant

_NEAREST_ANCESTORS = 64


def matched_by_inputs(
    wrong: StepResult, lacking: list[StepResult], run: ReferenceRun
) -> tuple[StepResult, StepResult | None]:
    """`lacking` has the results of BEFORE that AFTER never computes, the earliest first.

    The blame may move to an ancestor of `wrong` whose result seemed right. That happens by chance:
    a maximum in the place of a minimum is still one of the inputs.
    """
    lacking = [each for each in lacking if each.cell and each.step.wave == wrong.step.wave]
    # A pseudo that changes EXEC has results that its expansion need not compute.
    first = next((each.step for each in lacking if not each.step.instr.is_terminator), None)
    ancestor = first and _from_the_same_inputs(wrong.step, first, run)
    if ancestor and ancestor is not wrong.step:
        wrong = StepResult(ancestor, next(iter(ancestor.results)))
    elif first and not ancestor and (parting := _parting_sources(wrong.step, first, run)):
        return parting
    return wrong, _likeliest(wrong, lacking, run)


def _parting_sources(
    new: DynamicInstr, old: DynamicInstr, run: ReferenceRun
) -> tuple[StepResult, StepResult] | None:
    """Finds an input of each step that the other lacks, where both come from the same values."""

    def own_sources(step: DynamicInstr, other: DynamicInstr) -> list[StepResult]:
        read = _input_values(step, run).registers - _input_values(other, run).registers
        return [
            StepResult(source, cell)
            for source, cell in step.sources
            if _in_active_lanes([source.results[cell]], step, run) <= read
        ]

    for one, other in product(own_sources(new, old), own_sources(old, new)):
        if _input_values(one.step, run).matches(_input_values(other.step, run)):
            return one, other
    return None


class _InputValues(NamedTuple):
    """What a step computes from, each word as its bytes in the active lanes. EXEC is left out."""

    registers: frozenset[bytes]
    immediates: frozenset[bytes]

    def matches(self, other: "_InputValues") -> bool:
        """One of the two may have in a register what the other has as an immediate."""
        return (
            bool(self.registers and other.registers)
            and other.registers <= self.registers | self.immediates
            and self.registers <= other.registers | other.immediates
        )


def _input_values(step: DynamicInstr, run: ReferenceRun) -> _InputValues:
    decoder = step.code.decoder
    exec_cells = decoder.place(decoder.physical(decoder.semantics.exec_register)).cells
    read = [(cell, source.results[cell]) for source, cell in step.sources]
    read += step.inputs.items()
    numbers = (op.value for op in step.instr.operands if not op.is_register)
    return _InputValues(
        _in_active_lanes((v for cell, v in read if cell.name not in exec_cells), step, run),
        _in_active_lanes((constant(n) for n in numbers if n is not None), step, run),
    )


def _in_active_lanes(
    words: Iterable[Value], step: DynamicInstr, run: ReferenceRun
) -> frozenset[bytes]:
    lanes = run.lanes_of(step)
    return frozenset(np.broadcast_to(word.bits, len(lanes))[lanes].tobytes() for word in words)


def _from_the_same_inputs(
    start: DynamicInstr, other: DynamicInstr, run: ReferenceRun
) -> DynamicInstr | None:
    """The nearest step that `start` depends on, or itself, that reads what `other` does."""
    wanted, near = _input_values(other, run), [start]
    for step in near if wanted.registers else ():
        if step.results and wanted.matches(_input_values(step, run)):
            return step
        if len(near) < _NEAREST_ANCESTORS:
            near += dict.fromkeys(source for source, _ in step.sources if source not in near)
    return None


def _likeliest(
    wrong: StepResult, lacking: list[StepResult], run: ReferenceRun
) -> StepResult | None:
    """Of the values that AFTER lacks, the first that is computed from most of the same inputs."""
    if wrong.cell is None:
        return None
    own, word = _input_values(wrong.step, run).registers, wrong.cell.word

    def likeness(other: StepResult) -> tuple[int, bool]:
        inputs = _input_values(other.step, run).registers
        shared = len(own & inputs) if own or inputs else 1
        return shared, other.cell is not None and other.cell.word == word

    best = max(lacking[:_NEAREST_ANCESTORS], key=likeness, default=None)
    return best if best and likeness(best)[0] else None

"""Makes the input that shows a difference small: few lanes, short buffers and round numbers.

Invariant: each change is kept only if the two versions still differ in the same kind of way, so
the result is a true witness wherever the budget runs out. The budget counts instructions, not
time, so the same call gives the same input. Guarded by tests/comparison/test_shrinking.py.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mir_analysis.comparison.explicit_inputs import (
    with_explicit_arguments,
    with_explicit_registers,
)
from mir_analysis.comparison.search import difference_on
from mir_analysis.comparison.verdicts import ObservedDifference
from mir_analysis.execution.code import ExecutableModule
from mir_analysis.execution.launch import KernelArgument, RunLaunch
from mir_analysis.execution.machine import Execution
from mir_analysis.execution.values import Array, ones

#: The instructions of BEFORE that all trials together may run.
STEP_BUDGET = 24_000
#: Starting a run and judging it costs as much as this many instructions.
_STEPS_TO_START = 150
#: What is tried after zero, by the type of the wrong value. For floats they are 1.0, 2.0 and -1.0:
#: in both halves of the word, or as the high word of a double.
_ROUND_INTEGERS = (1, 2, ones(32), 0x1_0000, 0x3F80_0000)
_ROUND_FLOATS = {
    "f16": (0x3C00_3C00, 0x4000_4000, 0xBC00_BC00),
    "bf16": (0x3F80_3F80, 0x4000_4000, 0xBF80_BF80),
    "f32": (0x3F80_0000, 0x4000_0000, 0xBF80_0000),
    "f64": (0x3FF0_0000, 0x4000_0000, 0xBFF0_0000),
}


def shrunk(
    before: ExecutableModule,
    after: ExecutableModule,
    launch: RunLaunch,
    seen: ObservedDifference,
    lane: int | None = None,
    number_type: str = "int",
) -> tuple[RunLaunch, ObservedDifference]:
    """A launch that is no larger, and what differs on it.

    `lane` and `number_type`, such as `f32`, are those of the first wrong value.
    """
    witness = _Witness(before, after, launch, seen)
    witness.attempt(replace(launch, groups=(1, 1, 1)))
    _keep_few_lanes(witness, seen.lane if lane is None else lane)
    _write_out_inputs(witness)
    floats = _ROUND_FLOATS.get(number_type)
    _round_numbers(witness, (*floats, 1) if floats else _ROUND_INTEGERS)
    # Round indices and counts often leave the end of a buffer unused.
    _write_out_inputs(witness)
    return witness.launch, witness.difference


class _Witness:
    """The smallest launch so far."""

    def __init__(
        self,
        before: ExecutableModule,
        after: ExecutableModule,
        launch: RunLaunch,
        seen: ObservedDifference,
    ) -> None:
        self.programs = before, after
        self.launch, self.difference = launch, seen
        self._steps_left = STEP_BUDGET
        self.run = self._run_of_before()

    def _run_of_before(self) -> Execution:
        run = Execution(self.programs[0], self.launch)
        run.run()
        return run

    @property
    def is_spent(self) -> bool:
        return self._steps_left <= 0

    @property
    def active_lanes(self) -> list[int]:
        size = self.programs[0].semantics.wave_size
        width = self.launch.group_size[0] if self.launch.group_size else size
        mask = ones(size) if self.launch.active_lanes is None else self.launch.active_lanes
        return [lane for lane in range(min(size, width)) if mask >> lane & 1]

    def attempt(self, launch: RunLaunch, *, is_free: bool = False) -> bool:
        """Whether `launch` is now the witness. A free attempt is outside the budget."""
        if launch == self.launch:
            return True
        if self.is_spent and not is_free:
            return False
        self._steps_left -= 0 if is_free else self.run.steps + _STEPS_TO_START
        # A changed number may make a loop endless.
        limit = min(launch.max_steps, 10 * self.run.steps + 2_000)
        found = difference_on(*self.programs, replace(launch, max_steps=limit))
        if found is None or found.kind is not self.difference.kind:
            return False
        is_reshaped = _shape(launch) != _shape(self.launch)
        self.launch, self.difference = launch, found
        if is_reshaped:
            self.run = self._run_of_before()
        return True


def _shape(launch: RunLaunch) -> tuple[object, ...]:
    return launch.groups, launch.group_size, launch.active_lanes


def _keep_few_lanes(witness: _Witness, wrong_lane: int | None) -> None:
    semantics = witness.programs[0].semantics

    def resize(size: int, active: int | None) -> bool:
        allowed = semantics.allowed_group_size(witness.programs[0].entry.function, size)
        resized = replace(witness.launch, group_size=allowed, active_lanes=active)
        return allowed == (size, 1, 1) and witness.attempt(resized)

    def keep(lanes: list[int]) -> bool:
        mask = sum(1 << lane for lane in lanes)
        return witness.attempt(replace(witness.launch, active_lanes=mask))

    if semantics.is_kernel(witness.run):
        if resize(1, None):
            return
        resize(semantics.wave_size, witness.launch.active_lanes)
    if keep([0]) or (wrong_lane and keep([wrong_lane])):
        return
    while len(lanes := witness.active_lanes) > 1:
        if not (keep(lanes[: len(lanes) // 2]) or keep(lanes[len(lanes) // 2 :])):
            return


def _write_out_inputs(witness: _Witness) -> None:
    for write_out in with_explicit_arguments, with_explicit_registers:
        witness.attempt(write_out(witness.programs, witness.launch), is_free=True)
    witness.attempt(replace(witness.launch, seed=None, values=()), is_free=True)


class _InputWords(NamedTuple):
    """A register's lanes or an argument's words, and how to try other ones in their place."""

    words: Array
    attempt: Callable[[Array], bool]

    def fill(self, span: slice, word: int) -> bool:
        changed = self.words.copy()
        changed[span] = word & np.iinfo(changed.dtype).max
        if not self.attempt(changed):
            return False
        self.words[:] = changed
        return True


def _round_numbers(witness: _Witness, round_words: tuple[int, ...]) -> None:
    """Zeroes all that it can, in ever smaller spans, and rounds the words that must stay."""
    inputs = [*_register_words(witness), *_argument_words(witness)]
    pending = deque((each, slice(0, len(each.words))) for each in inputs if len(each.words))
    while pending and not witness.is_spent:
        each, span = pending.popleft()
        length = span.stop - span.start
        if each.fill(span, 0):
            continue
        is_worth_rounding = length in (1, len(each.words))
        rounds = round_words if length == 1 else round_words[:2]
        if is_worth_rounding and any(each.fill(span, word) for word in rounds):
            continue
        if length > 1:
            middle = span.start + length // 2
            pending += [(each, slice(span.start, middle)), (each, slice(middle, span.stop))]


def _register_words(witness: _Witness) -> Iterator[_InputWords]:
    def attempt(name: str, words: Array) -> bool:
        registers = {**witness.launch.registers, name: tuple(words.tolist())}
        return witness.attempt(replace(witness.launch, registers=registers))

    lanes = witness.active_lanes
    for name, numbers in witness.launch.registers.items():
        if all(0 <= number <= ones(32) for number in numbers):
            words = np.array(numbers, np.uint32)
            if len(words) > 1 and attempt(name, words[lanes[:1]]):
                words = words[lanes[:1]]
            yield _InputWords(words, partial(attempt, name))


def _argument_words(witness: _Witness) -> Iterator[_InputWords]:
    def attempt(index: int, argument: KernelArgument, words: Array) -> bool:
        args = list(witness.launch.args)
        args[index] = replace(argument, data=words.tobytes())
        return witness.attempt(replace(witness.launch, args=tuple(args)))

    for index, argument in enumerate(witness.launch.args):
        if argument:
            words = np.frombuffer(argument.data, "u1" if len(argument.data) % 4 else "<u4")
            yield _InputWords(words.copy(), partial(attempt, index, argument))

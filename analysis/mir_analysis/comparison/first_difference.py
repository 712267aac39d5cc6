"""Finds the first instruction of AFTER whose value goes wrong.

The search starts at what was observed to differ, and goes back through the results that each step
read. It stops at a right result, so a harmless change that leads to one is never blamed. The
earliest wrong step that it reaches is the answer.

Guarded by tests/comparison/test_first_difference.py.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from mir_analysis.cancel import checkpoint
from mir_analysis.comparison.dependences import DynamicInstr, StepResult, traced
from mir_analysis.comparison.matching import matched_by_inputs
from mir_analysis.comparison.reference_run import ReferenceRun, Rightness, same_cell
from mir_analysis.comparison.verdicts import DifferenceKind, ObservedDifference
from mir_analysis.execution.code import ExecutableModule
from mir_analysis.execution.launch import RunLaunch
from mir_analysis.execution.values import Value


@dataclass(frozen=True)
class FirstDifference:
    """`expected` is what BEFORE does in the place of `wrong`, if that can be told.

    `is_paired` means that the two instructions correspond in the text, and not just by values.
    """

    wrong: StepResult
    expected: StepResult | None
    lane: int | None
    is_paired: bool


def first_difference(
    before: ExecutableModule,
    after: ExecutableModule,
    launch: RunLaunch,
    observed: ObservedDifference,
    earlier: FirstDifference | None = None,
) -> FirstDifference | None:
    """`earlier` was found on a larger input, where fewer values are right by chance.

    Its instructions are kept if they differ on this input too. None if AFTER runs no instruction.
    """
    old, new = (ReferenceRun(program, traced(program, launch)) for program in (before, after))
    if not new.steps:
        return None
    if earlier and (again := _found_again(earlier, old, new)):
        return again
    suspects = _suspects(new.steps, old, observed)
    wrong = _at_a_changed_line(suspects[0], new.steps, old)
    if other := old.counterpart(wrong.step):
        expected = StepResult(other, wrong.cell and same_cell(other, wrong.cell))
        return FirstDifference(wrong, expected, _wrong_lane(wrong, expected, old), True)
    lacking = _suspects(old.steps, new, observed) if old.steps else []
    wrong, likeliest = matched_by_inputs(wrong, lacking, old)
    return FirstDifference(wrong, likeliest, _wrong_lane(wrong, likeliest, old), False)


def _suspects(
    steps: list[DynamicInstr], reference: ReferenceRun, observed: ObservedDifference
) -> list[StepResult]:
    """The wrong results that lead to the observed difference, the earliest first. Never empty."""
    ends = _ends(steps, observed)
    misdirected = [step for step in steps if _changes_control(step, reference)][:1]
    found = _wrong_ancestors([*ends, *misdirected], steps, reference)
    found += map(StepResult, misdirected)
    if not found:
        # The data is right, so a branch or EXEC has chosen the wrong instructions.
        last = max((end.index for end in ends), default=len(steps))
        control = [s for s in steps[:last] if s.instr.is_terminator or s.active != s.active_after]
        found = _wrong_ancestors(control, steps, reference)
    if not found:
        return [StepResult(ends[-1] if ends else steps[-1])]
    # A value that has no counterpart is harmless if a right one is computed from it.
    unpaired = {each for each in found if each.cell and not reference.counterpart(each.step)}
    harmless = {
        source
        for step in steps
        for source in step.sources
        if source in unpaired and _is_all_right(step, reference)
    }
    guilty = [each for each in found if each not in harmless] or found
    return sorted(guilty, key=lambda each: (each.step.index, each.cell is None))


def _ends(steps: list[DynamicInstr], observed: ObservedDifference) -> list[DynamicInstr]:
    """The steps that leave behind what was observed."""
    if observed.address is None:
        waves = list(dict.fromkeys(step.wave for step in steps))
        is_known = observed.wave is not None and observed.wave < len(waves)
        wave = waves[observed.wave or 0] if is_known else steps[-1].wave
        return [step for step in steps if step.wave == wave][-1:]
    is_global, address = observed.kind is not DifferenceKind.LDS, np.uint64(observed.address)
    stores = [(s, rows) for s in steps for rows in s.stores if rows.is_global == is_global]
    hits = [step for step, rows in stores if (address - rows.addresses < rows.size).any()]
    # If nothing is stored there, some store has gone to the wrong address or lacks a lane.
    return hits or [step for step, _ in stores]


def _changes_control(step: DynamicInstr, reference: ReferenceRun) -> bool:
    """Whether a changed instruction leaves other lanes active, or a branch goes elsewhere."""
    other = reference.counterpart(step)
    if other is None or other.active != step.active:
        return False
    if other.active_after != step.active_after:
        return True
    if not (step.instr.is_terminator and step.next and other.next):
        return False
    arrived = reference.counterpart(step.next)
    return arrived is not None and _block(arrived) != _block(other.next)


def _block(step: DynamicInstr) -> int:
    return step.code.function.block_of[step.number]


def _wrong_ancestors(
    starts: Iterable[DynamicInstr], steps: list[DynamicInstr], reference: ReferenceRun
) -> list[StepResult]:
    stores = [step for step in steps if step.instr.desc and step.instr.desc.may_store]
    pending = list(starts)
    seen = set(pending)
    wrong: dict[StepResult, None] = {}
    while pending:
        checkpoint()
        step = pending.pop()
        causes = []
        for source, cell in step.sources:
            rightness = reference.judge(source, cell)
            if rightness is Rightness.WRONG:
                wrong[StepResult(source, cell)] = None
            if rightness is not Rightness.RIGHT:
                causes.append(source)
        causes += _stores_read(step, stores, reference)
        for cause in causes:
            if cause not in seen:
                seen.add(cause)
                pending.append(cause)
    return list(wrong)


def _stores_read(
    load: DynamicInstr, stores: list[DynamicInstr], reference: ReferenceRun
) -> Iterator[DynamicInstr]:
    """The latest store of each wrong word that a load gives, known by its value."""
    if not (load.instr.desc and load.instr.desc.may_load):
        return
    for cell, value in load.results.items():
        if reference.judge(load, cell) is not Rightness.WRONG:
            continue
        loaded = set(_active_words(load, value, reference))
        for store in (each for each in reversed(stores) if each.index < load.index):
            stored = {w for v in store.inputs.values() for w in _active_words(store, v, reference)}
            if loaded & stored:
                yield store
                loaded -= stored
            if not loaded:
                break


def _active_words(step: DynamicInstr, value: Value, reference: ReferenceRun) -> list[int]:
    bits = value.bits if len(value.bits) == 1 else value.bits[reference.lanes_of(step)]
    words: list[int] = bits.tolist()
    return words


def _is_all_right(step: DynamicInstr, reference: ReferenceRun) -> bool:
    return bool(step.results) and all(
        reference.judge(step, cell) is Rightness.RIGHT for cell in step.results
    )


def _at_a_changed_line(
    wrong: StepResult, steps: list[DynamicInstr], reference: ReferenceRun
) -> StepResult:
    """Moves the blame from an unchanged line to an earlier one that was changed and goes wrong.

    An unchanged line only passes a mistake on, maybe from memory or from a write that is missing.
    """
    if reference.is_changed(wrong.step):
        return wrong
    for step in steps[: wrong.step.index]:
        other = reference.counterpart(step)
        if other is None or not reference.is_changed(step):
            continue
        for cell in step.results:
            if reference.judge(step, cell) is Rightness.WRONG:
                return StepResult(step, cell)
        lost = {cell.name for cell in other.results} - {cell.name for cell in step.results}
        if lost & {cell.name for cell in wrong.step.inputs} or _stores_otherwise(step, other):
            return StepResult(step)
    return wrong


def _stores_otherwise(step: DynamicInstr, other: DynamicInstr) -> bool:
    desc = other.instr.desc
    return bool(desc and desc.may_store) and _words_read(step) != _words_read(other)


def _words_read(step: DynamicInstr) -> list[bytes]:
    return [value.bits.tobytes() for value in step.inputs.values()]


def _wrong_lane(wrong: StepResult, expected: StepResult | None, old: ReferenceRun) -> int | None:
    """None if the two have no results to compare, or if those are equal."""
    if not (wrong.cell and expected and expected.cell):
        return None
    values = wrong.step.results[wrong.cell], expected.step.results[expected.cell]
    lanes = old.wrong_lanes(wrong.step, *values)
    return int(lanes.argmax()) if lanes.any() else None


def _found_again(
    earlier: FirstDifference, old: ReferenceRun, new: ReferenceRun
) -> FirstDifference | None:
    def repeats(result: StepResult, run: ReferenceRun) -> Iterator[StepResult]:
        same = (step for step in run.steps if step.instr is result.step.instr and step.results)
        return (StepResult(step, result.cell) for step in same)

    if earlier.expected is None:
        for wrong in repeats(earlier.wrong, new):
            if wrong.cell and old.judge(wrong.step, wrong.cell) is Rightness.WRONG:
                return FirstDifference(wrong, None, None, False)
        return None
    by_trip = {(each.step.wave, each.step.trip): each for each in repeats(earlier.expected, old)}
    for wrong in repeats(earlier.wrong, new):
        expected = by_trip.get((wrong.step.wave, wrong.step.trip))
        if (lane := _wrong_lane(wrong, expected, old)) is not None:
            return FirstDifference(wrong, expected, lane, earlier.is_paired)
    return None

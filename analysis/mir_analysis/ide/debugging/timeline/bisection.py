"""Finds the first step after which a function behaves differently.

The first and the last step are compared, and only if they differ are the steps between bisected,
on the one input that showed it. So a fault that a later step undoes is not found. A step that
cannot be decided is skipped, and never blamed.

Guarded by tests/ide/test_bisection.py.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from mir_analysis.cancel import checkpoint
from mir_analysis.comparison.verdicts import FunctionComparison, Verdict
from mir_analysis.execution.launch import RunLaunch

#: Compares an earlier step with a later one: on one launch, or with None on all that are wanted.
StepComparer = Callable[[int, int, RunLaunch | None], FunctionComparison]


@dataclass(frozen=True)
class Bisection:
    """`comparison` is that of step `last` with step `first`, or says why there is none.

    If they differ, `last` is the first step known to be wrong, and `good` the last known to be
    right. `skipped` says for each step that was tried in vain why it could not be decided.
    """

    comparison: FunctionComparison
    first: int
    good: int
    last: int
    skipped: dict[int, str]


def bisect_steps(steps: Sequence[int], comparer: StepComparer) -> Bisection:
    """`steps` has the first step and those that changed the function: two at least."""
    skipped: dict[int, str] = {}

    @cache
    def whole(before: int, after: int) -> FunctionComparison:
        checkpoint()
        return comparer(before, after, None)

    first, last = steps[0], steps[-1]
    if whole(first, last).verdict is Verdict.UNKNOWN:
        ends = _decidable_ends(steps, whole, skipped)
        if ends is None:
            return Bisection(whole(first, last), first, first, last, {})
        first, last = ends
    found, good = whole(first, last), first
    while found.verdict is Verdict.DIFFERS:
        between = [step for step in steps if good < step < last and step not in skipped]
        if between:
            checkpoint()
            middle = between[len(between) // 2]
            probe = comparer(first, middle, found.launch)
            if probe.verdict is Verdict.DIFFERS:
                found, last = probe, middle
            elif probe.verdict is Verdict.SAME:
                good = middle
            else:
                skipped[middle] = probe.reason
        elif good != first and whole(first, good).verdict is Verdict.DIFFERS:
            # The step is right on this input only, so an earlier fault has to be found.
            found, last, good = whole(first, good), good, first
        else:
            break
    return Bisection(found, first, good, last, dict(sorted(skipped.items())))


def _decidable_ends(
    steps: Sequence[int], compare: Callable[[int, int], FunctionComparison], skipped: dict[int, str]
) -> tuple[int, int] | None:
    """An early step that can be run, and a late one that can be compared with it.

    Adds to `skipped` those that it tried in vain.
    """

    def is_decided(before: int, after: int) -> bool:
        found = compare(before, after)
        if found.verdict is Verdict.UNKNOWN:
            skipped[after] = found.reason
        return found.verdict is not Verdict.UNKNOWN

    start = next((step for step in _galloping(steps[:-1]) if is_decided(step, step)), None)
    if start is None:
        return None
    later = [step for step in reversed(steps) if step > start]
    return next(((start, end) for end in _galloping(later) if is_decided(start, end)), None)


def _galloping(steps: Sequence[int]) -> Iterator[int]:
    """Steps 0, 1, 2, 4, 8 and so on, and the last. Neighbours tend to fail for one reason."""
    for place, step in enumerate(steps):
        if place.bit_count() <= 1 or place == len(steps) - 1:
            yield step

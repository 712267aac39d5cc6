"""Which step of a timeline changes what the function computes. Importing this loads NumPy.

Guarded by tests/cli/test_passes_values.py.
"""

from dataclasses import dataclass
from difflib import unified_diff
from functools import cache, lru_cache

from mir_analysis.comparison.search import Baseline
from mir_analysis.comparison.verdicts import FunctionComparison, Verdict
from mir_analysis.execution.code import ExecutableModule
from mir_analysis.execution.launch import RunLaunch
from mir_analysis.execution.stops import NotModelled
from mir_analysis.ide.comparing.listing import input_lines
from mir_analysis.ide.comparing.report import explained
from mir_analysis.ide.comparing.results import ComparedFunction
from mir_analysis.ide.debugging.timeline.bisection import Bisection, bisect_steps
from mir_analysis.ide.debugging.timeline.steps import FunctionVersion, Timeline
from mir_analysis.ide.running.start import executable
from mir_analysis.snapshot import Document
from mir_analysis.text import Unreadable


@dataclass(frozen=True)
class GuiltyStep:
    """The first step that is known to leave the function wrong.

    `suspects` are the steps just before it that could not be decided: if there are any, the fault
    may be theirs. `before` and `after` are whole files that can be run, of the last step known to
    be right and of this one. `row` and `instruction` are the first wrong instruction's, unless that
    is a callee's. The row counts from the top of the body.
    """

    index: int
    name: str
    label: str
    suspects: tuple[str, ...]
    before: str
    after: str
    diff: tuple[str, ...]
    difference: ComparedFunction
    row: int | None
    instruction: str | None

    @property
    def launch(self) -> RunLaunch:
        assert self.difference.input is not None
        return self.difference.input

    @property
    def sentences(self) -> list[str]:
        """What is wrong, for people."""
        suspects, value = ", ".join(self.suspects), self.difference.value
        doubt = f"the fault may also be in {suspects}, which could not be decided"
        return [
            *([doubt] if suspects else []),
            *([f"first wrong: {self.instruction}"] if self.instruction else []),
            *([str(value)] if value else []),
            f"in the end, {self.difference.reason}",
            *input_lines(self.launch),
        ]


@dataclass(frozen=True)
class ValueCheck:
    """`compared` has the labels of the two steps that the verdict is about.

    `skipped` has the label of each step that could not be decided, with the reason.
    """

    function: str
    verdict: Verdict
    reason: str
    compared: tuple[str, str] | None = None
    skipped: tuple[tuple[str, str], ...] = ()
    guilty: GuiltyStep | None = None


def check_values(timeline: Timeline, launch: RunLaunch | None = None) -> ValueCheck:
    """With no launch, inputs are looked for."""
    function = timeline.function
    stops = [index for index, step in enumerate(timeline.steps) if step.is_change]
    fault = next((step.fault.partition("\n")[0] for step in timeline.steps if step.fault), None)
    if len(stops) < 2:
        verdict = Verdict.UNKNOWN if fault else Verdict.SAME
        return ValueCheck(function, verdict, fault or "no pass changes the function")
    steps = _StepRunner(timeline, launch)
    found = bisect_steps(stops, steps.compare)
    verdict, reason = found.comparison.verdict, found.comparison.reason
    label = timeline.label
    compared = label(found.first), label(found.last)
    skipped = tuple((label(index), why) for index, why in found.skipped.items())
    if verdict is Verdict.DIFFERS:
        guilty = _guilty(timeline, steps, found, stops)
        return ValueCheck(function, verdict, guilty.difference.reason, compared, skipped, guilty)
    if verdict is Verdict.SAME and (fault or (found.first, found.last) != (stops[0], stops[-1])):
        rest = fault or "the other steps could not be decided"
        verdict = Verdict.UNKNOWN
        reason = f"nothing differs from {compared[0]} to {compared[1]}, but {rest}"
    return ValueCheck(function, verdict, reason, compared, skipped)


class _StepRunner:
    """Keeps each step's decoded code, and the runs of the step that others are compared with."""

    def __init__(self, timeline: Timeline, launch: RunLaunch | None) -> None:
        self._given = launch
        self.version = cache(timeline.runnable or (lambda index: timeline.steps[index].state))
        self._loaded = lru_cache(maxsize=4)(self._load)
        self._baselines: list[tuple[int, RunLaunch | None, Baseline]] = []

    def compare(self, before: int, after: int, launch: RunLaunch | None) -> FunctionComparison:
        try:
            _, module = self._loaded(after)
            return self._baseline(before, launch or self._given).compare(module)
        except (NotModelled, Unreadable) as why:
            return FunctionComparison(Verdict.UNKNOWN, str(why))

    def explain(self, found: Bisection) -> ComparedFunction:
        """Compares with the last right step, whose instructions are most like the wrong one's."""
        right = found.good
        comparison = self.compare(right, found.last, found.comparison.launch)
        if comparison.verdict is not Verdict.DIFFERS:
            right, comparison = found.first, found.comparison
        (before, old), (after, new) = self._loaded(right), self._loaded(found.last)
        return explained(before, after, old, new, comparison, shrink=self._given is None)

    def _load(self, index: int) -> tuple[Document, ExecutableModule]:
        version = self.version(index)
        return version.document, executable(version.document, version.unit)

    def _baseline(self, index: int, launch: RunLaunch | None) -> Baseline:
        self._baselines = [entry for entry in self._baselines if entry[0] == index]
        for _, known, baseline in self._baselines:
            if known is launch:
                return baseline
        _, module = self._loaded(index)
        baseline = Baseline(module, [launch] if launch else None)
        self._baselines.append((index, launch, baseline))
        return baseline


def _guilty(
    timeline: Timeline, steps: _StepRunner, found: Bisection, stops: list[int]
) -> GuiltyStep:
    before, after = steps.version(found.good), steps.version(found.last)
    labels = timeline.label(found.good), timeline.label(found.last)
    difference = steps.explain(found)
    row = (difference.line or 0) - after.unit.section.body_line
    code = _code(after)
    is_in_body = 0 <= row < len(code)
    return GuiltyStep(
        index=found.last,
        name=timeline.steps[found.last].name,
        label=labels[1],
        suspects=tuple(timeline.label(i) for i in stops if found.good < i < found.last),
        before=before.text,
        after=after.text,
        diff=tuple(unified_diff(_code(before), code, *labels, n=1, lineterm="")),
        difference=difference,
        row=row if is_in_body else None,
        instruction=code[row].strip() if is_in_body else None,
    )


def _code(version: FunctionVersion) -> list[str]:
    return list(version.unit.section.body.texts)

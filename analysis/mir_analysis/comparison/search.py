"""Looks for an input on which two versions of a function differ.

Invariant: the effort is counted in instructions and never in seconds, so the same two functions
always get the same verdict. `differs` comes only from a plain launch, which `mir-ls run` replays.

Guarded by tests/comparison/test_verdicts.py.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice

from mir_analysis.comparison.inputs import made_up_launches, varied
from mir_analysis.comparison.judging import InputJudgement, InputResult, judge, steps_for_after
from mir_analysis.comparison.outcomes import RunOutcome, StandIns
from mir_analysis.comparison.verdicts import FunctionComparison, ObservedDifference, Verdict
from mir_analysis.execution.code import ExecutableModule
from mir_analysis.execution.launch import RunLaunch
from mir_analysis.execution.stops import RunStatus
from mir_analysis.words import counted

#: The instructions that BEFORE runs over all inputs. Starting a run counts as some too.
_STEPS = 13_000
_STEPS_TO_START = 300
_FEWEST_INPUTS = 4
#: A run is given up after this many, as a made-up loop count is often in the billions.
_STEPS_OF_FIRST_RUN = 100_000
_STEPS_OF_LATER_RUN = 2_000
_INPUTS_WITH_STAND_INS = 16


def compare_functions(
    before: ExecutableModule, after: ExecutableModule, launches: Sequence[RunLaunch] | None = None
) -> FunctionComparison:
    """With `launches`, only those are tried."""
    return Baseline(before, launches).compare(after)


def difference_on(
    before: ExecutableModule, after: ExecutableModule, launch: RunLaunch
) -> ObservedDifference | None:
    """None also if the launch is no fair input, or if LLVM allows what differs."""
    return compare_functions(before, after, [launch]).difference


class Baseline:
    """BEFORE with its runs, which are kept, to compare it with many later versions."""

    def __init__(
        self, before: ExecutableModule, launches: Sequence[RunLaunch] | None = None
    ) -> None:
        self._before = before
        self._runs: list[RunOutcome] = []
        self._coming = (
            (RunOutcome(before, each).run(each.max_steps) for each in launches)
            if launches
            else _explore(before)
        )
        self._with_stand_ins: dict[tuple[int, StandIns], RunOutcome] = {}

    def compare(self, after: ExecutableModule) -> FunctionComparison:
        if self._before.semantics.wave_size != after.semantics.wave_size:
            return FunctionComparison(Verdict.UNKNOWN, "their waves have different sizes")
        is_unchanged = _is_unchanged(self._before, after)
        trials = _Trials(after)
        for old in self._all_runs():
            judgement = trials.add(old)
            if judgement.result is InputResult.DIFFERS:
                found = old.execution.launch, judgement.difference
                return FunctionComparison(
                    Verdict.DIFFERS, judgement.reason, trials.count, trials.unreached(), *found
                )
            if trials.is_hopeless or (is_unchanged and trials.agreed >= _FEWEST_INPUTS):
                break
        if trials.agreed or trials.doubts or not self._reads_undefined():
            return trials.conclusion()
        return self._compare_with_stand_ins(after)

    def _reads_undefined(self) -> bool:
        return _names_undefined(self._before) or any(
            run.status is RunStatus.FAULT for run in self._runs
        )

    def _all_runs(self) -> Iterator[RunOutcome]:
        for index in count():
            if index == len(self._runs):
                run = next(self._coming, None)
                if run is None:
                    return
                self._runs.append(run)
            yield self._runs[index]

    def _compare_with_stand_ins(self, after: ExecutableModule) -> FunctionComparison:
        conclusions = []
        for kind in StandIns:
            trials = _Trials(after)
            for old in self._runs_with(kind):
                trials.add(old)
                if trials.doubts:
                    break
            conclusions.append(trials.conclusion(", with the same values for undefined registers"))
            if conclusions[-1].verdict is Verdict.SAME:
                return conclusions[-1]
        return conclusions[0]

    def _runs_with(self, kind: StandIns) -> Iterable[RunOutcome]:
        spent = 0
        for index, plain in enumerate(islice(self._runs, _INPUTS_WITH_STAND_INS)):
            if (index, kind) not in self._with_stand_ins:
                run = RunOutcome(self._before, plain.execution.launch, kind)
                self._with_stand_ins[index, kind] = run.run(_STEPS // _FEWEST_INPUTS)
            yield self._with_stand_ins[index, kind]
            spent += self._with_stand_ins[index, kind].execution.steps
            if spent >= _STEPS:
                return


def _explore(program: ExecutableModule) -> Iterator[RunOutcome]:
    """Runs made-up launches until the budget is spent.

    If a branch has then gone only one way, it tries a few like those that found new edges.
    """
    launches = made_up_launches(program)
    edges: set[tuple[int | None, int]] = set()
    fruitful: list[RunLaunch] = []
    spent, most_steps, longest = 0, _STEPS_OF_FIRST_RUN, 0
    for turn in count():
        if spent < _STEPS or turn < _FEWEST_INPUTS or (not longest and turn < 4 * _FEWEST_INPUTS):
            launch = next(launches)
        elif spent < 1.5 * _STEPS and fruitful and _has_untaken_edge(program, edges):
            launch = varied(fruitful[turn % len(fruitful)], program, turn)
        else:
            return
        run = RunOutcome(program, launch).run(most_steps)
        yield run
        spent += run.execution.steps + _STEPS_TO_START
        if run.status is RunStatus.DONE:
            longest = max(longest, run.execution.steps)
        most_steps = 3 * longest + _STEPS_OF_LATER_RUN
        if not run.edges <= edges:
            edges |= run.edges
            fruitful.append(launch)


def _has_untaken_edge(program: ExecutableModule, edges: set[tuple[int | None, int]]) -> bool:
    function = program.entry.function
    return any(
        (source, target) not in edges and function.in_block[source] and function.in_block[target]
        for source, block in enumerate(function.blocks)
        for target in block.successors
    )


class _Trials:
    """What the inputs so far say of one AFTER."""

    def __init__(self, after: ExecutableModule) -> None:
        self._after = after
        self._reached: set[int] = set()
        self._discarded: Counter[str] = Counter()
        self._unfair: list[str] = []
        self.count = 0
        self.agreed = 0
        self.doubts: list[str] = []
        self.is_hopeless = False

    def add(self, old: RunOutcome) -> InputJudgement:
        judgement = self._judge(old)
        self.count += 1
        if judgement.result is InputResult.AGREES:
            self.agreed += 1
        elif judgement.result is InputResult.DOUBTFUL:
            self.doubts.append(judgement.reason)
        elif judgement.result is not InputResult.DIFFERS:
            self._discarded[judgement.reason] += 1
        if judgement.result is InputResult.UNFAIR:
            self._unfair.append(judgement.reason)
        return judgement

    def _judge(self, old: RunOutcome) -> InputJudgement:
        if old.status is RunStatus.UNSUPPORTED:
            return InputJudgement(InputResult.DISCARDED, f"BEFORE cannot be run: {old.message}")
        if old.status is not RunStatus.DONE:
            return InputJudgement(InputResult.DISCARDED, f"BEFORE stops: {old.message}")
        new = RunOutcome(self._after, old.execution.launch, old.stand_ins)
        new.run(steps_for_after(old))
        self._reached |= {block for _, block in new.edges}
        # Each further input would take as long, and end in the same doubt.
        self.is_hopeless = new.status is RunStatus.LIMIT and len(self.doubts) >= 2
        return judge(old, new)

    def unreached(self) -> tuple[str, ...]:
        function = self._after.entry.function
        return tuple(
            block.source.name
            for index, block in enumerate(function.blocks)
            if function.in_block[index] and index not in self._reached
        )

    def conclusion(self, proviso: str = "") -> FunctionComparison:
        unreached = self.unreached() if self._reached else ()
        if not self.doubts and len(self._unfair) > 2 * self.agreed:
            reason = f"they differ only on inputs for which {self._unfair[0]}"
            return FunctionComparison(Verdict.UNKNOWN, reason, self.count, unreached)
        if self.doubts or not self.agreed:
            reason = self.doubts[0] if self.doubts else self._discarded.most_common(1)[0][0]
            return FunctionComparison(Verdict.UNKNOWN, reason, self.count, unreached)
        reason = f"no difference on {counted(self.agreed, 'input')}{proviso}"
        if self._discarded:
            why = self._discarded.most_common(1)[0][0]
            reason += f"; {self._discarded.total()} more did not count ({why})"
        return FunctionComparison(Verdict.SAME, reason, self.count, unreached)


def _is_unchanged(before: ExecutableModule, after: ExecutableModule) -> bool:
    """Whether both have the same code and make no call, since a callee may have changed."""
    old, new = (
        [
            (
                block.successors,
                [(i.opcode, [op.text for op in i.operands]) for i in block.instructions],
            )
            for block in program.entry.function.blocks
        ]
        for program in (before, after)
    )
    instructions = before.entry.function.instructions
    return old == new and not any(instr.desc and instr.desc.is_call for instr in instructions)


def _names_undefined(program: ExecutableModule) -> bool:
    instructions = program.entry.function.instructions
    written = {name for instr in instructions for name in instr.results}
    return any(
        instr.opcode.endswith("IMPLICIT_DEF")
        or not written.issuperset(instr.inputs)
        or any(op.is_register and op.flags.is_undef for op in instr.operands)
        for instr in instructions
    )

"""Looks for an input on which two versions of a function differ."""

from collections.abc import Sequence

from mir_analysis.comparison.verdicts import (
    DifferenceKind,
    FunctionComparison,
    ObservedDifference,
    Verdict,
)
from mir_analysis.execution.code import ExecutableModule
from mir_analysis.execution.launch import RunLaunch
from mir_analysis.execution.machine import Execution
from mir_analysis.execution.stops import RunStatus


def compare_functions(
    before: ExecutableModule, after: ExecutableModule, launches: Sequence[RunLaunch] | None = None
) -> FunctionComparison:
    """With `launches`, only those are tried."""
    return Baseline(before, launches).compare(after)


def difference_on(
    before: ExecutableModule, after: ExecutableModule, launch: RunLaunch
) -> ObservedDifference | None:
    """None also if the launch is no fair input, or if LLVM allows what differs."""
    old, new = Execution(before, launch), Execution(after, launch)
    for run in old, new:
        run.run()
        if not run.ending or run.ending.status is not RunStatus.DONE:
            return None
    written = {at: byte for at, (byte, undefined) in old.memory.scattered.items() if not undefined}
    for at, byte in sorted(written.items()):
        if (other := new.memory.scattered.get(at, (byte, 0))[0]) != byte:
            return ObservedDifference(DifferenceKind.MEMORY, hex(at), hex(byte), hex(other), at)
    return None


class Baseline:
    """BEFORE with its runs, which are kept, to compare it with many later versions."""

    def __init__(
        self, before: ExecutableModule, launches: Sequence[RunLaunch] | None = None
    ) -> None:
        self._before = before
        self._launches = launches or [RunLaunch(seed=0, max_steps=50_000)]

    def compare(self, after: ExecutableModule) -> FunctionComparison:
        for count, launch in enumerate(self._launches, 1):
            if found := difference_on(self._before, after, launch):
                return FunctionComparison(Verdict.DIFFERS, str(found), count, (), launch, found)
        return FunctionComparison(Verdict.UNKNOWN, "no byte written differs", len(self._launches))

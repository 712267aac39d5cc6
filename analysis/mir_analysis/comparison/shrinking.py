"""Makes the input that shows a difference smaller."""

from dataclasses import replace

from mir_analysis.comparison.search import difference_on
from mir_analysis.comparison.verdicts import ObservedDifference
from mir_analysis.execution.code import ExecutableModule
from mir_analysis.execution.launch import RunLaunch


def shrunk(
    before: ExecutableModule, after: ExecutableModule, launch: RunLaunch, seen: ObservedDifference
) -> tuple[RunLaunch, ObservedDifference]:
    one_group = replace(launch, groups=(1, 1, 1))
    found = difference_on(before, after, one_group)
    return (one_group, found) if found else (launch, seen)

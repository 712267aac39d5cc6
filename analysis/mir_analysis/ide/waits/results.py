"""What a backend says about a function's waits."""

from dataclasses import dataclass
from typing import NamedTuple

from mir_analysis.problems import Problem
from mir_analysis.text import Span


@dataclass(frozen=True)
class WaitProblems:
    """`not_applicable` says why the function was not analysed."""

    missing: tuple[Problem, ...] = ()
    barriers: tuple[Problem, ...] = ()
    not_applicable: str | None = None


class RunningAccess(NamedTuple):
    """An access that may be unfinished when a wait is reached. The caller's have no `span`."""

    span: Span | None
    description: str


@dataclass(frozen=True)
class WaitCoverage:
    """A wait that covers nothing is needless."""

    covered: tuple[RunningAccess, ...]
    left_running: tuple[RunningAccess, ...]

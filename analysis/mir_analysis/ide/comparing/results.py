"""What comparing two files gives, as plain data. Importing this does not load NumPy."""

from dataclasses import dataclass

from mir_analysis.comparison.verdicts import ObservedDifference, Verdict
from mir_analysis.execution.launch import RunLaunch


@dataclass(frozen=True)
class WrongValue:
    """What the first wrong instruction gives. `before_line` is its counterpart's, from 0.

    `before` is None if BEFORE has nothing in its place. `lane` is None for a scalar.
    """

    register: str
    lane: int | None
    before: str | None
    after: str
    before_line: int | None = None

    def __str__(self) -> str:
        lane = "" if self.lane is None else f" in lane {self.lane}"
        if self.before is None:
            return f"{self.register} is {self.after}{lane}, a value that was not computed before"
        return f"{self.register} is {self.after}{lane}, and was {self.before}"


@dataclass(frozen=True)
class ComparedFunction:
    """The fields from `line` on are for `DIFFERS`, and all describe the runs on `input`.

    `line` is that of AFTER's first wrong instruction, from 0, and may be in a callee. It has no
    `value` if all that is wrong is what it stores, where it branches to, or that it faults.
    """

    name: str
    verdict: Verdict
    reason: str
    inputs_tried: int = 0
    unreached_blocks: tuple[str, ...] = ()
    line: int | None = None
    value: WrongValue | None = None
    observed: ObservedDifference | None = None
    input: RunLaunch | None = None

"""What comparing two versions of a function can find."""

from dataclasses import dataclass
from enum import StrEnum, auto

from mir_analysis.execution.launch import RunLaunch


class Verdict(StrEnum):
    SAME = auto()
    DIFFERS = auto()
    UNKNOWN = auto()


class DifferenceKind(StrEnum):
    MEMORY = auto()
    LDS = auto()
    REGISTER = auto()
    #: BEFORE runs to its end, and AFTER does not.
    ENDING = auto()


@dataclass(frozen=True)
class ObservedDifference:
    """The first thing that two runs leave different. `where`, `before` and `after` are for people.

    In memory, `address` is that of the first byte that differs. For a register, `position` counts
    the 32-bit words that AFTER's last instruction reads, and `wave` counts all waves of the run.
    """

    kind: DifferenceKind
    where: str
    before: str
    after: str
    address: int | None = None
    position: int | None = None
    wave: int | None = None
    lane: int | None = None

    def __str__(self) -> str:
        return f"{self.where} is {self.before} before and {self.after} after"


@dataclass(frozen=True)
class FunctionComparison:
    """`launch` and `difference` are set if the verdict is `DIFFERS`.

    `unreached_blocks` has the names of the blocks of AFTER that no input reached.
    """

    verdict: Verdict
    reason: str
    inputs_tried: int = 0
    unreached_blocks: tuple[str, ...] = ()
    launch: RunLaunch | None = None
    difference: ObservedDifference | None = None

"""The allocator's decisions, each with its reason."""

from enum import StrEnum
from typing import NamedTuple


class Action(StrEnum):
    ASSIGN = "assign"
    EVICT = "evict"
    SPLIT = "split"
    SPILL = "spill"
    SAVE = "save"
    RELOAD = "reload"
    REMATERIALIZE = "rematerialize"
    COPY = "copy"


class AllocationEvent(NamedTuple):
    """`row` counts from the top of the body, and `text` goes on from the register's name.

    `others` are the virtual registers that it collided with.
    """

    action: Action
    register: str
    row: int
    text: str
    others: tuple[str, ...] = ()


class Refusal(Exception):
    """The function cannot be allocated. The text says why; `row` is where, if anywhere."""

    def __init__(self, reason: str, row: int | None = None) -> None:
        super().__init__(reason)
        self.row = row

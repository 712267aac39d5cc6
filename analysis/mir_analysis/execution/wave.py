"""The state of one wave, and what an instruction can ask the machine to do next."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mir_analysis.execution.numbers import FloatMode
from mir_analysis.execution.stops import RunFault
from mir_analysis.execution.values import UNDEFINED, Array, LaneSet, Value

if TYPE_CHECKING:
    from mir_analysis.execution.code import FunctionCode
    from mir_analysis.execution.launch import Dimensions
    from mir_analysis.execution.machine import Execution
    from mir_analysis.execution.memory import LaneMemory, Memory


class RegisterCells(dict[str, Value]):
    """Registers as 32-bit cells. `initial` gives the value of one that was never written."""

    def __init__(self, initial: Callable[[str], Value] | None = None) -> None:
        self._initial = initial

    def __missing__(self, cell: str) -> Value:
        if self._initial is None:
            return UNDEFINED
        value = self[cell] = self._initial(cell)
        return value


@dataclass(eq=False, slots=True)
class CallFrame:
    """One call of a function. `number` is that of the next instruction, or of a call in progress.

    The addresses of stack objects that have no offset yet count from `stack_base`.
    """

    code: FunctionCode
    number: int = 0
    virtual: RegisterCells = field(default_factory=RegisterCells)
    stack_base: int = 0
    #: It may give another call, which the same instruction makes for other lanes.
    on_return: Callable[[Wave], Call | None] | None = None


@dataclass(eq=False)
class WorkGroup:
    """`waves` is emptied when the next group starts, so that this one's memory is freed at once."""

    id: Dimensions
    shared_memory: Memory
    wave_count: int
    waves: list[Wave] = field(default_factory=list)


class Wave:
    """`lanes` and `exec_mask` both say which lanes are active, and follow the EXEC register."""

    def __init__(
        self,
        execution: Execution,
        group: WorkGroup,
        frame: CallFrame,
        physical: RegisterCells,
        private_memory: LaneMemory,
        mode: FloatMode,
    ) -> None:
        self.execution = execution
        self.group = group
        self.index = len(group.waves)
        self.size = execution.program.semantics.wave_size
        self.frame = frame
        self.callers: list[CallFrame] = []
        self.physical = physical
        self.virtual = frame.virtual
        self.private_memory = private_memory
        self.mode = mode
        #: What the wave is given at its start, such as IDs, by the backend's names for them.
        self.preloaded: dict[str, Value] = {}
        self.barriers_signalled = 0
        self.is_waiting = False
        self.is_finished = False
        self.all_lanes: LaneSet = np.ones(self.size, np.bool_)
        self.lanes = self.all_lanes
        self.exec_mask = (1 << self.size) - 1

    def activate(self, exec_mask: int) -> None:
        """Called by whatever writes EXEC."""
        self.exec_mask = exec_mask
        octets = np.frombuffer(exec_mask.to_bytes(self.size // 8, "little"), np.uint8)
        is_full = exec_mask.bit_count() == self.size
        self.lanes = (
            self.all_lanes if is_full else np.unpackbits(octets, bitorder="little").view(np.bool_)
        )

    @property
    def first_lane(self) -> int:
        """The lowest active lane, or 0 if there is none."""
        return max(0, (self.exec_mask & -self.exec_mask).bit_length() - 1)

    def number(self, value: Value, what: str) -> int:
        """A value that the whole wave acts on. `what` names it, as in "the branch's condition"."""
        bits, undefined = value.in_lane(self.first_lane)
        if undefined is not None:
            raise RunFault(f"{what} is undefined")
        return int(bits[0])

    def defined(self, value: Value, what: str, lanes: LaneSet | None = None) -> Array:
        """The bits of a value that must be defined in `lanes`, which default to the active ones."""
        if value.undefined is not None:
            spoilt = np.logical_and(value.undefined, self.lanes if lanes is None else lanes)
            if spoilt.any():
                raise RunFault(f"{what} is undefined in lane {spoilt.argmax()}")
        return value.bits


class Jump(NamedTuple):
    """`block` is an index into the function's blocks."""

    block: int


class Call(NamedTuple):
    """A tail call takes the place of its caller's frame."""

    frame: CallFrame
    is_tail: bool = False


class Transfer(Enum):
    #: To the caller. In the function that the run started with, this ends the wave.
    RETURN = auto()
    END = auto()
    #: Until each unfinished wave of the group has signalled as many barriers as this one.
    WAIT = auto()


#: A decoded instruction. It gives None to go on with the next.
WaveAction = Callable[[Wave], Jump | Call | Transfer | None]


def do_nothing(wave: Wave) -> None:
    pass


def in_turn(*actions: WaveAction) -> WaveAction:
    """One after the other, so each sees what those before wrote. Only the last may jump."""
    *earlier, last = actions

    def run(wave: Wave) -> Jump | Call | Transfer | None:
        for action in earlier:
            action(wave)
        return last(wave)

    return run if earlier else last

"""One run of a function: its memory, its work-groups, and the order in which their waves go.

Invariant: the same module and launch give the same steps in the same order, so a debugger goes
back by running again. Work-groups run one after the other. In a group, a wave runs until it waits
at a barrier, ends or has had its turn.

Guarded by tests/execution/test_core.py.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from mir_analysis.cancel import checkpoint
from mir_analysis.execution.code import ExecutableModule, FunctionCode
from mir_analysis.execution.launch import RunLaunch
from mir_analysis.execution.memory import Memory, WaveAccess
from mir_analysis.execution.places import Storage
from mir_analysis.execution.stops import LimitReached, RunFault, RunStatus, RunStopped
from mir_analysis.execution.values import UNDEFINED, Value
from mir_analysis.execution.wave import (
    Call,
    CallFrame,
    Jump,
    RegisterCells,
    Transfer,
    Wave,
    WorkGroup,
)
from mir_analysis.faults import error_and_place
from mir_analysis.ir.machine import MachineInstr

#: Waves take turns, so that one that spins on a flag lets another set it.
_STEPS_IN_A_TURN = 5_000
_DEEPEST_CALLS = 1_000
#: Code is run unverified. An operand of the wrong kind or size ends in one of these, while its
#: instruction is decoded or only when it runs.
_TRIPPED = (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError)

#: Told of an instruction's number, after it has run and before control moves. True pauses the run.
StepObserver = Callable[[Wave, int], bool | None]
#: Gives a value to a cell that is read through `IMPLICIT_DEF` or `undef`, or is never written.
StandIn = Callable[[str, Storage], Value]


@dataclass(frozen=True)
class RunEnding:
    """`number` is that of the instruction of `code` that ran last, or that could not run."""

    status: RunStatus
    message: str
    code: FunctionCode
    number: int | None

    @property
    def instr(self) -> MachineInstr | None:
        return None if self.number is None else self.code.function.instructions[self.number]


class Execution:
    """`wave` is the one that runs next or, once there is an `ending`, the one that ran last."""

    def __init__(
        self,
        program: ExecutableModule,
        launch: RunLaunch,
        stand_in: StandIn | None = None,
        frame_padding: int = 0,
    ) -> None:
        #: Bytes left free below the objects of a frame that is not laid out yet.
        self.frame_padding = frame_padding
        self.stand_in = stand_in
        #: While a list is kept here, each access of memory is added to it.
        self.accesses: list[WaveAccess] | None = None
        self.program = program
        self.launch = launch
        self.memory = Memory("global memory", launch.seed, launch.values)
        self.steps = 0
        self.ending: RunEnding | None = None
        self.wave: Wave | None = None
        self._turn_ends = _STEPS_IN_A_TURN
        self._groups = self._work_groups()
        self._guarded(self._choose_wave)

    def run(
        self,
        observer: StepObserver | None = None,
        until: int | None = None,
        before_step: Callable[[Wave, int], None] | None = None,
    ) -> None:
        """Goes on to the end, to a pause by the observer, or until `steps` is `until`."""
        self._guarded(lambda: self._run(observer, until, before_step))

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            with np.errstate(all="ignore"):
                work()
        except RunStopped as stop:
            self._end(stop.status, str(stop))
        except _TRIPPED as error:
            why = "the code is malformed, or else this is a bug of mir-ls"
            self._end(RunStatus.UNSUPPORTED, f"{why}: {error_and_place(error)}")

    def _run(
        self,
        observer: StepObserver | None,
        until: int | None,
        before_step: Callable[[Wave, int], None] | None,
    ) -> None:
        is_paused: bool | None = False
        while self.wave and not self.ending and not is_paused and self.steps != until:
            if self.steps >= self.launch.max_steps:
                raise LimitReached(f"the run is not over after {self.steps:,} instructions")
            wave = self.wave
            frame = wave.frame
            code, number = frame.code, frame.number
            if before_step:
                before_step(wave, number)
            transfer = (code.actions[number] or code.decode(number))(wave)
            self.steps += 1
            if observer:
                is_paused = observer(wave, number)
            if transfer is None and not code.ends_block[number]:
                frame.number += 1
            else:
                _transfer(wave, transfer)
            if wave.is_finished or wave.is_waiting or self.steps >= self._turn_ends:
                self._choose_wave()

    def _choose_wave(self) -> None:
        checkpoint()
        self._turn_ends = self.steps + _STEPS_IN_A_TURN
        chosen = _next_in_group(self.wave) if self.wave else None
        while chosen is None:
            group = next(self._groups, None)
            if group is None:
                self._end(RunStatus.DONE, "")
                return
            if self.wave:
                self.wave.group.waves = []
            for wave in group.waves:
                self.wave = wave
                if self.stand_in:
                    wave.virtual = wave.frame.virtual = self._unwritten_registers(self.stand_in)
                _enter(wave, None, 0)
            chosen = _next_in_group(group.waves[-1])
        self.wave = chosen

    def _unwritten_registers(self, stand_in: StandIn) -> RegisterCells:
        decoder = self.program.entry.decoder

        def initial(cell: str) -> Value:
            name = cell.rpartition(":")[0]
            # The other cells carry values to PHIs.
            if not name.startswith("%"):
                return UNDEFINED
            return stand_in(cell, decoder.place(decoder.physical(name)).storage)

        return RegisterCells(initial)

    def _work_groups(self) -> Iterator[WorkGroup]:
        start_group = self.program.semantics.prepare(self)
        for z, y, x in product(*map(range, reversed(self.launch.groups))):
            yield start_group((x, y, z))

    def _end(self, status: RunStatus, message: str) -> None:
        frame = self.wave.frame if self.wave else CallFrame(self.program.entry)
        instructions = frame.code.function.instructions
        number = frame.number if frame.number < len(instructions) else None
        if message and self.wave and number is not None and instructions[number].opcode:
            message = f"{instructions[number].opcode}: {message}"
        self.ending = RunEnding(status, message, frame.code, number)


def _next_in_group(last: Wave) -> Wave | None:
    waves = last.group.waves
    in_turn = waves[last.index + 1 :] + waves[: last.index + 1]
    unfinished = [wave for wave in in_turn if not wave.is_finished]
    complete = min((wave.barriers_signalled for wave in unfinished), default=0)
    # The wave that has signalled least can always go on.
    for wave in unfinished:
        if not wave.is_waiting or wave.barriers_signalled == complete:
            wave.is_waiting = False
            return wave
    return None


def _transfer(wave: Wave, transfer: Jump | Call | Transfer | None) -> None:
    frame = wave.frame
    if isinstance(transfer, Jump):
        _enter(wave, frame.code.function.block_of[frame.number], transfer.block)
    elif isinstance(transfer, Call):
        _call(wave, transfer)
    elif transfer is Transfer.RETURN:
        _return(wave)
    elif transfer is Transfer.END:
        wave.is_finished = True
    else:
        wave.is_waiting = transfer is Transfer.WAIT
        _advance(wave)


def _advance(wave: Wave) -> None:
    frame = wave.frame
    if frame.code.ends_block[frame.number]:
        block = frame.code.function.block_of[frame.number]
        _enter(wave, block, _layout_successor(frame.code, block))
    else:
        frame.number += 1


def _layout_successor(code: FunctionCode, block: int) -> int | None:
    """The block that this one falls through to, or None if the function ends here."""
    return block + 1 if block + 1 in code.function.blocks[block].successors else None


def _enter(wave: Wave, source: int | None, target: int | None) -> None:
    """Tests often end in no terminator, so running off the end of a function returns from it."""
    code = wave.frame.code
    while target is not None and code.function.blocks:
        for action in code.edge(source, target):
            action(wave)
        if numbers := code.function.in_block[target]:
            wave.frame.number = numbers.start
            return
        source, target = target, _layout_successor(code, target)
    if source is not None and code.function.blocks[source].successors:
        name = code.function.blocks[source].source.name
        raise RunFault(f"{name} ends without going to any of its successors")
    _return(wave)


def _call(wave: Wave, call: Call) -> None:
    if len(wave.callers) >= _DEEPEST_CALLS:
        raise LimitReached(f"calls are nested {_DEEPEST_CALLS:,} deep")
    call.frame.code.check_selection()
    if not call.is_tail:
        wave.callers.append(wave.frame)
    wave.frame, wave.virtual = call.frame, call.frame.virtual
    _enter(wave, None, 0)


def _return(wave: Wave) -> None:
    if not wave.callers:
        wave.is_finished = True
        return
    another = wave.frame.on_return(wave) if wave.frame.on_return else None
    wave.frame = wave.callers.pop()
    wave.virtual = wave.frame.virtual
    if another:
        _call(wave, another)
    else:
        _advance(wave)

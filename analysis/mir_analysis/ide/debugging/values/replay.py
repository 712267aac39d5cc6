"""A run that can go forwards and backwards.

A moment of the run is the number of instructions that have run. Runs are deterministic, so going
back is running again up to an earlier moment, and no state is saved.

Invariant: a move that is cancelled leaves the replay at a moment between two instructions.
Guarded by tests/dap/test_values.py.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from mir_analysis.cancel import checkpoint, interruptible
from mir_analysis.execution.code import ExecutableModule
from mir_analysis.execution.launch import RunLaunch
from mir_analysis.execution.machine import Execution
from mir_analysis.execution.stops import RunStatus
from mir_analysis.execution.wave import CallFrame, Wave
from mir_analysis.ide.debugging.timeline.conditions import BadCondition
from mir_analysis.ide.debugging.values.breakpoints import (
    InstructionBreakpoint,
    ValueBreakpoint,
    WriteBreakpoint,
)
from mir_analysis.ide.debugging.values.frames import WaveFrame, frames_of, wave_number
from mir_analysis.ide.debugging.values.locations import (
    MemoryLocation,
    RegisterLocation,
    ValueLocation,
)
from mir_analysis.ide.debugging.values.memory import LDS
from mir_analysis.ide.running.start import line_of
from mir_analysis.snapshot import Document

ValueBreakpoints = Mapping[int, ValueBreakpoint]

_STEPS_BETWEEN_CHECKPOINTS = 500


class StepKind(Enum):
    INTO = auto()
    OVER = auto()
    OUT = auto()


@dataclass(frozen=True)
class ValueStop:
    """`wave` is the number of the one to show. `hits` has what each breakpoint says, by its key."""

    moment: int
    wave: int
    hits: Mapping[int, str] = field(default_factory=dict)


class ValueReplay:
    def __init__(self, document: Document, program: ExecutableModule, launch: RunLaunch) -> None:
        self.document = document
        self.program = program
        self._launch = launch
        self.execution = Execution(program, launch)

    @property
    def here(self) -> ValueStop:
        return _stop_at(self.execution)

    @property
    def is_done(self) -> bool:
        ending = self.execution.ending
        return ending is not None and ending.status is RunStatus.DONE

    @property
    def waves(self) -> dict[int, Wave]:
        """The waves of the work-group that is running, by number."""
        running = self.execution.wave
        return {wave_number(wave): wave for wave in running.group.waves} if running else {}

    def line(self, call: CallFrame) -> int:
        has_instruction = call.number < len(call.code.function.instructions)
        return line_of(self.document, call.code, call.number if has_instruction else None)

    def start(self, points: ValueBreakpoints) -> ValueStop:
        """Like `resume`, but a breakpoint on the first instruction counts."""
        hits = _instruction_hits(self.execution, points)
        return _stop_at(self.execution, hits) if hits else self.resume(points)

    def resume(self, points: ValueBreakpoints) -> ValueStop:
        return self._forward(points, lambda: False)

    def step(self, wave: Wave, kind: StepKind, points: ValueBreakpoints) -> ValueStop:
        """Other waves run while this one waits for them, or for its turn."""
        depth, has_moved = len(wave.callers), self.execution.wave is wave
        deepest = {StepKind.INTO: depth + 1, StepKind.OVER: depth, StepKind.OUT: depth - 1}[kind]

        def has_arrived() -> bool:
            nonlocal has_moved
            is_next = self.execution.wave is wave
            if wave.is_finished or (has_moved and is_next and len(wave.callers) <= deepest):
                return True
            has_moved |= is_next
            return False

        return self._forward(points, has_arrived)

    def step_back(self, wave: Wave) -> ValueStop:
        """To before the last instruction that this wave ran, or if it ran none, that any did."""
        now, number = self.execution.steps, wave_number(wave)
        execution, moment = self._fresh(), max(0, now - 1)
        last_own = moment

        def note(running: Wave, _: int) -> None:
            nonlocal last_own
            if wave_number(running) == number:
                last_own = execution.steps - 1

        # Mostly the last instruction was the wave's own, and then one replay is enough.
        _run_until(execution, moment, note)
        if execution.wave and wave_number(execution.wave) != number:
            return self._go_to(ValueStop(last_own, number))
        self.execution = execution
        return self.here

    def reverse(self, points: ValueBreakpoints) -> ValueStop:
        """To the last hit before now, or else to the start."""
        execution, now = self._fresh(), self.execution.steps
        last = _stop_at(execution, _instruction_hits(execution, points))
        if points:
            # A breakpoint on an instruction that has faulted is behind us too.
            has_failed = self.execution.ending is not None and not self.is_done
            for stop in self._stops(execution, points, until=now if has_failed else now - 1):
                last = stop or last
        return self._go_to(last)

    def go_to_origin(self, frame: WaveFrame, location: ValueLocation) -> ValueStop:
        """To before the instruction that last wrote a location. Raises `BadCondition`."""
        execution, now, asking = self._fresh(), self.execution.steps, frame.wave
        number, is_virtual = wave_number(asking), _is_virtual(location)
        # Each call has virtual registers of its own.
        writes: dict[CallFrame | None, ValueStop] = {}
        own_wave = None
        while (wave := execution.wave) and not execution.ending and execution.steps < now:
            if wave_number(wave) == number:
                own_wave = wave
            probe = location.probe(wave) if _can_write(wave, location, asking) else None
            call, before = wave.frame, _stop_at(execution)
            _run_until(execution, execution.steps + 1)
            if probe and probe():
                writes[call if is_virtual else None] = before
        depth = [each.call for each in frames_of(asking)].index(frame.call)
        found = writes.get(frames_of(own_wave)[depth].call if own_wave and is_virtual else None)
        if found is None:
            raise BadCondition(f"no instruction has written {location.text}: it is as it started")
        return self._go_to(found)

    def _forward(self, points: ValueBreakpoints, has_arrived: Callable[[], bool]) -> ValueStop:
        for stop in self._stops(self.execution, points):
            if stop:
                return stop
            if has_arrived():
                break
        return self.here

    def _stops(
        self, execution: Execution, points: ValueBreakpoints, until: int | None = None
    ) -> Iterator[ValueStop | None]:
        """Runs one instruction at a time, and yields after each a stop at breakpoints, or None."""
        watches = {key: each for key, each in points.items() if isinstance(each, WriteBreakpoint)}
        while (wave := execution.wave) and not execution.ending:
            if until is not None and execution.steps >= until:
                return
            probes = {key: watch.location.probe(wave) for key, watch in watches.items()}
            code, number = wave.frame.code, wave.frame.number
            _run_until(execution, execution.steps + 1)
            hits = _instruction_hits(execution, points)
            shown = execution.wave if hits else None
            for key, probe in probes.items():
                if (written := probe()) and watches[key].condition.holds(wave):
                    line = line_of(self.document, code, number)
                    hits[key] = f"Line {line + 1} wrote {written}."
            if hits and execution.wave and not execution.ending:
                is_in_sight = wave.group is execution.wave.group
                shown = shown or (wave if is_in_sight else execution.wave)
                yield ValueStop(execution.steps, wave_number(shown), hits)
            else:
                yield _stop_at(execution, hits) if hits else None

    def _go_to(self, stop: ValueStop) -> ValueStop:
        execution = self._fresh()
        _run_until(execution, stop.moment)
        self.execution = execution
        return stop if stop.wave in self.waves else self.here

    def _fresh(self) -> Execution:
        return Execution(self.program, self._launch)


def _run_until(
    execution: Execution, moment: int, observer: Callable[[Wave, int], None] | None = None
) -> None:
    while not execution.ending and execution.steps < moment:
        checkpoint()
        # The machine's own checkpoints are in the middle of a step, from where it cannot go on.
        with interruptible(should_stop=lambda: False):
            execution.run(observer, min(moment, execution.steps + _STEPS_BETWEEN_CHECKPOINTS))


def _stop_at(execution: Execution, hits: Mapping[int, str] | None = None) -> ValueStop:
    wave = wave_number(execution.wave) if execution.wave else 1
    return ValueStop(execution.steps, wave, hits or {})


def _instruction_hits(execution: Execution, points: ValueBreakpoints) -> dict[int, str]:
    wave = execution.wave
    if wave is None or execution.ending:
        return {}
    return {
        key: ""
        for key, point in points.items()
        if isinstance(point, InstructionBreakpoint) and point.is_hit(wave)
    }


def _is_virtual(location: ValueLocation) -> bool:
    return isinstance(location, RegisterLocation) and location.place.is_virtual


def _can_write(wave: Wave, location: ValueLocation, asking: Wave) -> bool:
    """Whether a wave of a replay shares this location with the wave that asks."""
    if isinstance(location, MemoryLocation):
        return location.address.space != LDS or wave.group.id == asking.group.id
    return wave_number(wave) == wave_number(asking)

"""A run as a list of steps, each with what it wrote and the earlier steps whose results it read.

Registers are followed by 32-bit cell and by lane. Guarded by
tests/comparison/test_first_difference.py.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from mir_analysis.execution.code import ExecutableModule, FunctionCode
from mir_analysis.execution.launch import Dimensions, RunLaunch
from mir_analysis.execution.machine import Execution
from mir_analysis.execution.places import RegisterPlace
from mir_analysis.execution.stops import NotModelled, RunStatus
from mir_analysis.execution.values import Array, Value, ones
from mir_analysis.execution.wave import Wave
from mir_analysis.ir.machine import MachineInstr

MOST_TRACED_STEPS = 150_000

#: The ID of a wave's work-group, and its index in that group.
WaveName = tuple[Dimensions, int]


class OperandCell(NamedTuple):
    """One word of the register operand at `position`."""

    position: int
    word: int
    name: str
    place: RegisterPlace


class StoredRows(NamedTuple):
    is_global: bool
    lanes: Array
    addresses: Array
    size: int


@dataclass(eq=False, slots=True)
class DynamicInstr:
    """One execution of an instruction. `trip` counts its earlier ones in the same wave.

    `active` is EXEC before it. `inputs` has the values that it read and did not overwrite.
    `sources` has the step and the cell that wrote each value that it read. `read_first` has the
    physical cells that it read before anything wrote them. `next` is the same wave's next step.
    """

    index: int
    code: FunctionCode
    number: int
    wave: WaveName
    trip: int
    active: int
    active_after: int
    results: dict[OperandCell, Value] = field(default_factory=dict)
    inputs: dict[OperandCell, Value] = field(default_factory=dict)
    sources: list[tuple["DynamicInstr", OperandCell]] = field(default_factory=list)
    read_first: tuple[OperandCell, ...] = ()
    stores: tuple[StoredRows, ...] = ()
    next: "DynamicInstr | None" = None

    @property
    def instr(self) -> MachineInstr:
        return self.code.function.instructions[self.number]


class StepResult(NamedTuple):
    """One word that a step writes. With no `cell`, the step's store, branch or change of EXEC."""

    step: DynamicInstr
    cell: OperandCell | None = None


def traced(program: ExecutableModule, launch: RunLaunch) -> list[DynamicInstr]:
    """The first steps of a run. An instruction that faults is the last, and has no results."""
    execution = Execution(program, launch)
    recorder = _DependenceRecorder(execution)
    execution.run(recorder.record, MOST_TRACED_STEPS)
    ending = execution.ending
    if ending and ending.status is RunStatus.FAULT and execution.wave and ending.number is not None:
        recorder.record(execution.wave, ending.number, has_run=False)
    return recorder.steps


class _LastWrite(NamedTuple):
    """`lanes` are those in which the cell still has this step's result."""

    step: DynamicInstr
    cell: OperandCell
    lanes: int


@dataclass
class _WaveHistory:
    last: DynamicInstr | None = None
    trips: dict[tuple[FunctionCode, int], int] = field(default_factory=dict)
    #: By the function that has a virtual register, or None for a physical one, and the cell.
    writes: dict[tuple[FunctionCode | None, str], list[_LastWrite]] = field(default_factory=dict)


class _DependenceRecorder:
    def __init__(self, execution: Execution) -> None:
        self.steps: list[DynamicInstr] = []
        self._memory = execution.memory
        self._memory.stores = []
        self._histories: dict[WaveName, _WaveHistory] = {}
        self._cells = cache(_operand_cells)

    def record(self, wave: Wave, number: int, has_run: bool = True) -> None:
        code, name = wave.frame.code, (wave.group.id, wave.index)
        history = self._histories.get(name) or self._histories.setdefault(name, _WaveHistory())
        trip = history.trips[code, number] = history.trips.get((code, number), -1) + 1
        active = history.last.active_after if history.last else wave.exec_mask
        step = DynamicInstr(len(self.steps), code, number, name, trip, active, wave.exec_mask)
        read, written = self._cells(code, number)
        # A PHI's lanes come from blocks in which other lanes were active.
        lanes = ones(wave.size) if step.instr.is_phi else active

        def key(cell: OperandCell) -> tuple[FunctionCode | None, str]:
            return code if cell.place.is_virtual else None, cell.name

        overwritten = {cell.name for cell in written}
        for cell in read:
            writes = history.writes.get(key(cell), [])
            reaching = [write for write in writes if write.lanes & lanes] or writes
            step.sources += [(write.step, write.cell) for write in reaching]
            if not (writes or cell.place.is_virtual):
                step.read_first += (cell,)
            if cell.position >= 0 and cell.name not in overwritten:
                step.inputs[cell] = cell.place.read_words(wave)[cell.word]
        for cell in written if has_run else ():
            step.results[cell] = cell.place.read_words(wave)[cell.word]
            own = lanes if cell.place.is_per_lane else ones(wave.size)
            # The other half of the cell keeps its writer, which this write then stands for.
            earlier = history.writes.get(key(cell), [])
            if cell.place.width < 32:
                step.sources += [(write.step, write.cell) for write in earlier]
            kept = [w._replace(lanes=w.lanes & ~own) for w in earlier if w.lanes & ~own]
            history.writes[key(cell)] = [*kept, _LastWrite(step, cell, own)] if own else kept
        self._take_stores(step, wave)
        if history.last:
            history.last.next = step
        history.last = step
        self.steps.append(step)

    def _take_stores(self, step: DynamicInstr, wave: Wave) -> None:
        for memory in self._memory, wave.group.shared_memory:
            if memory.stores:
                step.stores += tuple(StoredRows(memory is self._memory, *s) for s in memory.stores)
            memory.stores = []


def _operand_cells(code: FunctionCode, number: int) -> tuple[list[OperandCell], list[OperandCell]]:
    """What an instruction reads and what it writes. All read EXEC, at position -1."""
    instr, decoder = code.function.instructions[number], code.decoder
    if instr.is_debug or instr.opcode == "BUNDLE":
        return [], []
    read: list[OperandCell] = []
    written: list[OperandCell] = []
    exec_register = decoder.physical(decoder.semantics.exec_register)
    is_call = instr.desc is not None and instr.desc.is_call
    for position, operand in [*enumerate(instr.operands), (-1, exec_register)]:
        flags = operand.flags
        if not operand.is_register or (flags.is_def and is_call):
            continue
        # A register such as `$mode` has no cells.
        with suppress(NotModelled):
            place = decoder.place(operand)
            cells = [OperandCell(position, *each, place) for each in enumerate(place.cells)]
            if not flags.is_def:
                read += [] if flags.is_undef else cells
            elif not (flags.is_implicit and _only_marks_liveness(place, written)):
                written += cells
    return read, written


def _only_marks_liveness(place: RegisterPlace, written: list[OperandCell]) -> bool:
    """Whether an `implicit-def` changes no value, like a tuple's when one part is written."""
    return place.is_per_lane or any(cell.name in place.cells for cell in written)

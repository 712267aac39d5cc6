"""The numbers of a step, which the table shows and conditions test."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from mir_analysis.ide.debugging.timeline.steps import FunctionVersion
from mir_analysis.ir.opcodes import DEBUG
from mir_analysis.target.backend import backend_of


class ExplainedNumber(NamedTuple):
    number: int
    reason: str


class GapPart(NamedTuple):
    """Registers that a function takes beyond its peak pressure, for one cause."""

    cause: str
    registers: int
    meaning: str


class FileUse(NamedTuple):
    """What allocated code takes of a register file. `gap` is empty if it cannot be explained."""

    name: str
    used: int
    peak: int
    gap: tuple[GapPart, ...]


class Figures(NamedTuple):
    """`pressure` has each register file's peak, of virtual and physical registers together."""

    instructions: int
    blocks: int
    pressure: dict[str, int]
    occupancy: ExplainedNumber | None


_known: WeakKeyDictionary[FunctionVersion, Figures] = WeakKeyDictionary()


def figures(state: FunctionVersion) -> Figures:
    if state not in _known:
        unit = state.unit
        model, peaks = unit.pressure.model, unit.pressure.peaks
        files = [file for file in model.files if file in peaks or file in model.usual]
        pressure = {file: peaks[file].registers if file in peaks else 0 for file in files}
        samples = (sample for chunk in unit.function.chunks for *_, sample in chunk.sketches)
        instructions = sum(sample.instruction.opcode not in DEBUG for sample in samples)
        blocks = len(unit.function.blocks)
        occupancy = backend_of(unit.context.target).occupancy_at_step(unit, pressure, {})
        _known[state] = Figures(instructions, blocks, pressure, occupancy)
    return _known[state]

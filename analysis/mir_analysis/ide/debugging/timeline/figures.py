"""The numbers of a step, which the table shows and conditions test."""

import re
from typing import NamedTuple
from weakref import WeakKeyDictionary

from mir_analysis.backends.amdgcn.allocation.hardware import NoBudget
from mir_analysis.backends.amdgcn.allocation.occupancy import Occupancy, Usage, occupancy
from mir_analysis.ide.debugging.timeline.steps import FunctionVersion
from mir_analysis.ir.opcodes import DEBUG
from mir_analysis.unit import Unit

_NUMBERED = re.compile(r"(?<=[$_])([sva]gpr)([0-9]{1,4})")


class Figures(NamedTuple):
    """`pressure` has each register file's peak, of virtual and physical registers together."""

    instructions: int
    blocks: int
    pressure: dict[str, int]
    occupancy: Occupancy | None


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
        _known[state] = Figures(instructions, blocks, pressure, _occupancy(unit, pressure))
    return _known[state]


def _occupancy(unit: Unit, pressure: dict[str, int]) -> Occupancy | None:
    """By pressure while there are virtual registers, and then by the highest that is named."""
    if "unbanked" in pressure:
        return None
    text = "\n".join(unit.section.body.texts)
    used = {file: pressure.get(file.upper(), 0) for file in ("sgpr", "vgpr", "agpr")}
    if not unit.facts.mentions_registers:
        for file, number in set(_NUMBERED.findall(text)):
            used[file] = max(used[file], int(number) + 1)
    usage = Usage(used["sgpr"], used["vgpr"], used["agpr"], "$vcc" in text, "$flat_scr" in text)
    try:
        return occupancy(unit.context, usage)
    except NoBudget:
        return None

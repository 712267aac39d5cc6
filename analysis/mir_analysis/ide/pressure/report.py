"""A whole function's liveness and pressure as data, and in one line."""

from dataclasses import dataclass
from functools import reduce

from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.flow.liveness import Liveness
from mir_analysis.flow.pressure import Pressure, Tracker
from mir_analysis.flow.scales import Load
from mir_analysis.flow.summary import ENTRY, Lanes
from mir_analysis.ide.pressure.live_sets import limits, totals
from mir_analysis.regalloc.pools import register_budget
from mir_analysis.unit import Unit

Counts = dict[str, int]


@dataclass(frozen=True)
class InstructionPressure:
    line: int
    before: Counts
    at: Counts


@dataclass(frozen=True)
class BlockPressure:
    """The live sets have virtual registers only."""

    name: str
    live_in: Lanes
    live_out: Lanes
    live_through: Lanes
    instructions: list[InstructionPressure]


@dataclass(frozen=True)
class FilePressure:
    """In whole registers, virtual and physical together."""

    name: str
    peak: int
    budget: int


def file_pressures(unit: Unit, tracker: Tracker) -> list[FilePressure]:
    """Empty for a function that has no budget."""
    budget = register_budget(unit.context)
    if budget is None:
        return []
    highest = _highest(unit.pressure, tracker)
    return [
        FilePressure(file.lower(), pool.measure(highest), pool.capacity)
        for file, pool in budget.pools(unit.pressure).items()
    ]


def _highest(pressure: Pressure, tracker: Tracker) -> Load:
    indices = range(len(pressure.liveness.function.chunks))
    loads = (point.at for index in indices for point in pressure.points(index, tracker))
    return reduce(pressure.model.counters.highest, loads, 0)


def _as_in_llvm(unit: Unit) -> Pressure:
    """By pressure set on a CPU, where `unit.pressure` counts whole registers."""
    model = unit.pressure.model.as_in_llvm()
    if model is unit.pressure.model:
        return unit.pressure
    return Pressure(Liveness(unit.function, model=model))


def block_pressures(unit: Unit, tracker: Tracker) -> list[BlockPressure]:
    pressure = _as_in_llvm(unit)
    liveness, report = pressure.liveness, pressure.model.report
    return [
        BlockPressure(
            block.name,
            _virtual(liveness.block_in(block)),
            _virtual(liveness.block_out(block)),
            _virtual(liveness.block_through(block)),
            [
                InstructionPressure(unit.chunk_line(index) + row, report(before), report(at))
                for index in block.chunks
                for row, before, at in pressure.points(index, tracker)
                if row != ENTRY
            ],
        )
        for block in unit.function.blocks
    ]


def _virtual(live: Lanes) -> Lanes:
    names = sorted(live.keys() - {PHYSICAL}, key=lambda name: (len(name), name))
    return {name: live[name] for name in names}


def summary(unit: Unit, tracker: Tracker) -> str:
    """One line: the function, its target and its highest counts."""
    pressure, choice = unit.pressure, unit.context.choice
    if choice.target is None:
        return f"{unit.name}: no target, so no pressure; give one with a RUN line or --mtriple"
    peak = totals(pressure.model, _highest(pressure, tracker))
    spec = choice.target.spec
    line = f"{unit.name} on {spec.cpu or spec.triple}: at most {peak}"
    return ". ".join(filter(None, [line, limits(pressure)]))

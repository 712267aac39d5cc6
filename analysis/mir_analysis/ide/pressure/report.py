"""A whole function's liveness and pressure, as data and as llc's `amdgpu-print-rp` prints them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce

from mir_analysis.flow.effects import PHYSICAL, is_early_clobber, operand_lanes
from mir_analysis.flow.liveness import Liveness
from mir_analysis.flow.pressure import Tracker
from mir_analysis.flow.scales import Load
from mir_analysis.flow.summary import ENTRY, Lanes
from mir_analysis.ide.pressure.live_sets import limits, totals
from mir_analysis.ir.blocks import Block
from mir_analysis.ir.function import Function
from mir_analysis.ir.llc_printer import Printer
from mir_analysis.syntax.nodes import Instruction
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


def block_pressures(unit: Unit, tracker: Tracker) -> list[BlockPressure]:
    liveness, report = unit.liveness, unit.pressure.model.report
    return [
        BlockPressure(
            block.name,
            _virtual(liveness.block_in(block)),
            _virtual(liveness.block_out(block)),
            _virtual(liveness.block_through(block)),
            [
                InstructionPressure(unit.chunk_line(index) + row, report(before), report(at))
                for index in block.chunks
                for row, before, at in unit.pressure.points(index, tracker)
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
    indices = range(len(unit.function.chunks))
    loads = (point.at for index in indices for point in pressure.points(index, tracker))
    peak = totals(pressure.model, reduce(pressure.model.counters.highest, loads, 0))
    spec = choice.target.spec
    line = f"{unit.name} on {spec.cpu or spec.triple}: at most {peak}"
    return ". ".join(filter(None, [line, limits(pressure.model, pressure.peaks)]))


def has_llc_listing(unit: Unit) -> bool:
    target = unit.context.target
    return target is not None and target.backend == "amdgcn"


def llc_listing(unit: Unit, tracker: Tracker) -> Iterator[str]:
    """Lines without their ends."""
    printer = Printer(unit.function)
    # LiveIntervals, which llc runs first, flags dead definitions by the register as a whole.
    whole = Liveness(unit.function, by_lane=False)
    yield from ("---", f"name: {unit.name}", "body:             |")
    for block in unit.function.blocks:
        yield from _llc_block(unit, block, tracker, printer, whole)
    yield "..."


def _llc_block(
    unit: Unit, block: Block, tracker: Tracker, printer: Printer, whole: Liveness
) -> Iterator[str]:
    liveness, pressure = unit.liveness, unit.pressure

    def counts(load: Load) -> str:
        found = pressure.model.report(load)
        return f"    {found['sgpr']:<5} {max(found['vgpr'], found['agpr']):<5}"

    def masks(lanes: Lanes) -> str:
        live = _virtual(lanes)
        names = sorted(live, key=printer.numbers.__getitem__)
        return "".join(f" {printer.register(name)}:{live[name]:016X}" for name in names)

    yield f"  {printer.block(block)}:"
    yield f"    Live-in: {masks(liveness.block_in(block))}"
    yield "    SGPR  VGPR"
    for index in block.chunks:
        chunk = unit.function.chunks[index]
        points = {point.row: point for point in pressure.points(index, tracker)}
        dead = {
            row: {name for name, mask in after.items() if not mask} - {PHYSICAL}
            for (row, _, _), _, after in whole.locals[index].walk()
        }
        for (row, head), *_ in chunk.grouped(chunk.instructions):
            text = printer.instruction(_reflagged(head, dead.get(row, set()), unit.function))
            if point := points.get(row):
                yield from (counts(point.before), f"{counts(point.at)}  {text}")
            else:
                yield f"{'':17}{text}"
    through = liveness.block_through(block)
    yield counts(pressure.block_out(block))
    yield f"    Live-out:{masks(liveness.block_out(block))}"
    yield f"    Live-thr:{masks(through)}"
    yield counts(liveness.weigh(through))


def _reflagged(instruction: Instruction, dead: set[str], function: Function) -> Instruction:
    """With the flags that llc has by the time it prints.

    Its parser adds an early-clobber that the opcode implies. LiveIntervals marks dead definitions,
    and drops the kill flags of virtual registers and of those that are live into the function.
    """
    tracked = 0
    for operand in function.blocks[0].live_ins:
        tracked |= operand_lanes(operand, function.target) or 0
    operands = []
    for position, operand in enumerate(instruction.operands):
        flags = operand.flags
        if flags.is_def and is_early_clobber(instruction, position, function.target):
            flags = replace(flags, is_early_clobber=True)
        if operand.name in dead:
            flags = replace(flags, is_dead=True)
        if flags.is_killed and (
            operand.is_virtual or (operand_lanes(operand, function.target) or 0) & tracked
        ):
            flags = replace(flags, is_killed=False)
        operands.append(replace(operand, flags=flags))
    return replace(instruction, operands=tuple(operands))

"""A function's liveness and pressure as llc's `amdgpu-print-rp` prints them."""

from collections.abc import Iterator
from dataclasses import replace

from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.flow.liveness import Liveness
from mir_analysis.flow.pressure import Pressure, Tracker
from mir_analysis.flow.scales import Load
from mir_analysis.flow.summary import Lanes
from mir_analysis.ir.blocks import Block
from mir_analysis.ir.function import Function
from mir_analysis.ir.llc_printer import Printer
from mir_analysis.ir.operands import is_early_clobber, operand_lanes
from mir_analysis.syntax.nodes import Instruction


def llc_listing(pressure: Pressure, tracker: Tracker) -> Iterator[str]:
    """The lines that llc prints, without line breaks."""
    function = pressure.liveness.function
    printer = Printer(function)
    # LiveIntervals, which llc runs first, flags dead definitions by the register as a whole.
    whole = Liveness(function, by_lane=False)
    yield from ("---", f"name: {function.header.name}", "body:             |")
    for block in function.blocks:
        yield from _llc_block(pressure, block, tracker, printer, whole)
    yield "..."


def _llc_block(
    pressure: Pressure, block: Block, tracker: Tracker, printer: Printer, whole: Liveness
) -> Iterator[str]:
    liveness = pressure.liveness
    function = liveness.function

    def counts(load: Load) -> str:
        found = pressure.model.report(load)
        return f"    {found['sgpr']:<5} {max(found['vgpr'], found['agpr']):<5}"

    def masks(lanes: Lanes) -> str:
        names = sorted(lanes.keys() - {PHYSICAL}, key=printer.numbers.__getitem__)
        return "".join(f" {printer.register(name)}:{lanes[name]:016X}" for name in names)

    yield f"  {printer.block(block)}:"
    yield f"    Live-in: {masks(liveness.block_in(block))}"
    yield "    SGPR  VGPR"
    for index in block.chunks:
        chunk = function.chunks[index]
        points = {point.row: point for point in pressure.points(index, tracker)}
        dead = {
            row: {name for name, mask in after.items() if not mask} - {PHYSICAL}
            for (row, _, _), _, after in whole.locals[index].walk()
        }
        for (row, head), *_ in chunk.grouped(chunk.instructions):
            text = printer.instruction(_reflagged(head, dead.get(row, set()), function))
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
    """The instruction with the flags that it has by the time llc prints it.

    The MIR parser adds an early-clobber that the opcode implies. LiveIntervals marks dead
    definitions, and drops the kill flags of virtual registers and of the function's live-ins.
    """
    tracked = 0
    for operand in function.blocks[0].live_ins:
        tracked |= operand_lanes(operand, function.target) or 0
    operands = []
    for position, operand in enumerate(instruction.operands):
        flags = operand.flags
        if is_early_clobber(
            instruction.operands, position, function.context.opcode(instruction.opcode)
        ):
            flags = replace(flags, is_early_clobber=True)
        if operand.name in dead:
            flags = replace(flags, is_dead=True)
        if flags.is_killed and (
            operand.is_virtual or (operand_lanes(operand, function.target) or 0) & tracked
        ):
            flags = replace(flags, is_killed=False)
        operands.append(replace(operand, flags=flags))
    return replace(instruction, operands=tuple(operands))

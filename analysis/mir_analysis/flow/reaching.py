"""Reaching definitions: the writes that may have given a register's lanes their values.

It walks back from one read, so it costs only as much as lies between that and the writes.
Guarded by tests/ir/test_machine.py.
"""

from collections import defaultdict
from typing import NamedTuple

from mir_analysis.cancel import checkpoint
from mir_analysis.ir.machine import MachineFunction, MachineInstr
from mir_analysis.ir.operands import ALL_LANES, LaneMask, MachineOperand, operands_for


class Definition(NamedTuple):
    """With no `instr`, the operand is a live-in of a block that has no predecessor."""

    block: int
    instr: MachineInstr | None
    operand: MachineOperand


def reaching_definitions(
    function: MachineFunction, read: MachineOperand, block: int, above: int | None = None
) -> list[Definition]:
    """Of a read after the first `above` instructions of a block, or else at the block's end."""
    found: dict[tuple[int, MachineInstr | None, str], Definition] = {}
    sought: dict[int, LaneMask] = defaultdict(int)
    register_class = function.registers[read.name].register_class
    whole = register_class.lane_mask if register_class else ALL_LANES
    pending = [(block, above, (read.lanes or ALL_LANES) & whole)]
    while pending:
        checkpoint()
        index, end, lanes = pending.pop()
        definitions, lanes = _last_writes(function, read, index, end, lanes)
        found |= {(index, each.instr, each.operand.text): each for each in definitions}
        for before in function.blocks[index].predecessors:
            if new := lanes & ~sought[before]:
                sought[before] |= new
                pending.append((before, None, new))
    return list(found.values())


def _last_writes(
    function: MachineFunction, read: MachineOperand, index: int, end: int | None, lanes: LaneMask
) -> tuple[list[Definition], LaneMask]:
    """Those in one block that give these lanes their values, and the lanes that none touches."""
    block, found = function.blocks[index], []
    for instr in reversed(block.instructions[:end]):
        if read.is_virtual and read.name not in instr.results:
            continue
        # The writes of one instruction happen together.
        writes = [op for op in instr.operands if op.flags.is_def and _shared_lanes(op, read)]
        found += [Definition(index, instr, op) for op in writes if _shared_lanes(op, read) & lanes]
        for write in writes:
            lanes &= ~(write.clobbers | _shared_lanes(write, read))
        if not lanes:
            return found, 0
    if not block.predecessors:
        live_ins = map(operands_for(function.context.target).resolve, block.live_ins)
        found += [Definition(index, None, op) for op in live_ins if _shared_lanes(op, read) & lanes]
    return found, lanes


def _shared_lanes(other: MachineOperand, read: MachineOperand) -> LaneMask:
    """The lanes of the register that is read which another operand names."""
    if other.name == read.name:
        return other.lanes or ALL_LANES
    return other.register.units & read.register.units if other.register and read.register else 0

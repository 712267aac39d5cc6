"""The copies that lowering may remove, and the bits that their operands name."""

from mir_analysis.ir.machine import MachineBasicBlock, MachineFunction, MachineInstr
from mir_analysis.ir.operands import MachineOperand
from mir_analysis.ir.registers import VirtualRegisters
from mir_analysis.target.records import RegisterClass

COPY, IMPLICIT_DEF = "COPY", "IMPLICIT_DEF"


def class_of(registers: VirtualRegisters, name: str) -> RegisterClass:
    found = registers[name].register_class
    assert found is not None
    return found


def extent(registers: VirtualRegisters, operand: MachineOperand) -> tuple[int, int]:
    """The offset and size in bits of a virtual register operand."""
    if (index := operand.subreg_index) and index.size:
        return index.offset or 0, index.size
    return 0, class_of(registers, operand.name).size_bits


def plain_copies(function: MachineFunction) -> dict[MachineInstr, bool]:
    """Those between virtual registers of one size, each with whether it is among terminators."""
    return dict(pair for block in function.blocks for pair in _in_block(function, block))


def _in_block(
    function: MachineFunction, block: MachineBasicBlock
) -> list[tuple[MachineInstr, bool]]:
    copies, is_late = [], False
    for head, *members in block.bundles:
        # The only terminators that lowering inserts are copies.
        is_move = head.opcode == COPY or (head.is_inserted and head.is_terminator)
        if is_move and not members and _is_plain(function.registers, head):
            copies.append((head, is_late))
        is_late = is_late or any(instr.is_terminator for instr in (head, *members))
    return copies


def _is_plain(registers: VirtualRegisters, copy: MachineInstr) -> bool:
    result, source, *rest = copy.operands
    if not (result.is_virtual and source.is_virtual):
        return False
    has_effect = any(operand.is_virtual or operand.flags.is_def for operand in rest)
    return not has_effect and extent(registers, result)[1] == extent(registers, source)[1]

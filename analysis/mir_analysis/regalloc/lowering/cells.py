"""The pieces of the registers that copies touch, and which of them ever hold a value."""

from collections import defaultdict
from collections.abc import Iterable

from mir_analysis.ir.machine import MachineFunction, MachineInstr
from mir_analysis.ir.operands import DEF, MachineOperand, with_flags
from mir_analysis.ir.rewriter import Rewriter
from mir_analysis.regalloc.lowering.copies import IMPLICIT_DEF, class_of, extent, plain_copies


class Cells:
    """A cell is 32 bits of a register, or 16 in a function that names halves. Each has a number.

    Lowering leaves the other registers alone, so those have no cells.
    """

    def __init__(self, function: MachineFunction) -> None:
        registers, copies = function.registers, plain_copies(function)
        operands = (op for instr in function.instructions for op in instr.operands if op.is_virtual)
        parts = {(op.name, op.subreg): op for op in operands}
        extents = {key: extent(registers, operand) for key, operand in parts.items()}
        self.bits = 16 if any(size == 16 for _, size in extents.values()) else 32
        self.of_register: dict[str, range] = {}
        self.count = 0
        for instr in function.instructions:
            if instr in copies or instr.opcode == IMPLICIT_DEF or instr.is_inserted:
                for name in instr.results + instr.inputs:
                    self._add(name, class_of(registers, name).size_bits)
        self._parts = {
            key: whole[offset // self.bits :][: self._width(size)]
            for key, (offset, size) in extents.items()
            if (whole := self.of_register.get(key[0]))
        }

    def of(self, operand: MachineOperand) -> range:
        return self._parts.get((operand.name, operand.subreg), range(0))

    def _width(self, size: int) -> int:
        return -(-size // self.bits)

    def _add(self, name: str, size: int) -> None:
        if name not in self.of_register:
            start = self.count
            self.count += self._width(size)
            self.of_register[name] = range(start, self.count)


def prune(function: MachineFunction, cells: Cells) -> tuple[MachineFunction, set[int]]:
    """Does what LLVM's DetectDeadLanes does. Also gives the cells that anything defines.

    A copy whose result nobody needs, or whose source is undefined, becomes an IMPLICIT_DEF, and
    a read of nothing but undefined cells becomes `undef`.
    """
    copies = plain_copies(function)
    real = [instr for instr in function.instructions if not instr.is_debug]
    others = [instr for instr in real if instr not in copies and instr.opcode != IMPLICIT_DEF]
    operands = [operand for instr in others for operand in instr.operands if operand.is_virtual]

    used = _spread(cells, (op for op in operands if op.reads), copies, 0)
    needed = {
        copy for copy, is_late in copies.items() if is_late or used & {*cells.of(copy.operands[0])}
    }
    defined = _spread(cells, (op for op in operands if op.writes), needed, 1)

    def is_undefined(operand: MachineOperand) -> bool:
        read = cells.of(operand) if operand.reads else ()
        return bool(read) and defined.isdisjoint(read)

    rewriter = Rewriter(function)
    for instr in real:
        if instr in copies and not copies[instr]:
            result, source = instr.operands[:2]
            if instr not in needed or not source.reads or is_undefined(source):
                flags = with_flags(DEF, is_undef=result.flags.is_undef)
                class_name = function.registers[result.name].class_name
                result = rewriter.operands.register(result.name, result.subreg, flags, class_name)
                rewriter.replace(instr, instr.derive(IMPLICIT_DEF, [result]))
                continue
        for position, operand in enumerate(instr.operands):
            if operand.name in cells.of_register and is_undefined(operand):
                undefined = rewriter.operands.reflagged(operand, is_undef=True, is_killed=False)
                rewriter.set_operand(instr, position, undefined)
    return rewriter.finish(), defined


def _spread(
    cells: Cells, seeds: Iterable[MachineOperand], copies: Iterable[MachineInstr], side: int
) -> set[int]:
    """The seeds' cells, and all that they reach from one operand of a copy to the other."""
    edges = defaultdict(list)
    for copy in copies:
        if copy.operands[1].reads:
            near, far = cells.of(copy.operands[side]), cells.of(copy.operands[1 - side])
            for start, end in zip(near, far, strict=True):
                edges[start].append(end)
    reached = {cell for operand in seeds for cell in cells.of(operand)}
    pending = list(reached)
    while pending:
        for cell in edges.get(pending.pop(), ()):
            if cell not in reached:
                reached.add(cell)
                pending.append(cell)
    return reached

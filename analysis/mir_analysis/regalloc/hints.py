"""The registers that would make a piece's copies vanish."""

from collections.abc import Iterator

from mir_analysis.ir.operands import MachineOperand
from mir_analysis.regalloc.intervals import STACK, Piece, UnitIntervals
from mir_analysis.regalloc.program import NumberedFunction


class Hints:
    def __init__(self, program: NumberedFunction, intervals: UnitIntervals) -> None:
        self._program, self._values, self._units = program, intervals.values, program.env.units
        #: For each copy: its two sides, each with the first unit of its part in the register.
        self._copies = {
            point: [(op, self._offset(op)) for op in members[0].operands[:2]]
            for point, (_, _, members) in enumerate(program.points)
            if len(members) == 1 and members[0].opcode in program.env.copy_opcodes
        }

    def is_fixed(self, piece: Piece) -> bool:
        """Whether it is copied to or from a physical register."""
        sides = (side for point in piece.uses for side in self._copies.get(point, ()))
        return any(not operand.is_virtual for operand, _ in sides)

    def best(self, piece: Piece, free: int) -> tuple[int, str] | None:
        """The free start that saves the most, and the register that it is copied to or from."""
        scores: dict[int, tuple[float, str]] = {}
        for start, point, partner in self._wishes(piece):
            if start >= 0 and free >> start & 1:
                score, first = scores.get(start, (0, partner))
                scores[start] = score + self._program.frequency(point), first
        start = max(scores, key=lambda start: (scores[start][0], -start), default=-1)
        return (start, scores[start][1]) if scores else None

    def physical_side(self, piece: Piece) -> int | None:
        """For a piece that is just one copy of the whole value to or from a physical register."""
        point = piece.uses[0]
        if piece.ranges != [(2 * point, 2 * point + 2)] or point not in self._copies:
            return None
        operands = self._program.points[point].members[0].operands
        register = next((op.register for op in operands if not op.is_virtual), None)
        if register is None or len(operands) != 2:
            return None
        if any(op.subreg or op.flags.is_undef for op in operands):
            return None
        return (
            self._units.start_of(register)
            if piece.value.register_class.contains(register)
            else None
        )

    def _wishes(self, piece: Piece) -> Iterator[tuple[int, int, str]]:
        value = piece.value
        for point in filter(self._copies.__contains__, piece.uses):
            sides = self._copies[point]
            (_, own), (other, offset) = sides if sides[0][0].name == value.name else sides[::-1]
            if other.is_virtual:
                partner = self._values[other.name]
                start = partner.holder(point).start if partner.pieces else None
            else:
                start = self._units.start_of(other.register) if other.register else None
            if start is not None and start != STACK:
                yield start + offset - own, point, other.name
        for first, end in piece.ranges if len(value.pieces) > 1 else ():
            for slot, sibling in ((first, value.closing.get(first)), (end, value.opening.get(end))):
                if sibling and sibling.start is not None:
                    yield sibling.start, slot // 2, value.name

    def _offset(self, operand: MachineOperand) -> int:
        index = operand.subreg_index
        return (index.offset or 0) // self._units.unit_bits if index else 0

"""Joins the two sides of copies into one register, where that changes no value."""

from dataclasses import dataclass

from mir_analysis.cancel import checkpoint
from mir_analysis.flow.shape import shape_of
from mir_analysis.ir.machine import MachineFunction, MachineInstr
from mir_analysis.ir.operands import MachineOperand
from mir_analysis.regalloc.lowering.cells import Cells
from mir_analysis.regalloc.lowering.copies import class_of, extent
from mir_analysis.regalloc.lowering.ranges import CellRange, CellRanges, overlapping
from mir_analysis.target.caches import target_cache
from mir_analysis.target.records import RegisterClass, SubRegIndex
from mir_analysis.target.tables import Target


@dataclass(slots=True, eq=False)
class Group:
    """Registers that became one. `members` has the offset of each in bits."""

    register_class: RegisterClass
    ranges: list[CellRange]
    members: dict[str, int]


class Coalescer:
    """`groups` has every register that has cells. `needless` instructions now do nothing."""

    def __init__(
        self, function: MachineFunction, target: Target, cells: Cells, live: CellRanges
    ) -> None:
        self._function, self._target, self._bits, self._live = function, target, cells.bits, live
        self.needless = set(live.dead)
        self.groups = {
            name: Group(
                class_of(function.registers, name), live.ranges[own.start : own.stop], {name: 0}
            )
            for name, own in cells.of_register.items()
        }

    def join_all(self) -> None:
        """The copies that would run most often go first, and in a block those among terminators."""
        function, is_late = self._function, self._live.copies
        cycles = shape_of(function.source).cycles

        def urgency(copy: MachineInstr) -> tuple[int, int, bool]:
            block = function.block_of[function.number_of[copy]]
            return -cycles.depth(block), block, not is_late[copy]

        copies = sorted((copy for copy in is_late if copy not in self.needless), key=urgency)
        for copy in copies:
            checkpoint()
            self._join(copy)
        self.needless.update(filter(self._is_identity, copies))

    def keeps_other_cells(self, instr: MachineInstr, position: int) -> bool:
        """Whether a value lives across a definition in a part of the group that it leaves alone."""
        result = instr.operands[position]
        group, offset = self._place(result)
        written = range(offset, offset + extent(self._function.registers, result)[1])
        slot = self._live.write_slot(instr, position)
        return any(
            segments[place][0] < self._live.read_slot(instr)
            for cell, segments in enumerate(group.ranges)
            if cell * self._bits not in written
            for place in overlapping(segments, slot, slot + 1)
        )

    def _place(self, operand: MachineOperand) -> tuple[Group, int]:
        """The operand's group, and its offset there in bits."""
        group = self.groups[operand.name]
        return group, group.members[operand.name] + extent(self._function.registers, operand)[0]

    def _is_identity(self, copy: MachineInstr) -> bool:
        result, source = copy.operands[:2]
        return bool(source.reads) and self._place(result) == self._place(source)

    def _join(self, copy: MachineInstr) -> None:
        (outer, start), (inner, inner_start) = map(self._place, copy.operands[:2])
        if outer is inner:
            return
        offset = start - inner_start
        if _rank(inner) > _rank(outer):
            outer, inner, offset = inner, outer, -offset
        joined = _joined_class(self._target, outer.register_class, inner.register_class, offset)
        pairs = list(enumerate(inner.ranges, offset // self._bits))
        if not joined or any(_collide(outer.ranges[cell], segments) for cell, segments in pairs):
            return
        outer.register_class = joined
        for cell, segments in pairs:
            outer.ranges[cell] = _united(outer.ranges[cell], segments)
        for name, place in inner.members.items():
            outer.members[name] = offset + place
            self.groups[name] = outer


def _rank(group: Group) -> tuple[int, int]:
    """The wider group takes in the other. Of equals the larger does, so that few members move."""
    return group.register_class.size_bits, len(group.members)


@target_cache(maxsize=16)
def indices_by_extent(target: Target) -> dict[tuple[int | None, int | None], SubRegIndex]:
    return {(index.offset, index.size): index for index in reversed(target.subreg_indices)}


@target_cache(maxsize=4096)
def _joined_class(
    target: Target, outer: RegisterClass, inner: RegisterClass, offset: int
) -> RegisterClass | None:
    """The registers of `outer` that have one of `inner` at this offset."""
    found = None
    if (offset, inner.size_bits) == (0, outer.size_bits):
        found = target.common_subclass(outer, inner)
    elif index := indices_by_extent(target).get((offset, inner.size_bits)):
        found = target.matching_super_class(outer, inner, index)
    return found if found and found.is_allocatable and found.size_bits == outer.size_bits else None


def _collide(first: CellRange, second: CellRange) -> bool:
    short, long = (first, second) if len(first) < len(second) else (second, first)
    return any(
        long[place][2] != value
        for start, end, value in short
        for place in overlapping(long, start, end)
    )


def _united(first: CellRange, second: CellRange) -> CellRange:
    """Reuses the longer one. They must not collide."""
    short, long = (first, second) if len(first) < len(second) else (second, first)
    for start, end, value in short:
        same = overlapping(long, start, end)
        if same:
            start, end = min(start, long[same[0]][0]), max(end, long[same[-1]][1])
        long[same.start : same.stop] = [(start, end, value)]
    return long

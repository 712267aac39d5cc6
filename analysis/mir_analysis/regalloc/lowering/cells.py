"""The pieces of the registers that copies touch, and which of them ever hold a value."""

from collections import defaultdict
from collections.abc import Iterable

from mir_analysis.regalloc.lowering.code import IMPLICIT_DEF, Listing, Ref, Step


class Cells:
    """A cell is 32 bits of a register, or 16 in a function that names halves. Each has a number.

    Lowering leaves the other registers alone, so those have no cells.
    """

    def __init__(self, code: Listing) -> None:
        self._code = code
        refs = [ref for step in code.steps() for ref in step.refs if ref.name in code.classes]
        parts = {(ref.name, ref.subreg): ref for ref in refs}
        extents = {key: code.extent(ref) for key, ref in parts.items()}
        self.bits = 16 if any(size == 16 for _, size in extents.values()) else 32
        self.of_register: dict[str, range] = {}
        self.count = 0
        for step in code.steps():
            if step.is_copy or step.opcode == IMPLICIT_DEF or not step.lines:
                for ref in step.refs:
                    self._add(ref.name)
        self._parts = {
            key: whole[offset // self.bits :][: self._width(size)]
            for key, (offset, size) in extents.items()
            if (whole := self.of_register.get(key[0]))
        }

    def of(self, ref: Ref) -> range:
        return self._parts.get((ref.name, ref.subreg), range(0))

    def _width(self, size: int) -> int:
        return -(-size // self.bits)

    def _add(self, name: str) -> None:
        if name not in self.of_register and name in self._code.classes:
            start = self.count
            self.count += self._width(self._code.classes[name].size_bits)
            self.of_register[name] = range(start, self.count)


def prune(code: Listing, cells: Cells) -> set[int]:
    """Gives the cells that anything defines. Does what LLVM's DetectDeadLanes does.

    A copy whose result nobody needs, or whose source is undefined, becomes an IMPLICIT_DEF, and
    a read of nothing but undefined cells becomes `undef`.
    """
    for step in code.steps():
        if step.is_copy and code.extent(step.refs[0])[1] != code.extent(step.refs[1])[1]:
            step.is_copy = False
    others = [step for step in code.steps() if not step.is_copy and step.opcode != IMPLICIT_DEF]
    refs = [ref for step in others for ref in step.refs]
    copies = [step for step in code.steps() if step.is_copy]

    used = _spread(cells, (ref for ref in refs if ref.is_read), copies, 0)
    for copy in copies:
        if used.isdisjoint(cells.of(copy.refs[0])) and not copy.is_terminator:
            copy.become_implicit_def()
    copies = [copy for copy in copies if copy.is_copy]

    defined = _spread(cells, (ref for ref in refs if ref.is_def), copies, 1)
    for step in code.steps():
        for ref in step.refs:
            if ref.is_read and (read := cells.of(ref)) and defined.isdisjoint(read):
                ref.is_undef, ref.is_read = True, False
        if step.is_copy and not step.refs[1].is_read and not step.is_terminator:
            step.become_implicit_def()
    return defined


def _spread(cells: Cells, seeds: Iterable[Ref], copies: list[Step], side: int) -> set[int]:
    """The seeds' cells, and all that they reach from one operand of a copy to the other."""
    edges = defaultdict(list)
    for copy in copies:
        if copy.refs[1].is_read:
            near, far = cells.of(copy.refs[side]), cells.of(copy.refs[1 - side])
            for start, end in zip(near, far, strict=True):
                edges[start].append(end)
    reached = {cell for ref in seeds for cell in cells.of(ref)}
    pending = list(reached)
    while pending:
        for cell in edges.get(pending.pop(), ()):
            if cell not in reached:
                reached.add(cell)
                pending.append(cell)
    return reached

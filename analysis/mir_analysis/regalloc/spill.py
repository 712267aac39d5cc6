"""What must happen where a value passes from one piece to the next: copies, saves and reloads.

A value has one stack slot, however many pieces it has. It is saved either where it leaves the
registers or right after it is written, whichever runs less often, and never when the slot is
already up to date.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from mir_analysis.cancel import checkpoint
from mir_analysis.regalloc.intervals import STACK, Piece, UnitIntervals, VirtReg
from mir_analysis.regalloc.journal import Journal
from mir_analysis.regalloc.machine_env import SpillSlot
from mir_analysis.regalloc.matrix import Grid
from mir_analysis.regalloc.program import NumberedFunction
from mir_analysis.regalloc.remat import Rematerializer
from mir_analysis.target.records import bits


class Transition(NamedTuple):
    point: int
    source: Piece
    target: Piece


@dataclass
class Gap:
    """What goes before one point, in this order. Each value comes with its start."""

    saves: list[tuple[VirtReg, int]] = field(default_factory=list)
    copies: list[Transition] = field(default_factory=list)
    reloads: list[tuple[VirtReg, int]] = field(default_factory=list)
    recomputes: list[tuple[VirtReg, int]] = field(default_factory=list)


class SpillPlan:
    """`slot_of` indexes `slots`. `needless` has the points whose result is only ever recomputed."""

    def __init__(
        self,
        program: NumberedFunction,
        intervals: UnitIntervals,
        remat: Rematerializer,
        journal: Journal,
    ) -> None:
        self._program, self._remat, self._journal = program, remat, journal
        self.gaps: dict[int, Gap] = {}
        self.slots: list[SpillSlot] = []
        self.slot_of: dict[VirtReg, int] = {}
        self.needless: set[int] = set()
        self._busy = Grid(2 * len(program.points))
        self._by_kind: dict[SpillSlot, int] = {}
        split = [value for value in intervals.values.values() if len(value.pieces) > 1]
        self._starts = {value: sorted(value.opening) for value in split}
        self._transitions: dict[VirtReg, list[Transition]] = {}
        for value in split:
            checkpoint()
            self._transitions[value] = self._tidied(value)
        for value in split:
            checkpoint()
            self._connect(value, self._transitions[value])

    def start_at(self, value: VirtReg, slot: int) -> int | None:
        """None where the value is on the stack or has no piece."""
        piece = next(iter(value.pieces), None)
        if slot % 2 == 0 and slot // 2 in value.visits:
            piece = value.visits[slot // 2]
        elif value in self._starts:
            firsts = self._starts[value]
            piece = value.opening[firsts[max(0, bisect_right(firsts, slot) - 1)]]
        return None if piece is None or piece.start == STACK else piece.start

    def new_slot(self, kind: SpillSlot) -> int:
        self.slots.append(kind)
        return len(self.slots) - 1

    def _tidied(self, value: VirtReg) -> list[Transition]:
        """Later splits may have left an unused piece in a register for nothing."""
        points = self._program.points
        transitions = [
            Transition(slot // 2, value.closing[slot], piece)
            for slot, piece in sorted(value.opening.items())
            if slot in value.closing
            and points[slot // 2 - 1].block == points[slot // 2].block
            and value.across(slot // 2)
        ]
        neighbours: dict[Piece, list[tuple[Piece, float]]] = {}
        for point, source, target in transitions:
            for one, other in ((source, target), (target, source)):
                neighbours.setdefault(one, []).append((other, self._program.frequency(point)))
        pending = list(neighbours)
        while pending:
            piece = pending.pop()
            pull = sum(f if other.start == STACK else -f for other, f in neighbours[piece])
            if not piece.uses and piece.start != STACK and pull >= 0:
                self._journal.gave_back(piece)
                piece.start = STACK
                pending += [other for other, _ in neighbours[piece]]
        transitions += [
            Transition(p, value.opening[2 * p], visit) for p, visit in value.visits.items()
        ]
        return [each for each in transitions if each.source.start != each.target.start]

    def _gap(self, point: int) -> Gap:
        return self.gaps.setdefault(point, Gap())

    def _connect(self, value: VirtReg, transitions: list[Transition]) -> None:
        is_reloaded = False
        for transition in transitions:
            point, source, target = transition
            if source.start == STACK and self._can_recompute(value, point, target.start):
                self._gap(point).recomputes.append((value, target.start or 0))
            elif source.start == STACK:
                self._gap(point).reloads.append((value, target.start or 0))
                is_reloaded = True
            elif target.start != STACK:
                self._gap(point).copies.append(transition)
        if is_reloaded:
            self._give_slot(value)
            for point, start in self._saves(value, transitions):
                self._gap(point).saves.append((value, start))
        elif (origin := self._remat.points.get(value)) is not None:
            piece = value.holder(origin)
            is_copied = any(h.source is piece and h.target.start != STACK for h in transitions)
            if piece.uses == [origin] and not is_copied:
                self.needless.add(origin)

    def _can_recompute(self, value: VirtReg, point: int, start: int | None) -> bool:
        if value not in self._remat.points or not self._is_in_own_file(value, start):
            return False
        origin = self._remat.points[value]
        return all(
            not each.across(origin) & ~each.across(point)
            and self.start_at(each, 2 * point - 1) is not None
            and self._is_in_own_file(each, self.start_at(each, 2 * point))
            for each in self._remat.inputs(value)
        )

    def _is_in_own_file(self, value: VirtReg, start: int | None) -> bool:
        env = self._program.env
        return start is not None and env.units.file_at(start) in env.files_of(value.register_class)

    def _saves(self, value: VirtReg, transitions: list[Transition]) -> list[tuple[int, int]]:
        """Each as its gap and the start of the register that holds the value there."""
        program = self._program
        leaving = {2 * h.point: h.source.start or 0 for h in transitions if h.target.start == STACK}
        written = [2 * point + 1 for point, access in value.accesses.items() if access.written]
        marks = sorted([*leaving, *written])
        real = [slot for slot in written if not self._is_undefined(value, slot // 2)]
        stale = [slot for slot in self._next(value, marks, real, 1) if slot in leaving]
        causes = {*self._next(value, marks, stale, -1)}.intersection(real)
        late = [(slot // 2, leaving[slot]) for slot in stale]
        early = [(slot // 2 + 1, value.holder(slot // 2).start or 0) for slot in sorted(causes)]

        def is_usable(point: int) -> bool:
            block = program.blocks[program.points[point].block]
            return block.first_gap(value.is_vector) <= point <= block.last_gap

        def cost(saves: list[tuple[int, int]]) -> tuple[float, int]:
            return sum(program.frequency(point) for point, _ in saves), len(saves)

        return min(early, late, key=cost) if all(is_usable(point) for point, _ in early) else late

    def _is_undefined(self, value: VirtReg, point: int) -> bool:
        head = self._program.points[point].members[0]
        return head.opcode == "IMPLICIT_DEF" and not value.accesses[point].before

    def _next(
        self, value: VirtReg, marks: list[int], origins: Iterable[int], step: int
    ) -> Iterator[int]:
        """The first marks on the live paths from these slots, forward for a step of 1."""
        program = self._program
        pending = [(program.points[slot // 2].block, slot) for slot in origins]
        seen: set[int] = set()
        found: set[int] = set()
        while pending:
            block, slot = pending.pop()
            gaps, edges = program.blocks[block], program.function.blocks[block]
            index = bisect_right(marks, slot) if step > 0 else bisect_left(marks, slot) - 1
            if 0 <= index < len(marks) and gaps.entry <= marks[index] // 2 <= gaps.exit:
                found.add(marks[index])
                continue
            if not value.units_at(2 * (gaps.exit if step > 0 else gaps.entry)):
                continue
            for other in edges.successors if step > 0 else edges.predecessors:
                ends = program.blocks[other]
                boundary = 2 * ends.entry if step > 0 else 2 * ends.exit + 1
                if other not in seen and value.units_at(boundary):
                    seen.add(other)
                    pending.append((other, boundary))
        return iter(sorted(found))

    def _give_slot(self, value: VirtReg) -> None:
        """Values that are never live together share one, as after LLVM's stack slot colouring."""
        kind = self._program.env.spill_slot(value.width, value.is_vector)
        taken = 0
        for first, end, _ in value.segments:
            taken |= self._busy.taken(first, end)
        number = next(bits(self._by_kind.get(kind, 0) & ~taken), None)
        number = self.new_slot(kind) if number is None else number
        self._by_kind[kind] = self._by_kind.get(kind, 0) | 1 << number
        self.slot_of[value] = number
        for first, end, _ in value.segments:
            self._busy.flip(first, end, 1 << number)

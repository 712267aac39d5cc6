"""Gives every piece a register or the stack, in the manner of LLVM's greedy allocator.

Pieces are taken from a queue, the hard ones first. Each gets a free register, or evicts lighter
pieces, or waits until all others have had a turn and is then split. It ends because an eviction
favours the heavier piece and a split makes only shorter ones. Ties go by order in the text.
"""

from collections import Counter
from dataclasses import replace
from heapq import heappop, heappush
from itertools import count

from mir_analysis.cancel import checkpoint
from mir_analysis.regalloc.events import Refusal
from mir_analysis.regalloc.evict import cheapest, rank
from mir_analysis.regalloc.hints import Hints
from mir_analysis.regalloc.inflation import order_at
from mir_analysis.regalloc.intervals import STACK, Piece, UnitIntervals, VirtReg
from mir_analysis.regalloc.journal import MOST_EVICTIONS, Journal
from mir_analysis.regalloc.matrix import Matrix
from mir_analysis.regalloc.program import NumberedFunction
from mir_analysis.regalloc.split import SplitPart, Splitter, segments_of

_UNSPLITTABLE = float("inf")
# In slots. It keeps a few instructions' difference from deciding between short ranges.
_LEAST_LENGTH = 50
_MOST_RESHUFFLES = 8
_URGENT, _FRESH, _WAITING = range(3)


class Greedy:
    """With `wide_first`, wide classes go before ranges that cross blocks, and not only after."""

    def __init__(
        self,
        program: NumberedFunction,
        intervals: UnitIntervals,
        journal: Journal,
        *,
        wide_first: bool,
    ) -> None:
        self._journal = journal
        self._program, self._wide_first = program, wide_first
        values = [value for value in intervals.values.values() if value.segments]
        self._matrix = Matrix(2 * len(program.points), intervals.fixed, values)
        self._hints = Hints(program, intervals)
        self._queue: list[tuple[tuple[int, ...], int, Piece]] = []
        self._tickets = count()
        self._reshuffled: Counter[int] = Counter()
        everywhere = [(0, 2 * len(program.points))]
        for value in values:
            checkpoint()
            uses = [point for point, access in value.accesses.items() if any(access)]
            part = SplitPart(everywhere, uses, on_stack=False, is_atom=False)
            self._enqueue(self._piece(value, part), _FRESH)
        while self._queue:
            checkpoint()
            (stage, *_), _, piece = heappop(self._queue)
            self._place(piece, stage)

    def _place(self, piece: Piece, stage: int) -> None:
        if self._assign(piece):
            return
        if piece.weight == _UNSPLITTABLE:
            if not (self._borrow(piece) or self._evict(piece) or self._shorten(piece)):
                self._reshuffle(piece)
        elif stage == _WAITING:
            self._split(piece)
        elif piece.attempts >= MOST_EVICTIONS or not self._evict(piece):
            self._enqueue(piece, _WAITING)

    def _assign(self, piece: Piece) -> bool:
        free = self._matrix.free(piece)
        if hint := self._hints.best(piece, free):
            self._matrix.assign(piece, hint[0])
            self._journal.got_hint(piece, hint[1])
        elif (lowest := piece.order.first(free)) is not None:
            self._matrix.assign(piece, lowest)
            self._journal.got_first_free(piece)
        else:
            return False
        return True

    def _borrow(self, piece: Piece) -> bool:
        """A copy to or from a physical register needs no other: it joins the reload or save."""
        start = self._hints.physical_side(piece)
        if start is not None:
            piece.start = start
            self._journal.borrowed(piece)
        return start is not None

    def _evict(self, piece: Piece) -> bool:
        found = cheapest(self._matrix, piece)
        if found is None:
            return False
        start, victims = found
        piece.attempts += 1
        for victim in victims:
            self._journal.evicted(victim, piece)
            self._matrix.release(victim)
            self._enqueue(victim, _FRESH)
        self._matrix.assign(piece, start)
        self._journal.got_by_eviction(piece, victims)
        return True

    def _shorten(self, piece: Piece) -> bool:
        """Lets an instruction overwrite or clobber an input that lives on, from the stack."""
        value, point = piece.value, piece.uses[0] if piece.uses else 0
        block = self._program.blocks[self._program.points[point].block]
        is_inside = block.first_gap(value.is_vector) <= point < block.last_gap
        if piece.ranges != [(2 * point, 2 * point + 2)] or not is_inside:
            return False
        if value.accesses[point].written or not value.accesses[point].after:
            return False
        visit = replace(piece, ranges=[(2 * point, 2 * point + 1)])
        visit.segments = [(2 * point, 2 * point + 1, value.whole)]
        piece.start, piece.uses = STACK, []
        self._journal.shortened(piece)
        value.begin_splitting()
        value.visits[point] = value.holders[point] = visit
        value.pieces[visit] = None
        self._enqueue(visit, _URGENT)
        return True

    def _reshuffle(self, piece: Piece) -> None:
        """The last resort: all that must be in registers here is placed again, from the bottom."""
        point = piece.uses[0]
        present = self._matrix.present(2 * point, 2 * point + 2)
        rivals = [
            other
            for other in present
            if other.order.starts & piece.order.starts
            or other.value.is_vector == piece.value.is_vector
        ]
        if self._reshuffled[point] == _MOST_RESHUFFLES or not rivals:
            own = piece.value.register_class.name
            reason = f"no `{own}` register is left for {piece.value.name}"
            raise Refusal(reason, self._program.points[point].row)
        self._reshuffled[point] += 1
        for other in rivals:
            self._journal.unpacked(other, piece)
            self._matrix.release(other)
        if self._reshuffled[point] > 1:
            rivals = [other for other in rivals if not self._shorten(other)]
        for other in sorted(
            [piece, *rivals], key=lambda each: (rank(each), _length(each)), reverse=True
        ):
            start = other.order.first(self._matrix.free(other))
            if start is None or other.weight != _UNSPLITTABLE:
                self._enqueue(other, _FRESH)
            else:
                self._matrix.assign(other, start)
                self._journal.got_by_packing(other)

    def _split(self, piece: Piece) -> None:
        value = piece.value
        splitter = Splitter(self._program, self._matrix, piece)
        parts = splitter.parts()
        del value.pieces[piece]
        value.begin_splitting()
        for first, end in piece.ranges:
            value.opening.pop(first, None)
            value.closing.pop(end, None)
        for first, end in (span for part in parts for span in part.ranges):
            value.opening[first] = value.closing[end] = piece
        pieces = [self._piece(value, part) for part in parts]
        if len(parts) > 1:
            self._journal.split(piece, len(parts))
        stacked = [new for new, part in zip(pieces, parts, strict=True) if part.on_stack]
        if stacked and (point := splitter.crowded) is not None:
            self._journal.crowded_out(piece, point, self._matrix.present(2 * point, 2 * point + 2))
        elif stacked:
            self._journal.left_on_stack(stacked[0])
        for new, part in zip(pieces, parts, strict=True):
            if part.on_stack:
                new.start = STACK
            elif len(parts) == 1 and not part.is_atom and not self._matrix.free(new):
                raise AssertionError(f"splitting {value.name} made no progress")
        for new in pieces:
            if new.start is None and not self._assign(new):
                self._enqueue(new, _FRESH)

    def _piece(self, value: VirtReg, part: SplitPart) -> Piece:
        is_whole = part.ranges == [(0, 2 * len(self._program.points))]
        segments = value.segments if is_whole else segments_of(value, part.ranges)
        order = self._program.env.allocation_order(value.register_class)
        if value.closing:
            order = order_at(self._program, value, part.uses)
        piece = Piece(value, part.ranges, segments, part.uses, order, _UNSPLITTABLE)
        if not (part.is_atom and part.uses):
            accesses = ((point, value.accesses[point]) for point in part.uses)
            cost = sum(
                self._program.frequency(p) * (1 + bool(a.written and a.before)) for p, a in accesses
            )
            piece.weight = 100 * cost / (_length(piece) + _LEAST_LENGTH) / (1 + value.is_cheap)
        value.pieces[piece] = None
        if value.closing:
            value.opening.update((first, piece) for first, _ in part.ranges)
            value.closing.update((end, piece) for _, end in part.ranges)
            value.holders.update(dict.fromkeys(part.uses, piece))
        return piece

    def _enqueue(self, piece: Piece, stage: int) -> None:
        """Ranges inside one block go in the order of the text, which packs them best."""
        points, own = self._program.points, piece.value.register_class
        first, last = piece.first_point, piece.last_point
        is_local = points[first].block == points[last].block and not own.has_global_priority
        is_local = is_local and bool(points[first].members and points[last].members)
        kind = (-own.allocation_priority, is_local)
        key = (not self._hints.is_fixed(piece), *(kind if self._wide_first else kind[::-1]))
        key += (first if is_local else -_length(piece),)
        if piece.weight == _UNSPLITTABLE:
            stage, key = _URGENT, (-piece.value.width,)
        elif stage == _WAITING:
            key = (-_length(piece),)
        heappush(self._queue, ((stage, *key), next(self._tickets), piece))


def _length(piece: Piece) -> int:
    return sum([end - first for first, end, _ in piece.segments])

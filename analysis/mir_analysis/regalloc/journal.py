"""What one attempt decided, why, and which registers each decision took or freed.

Invariant: every change to a piece's register is recorded with a decision, so replaying the
changes gives the state after any decision. Guarded by tests/ide/test_model_steps.py.
"""

import sys
from math import isinf

from mir_analysis.regalloc.events import Action, AllocationEvent
from mir_analysis.regalloc.intervals import Piece
from mir_analysis.regalloc.program import NumberedFunction

MOST_EVICTIONS = 6
_MOST_RIVALS = 4


class Journal:
    """Rows are the program's. A piece is noted while it has the register concerned."""

    def __init__(self, program: NumberedFunction) -> None:
        self._points, self._env = program.points, program.env
        self.events: list[AllocationEvent] = []
        # Each has the number of its event, and the start that was taken, or None if one was freed.
        self._changes: list[tuple[int, Piece, int | None]] = []

    def starts_after(self, count: int) -> dict[Piece, int]:
        """The pieces that have a register after this many events."""
        starts: dict[Piece, int] = {}
        for number, piece, start in self._changes:
            if number >= count:
                break
            if start is None:
                del starts[piece]
            else:
                starts[piece] = start
        return starts

    def got_first_free(self, piece: Piece) -> None:
        extent = "this part of its range" if piece.value.closing else "its live range"
        self._took(piece, f"gets {self._shown(piece)}, the first that is free throughout {extent}")

    def got_hint(self, piece: Piece, partner: str) -> None:
        other = "an adjoining part of its own range" if partner == piece.value.name else partner
        self._took(piece, f"gets {self._shown(piece)}, which is free and saves a copy with {other}")

    def got_by_eviction(self, piece: Piece, victims: list[Piece]) -> None:
        why = "no register was free, and this one's holders had the lowest spill weight"
        self._took(piece, f"gets {self._shown(piece)} by eviction: {why}", _names(victims))

    def got_by_packing(self, piece: Piece) -> None:
        why = "the first that is free as this instruction's operands are packed, widest first"
        self._took(piece, f"gets {self._shown(piece)}, {why}")

    def borrowed(self, piece: Piece) -> None:
        why = "no register is free, and the copy needs none of its own"
        self._took(piece, f"passes through {self._shown(piece)}, which it is a copy of: {why}")

    def evicted(self, victim: Piece, winner: Piece) -> None:
        why = f"whose spill weight is {winner.weight:.3g} against {victim.weight:.3g}"
        if isinf(winner.weight):
            why = "which must be in a register here"
        text = f"loses {self._shown(victim)} to {winner.value.name}, {why}"
        self._freed(Action.EVICT, victim, text, winner.first_point, (winner.value.name,))

    def unpacked(self, victim: Piece, needy: Piece) -> None:
        why = f"all that is in registers here is placed again, to make room for {needy.value.name}"
        text = f"loses {self._shown(victim)}: {why}"
        self._freed(Action.EVICT, victim, text, needy.uses[0], (needy.value.name,))

    def split(self, piece: Piece, parts: int) -> None:
        why = f"its spill weight of {piece.weight:.3g} did not win it one"
        if piece.attempts >= MOST_EVICTIONS:
            why = f"it has won one and lost it again {piece.attempts} times"
        text = f"is cut in {parts}: no register is free for all of it, and {why}"
        self._note(Action.SPLIT, piece, text)

    def crowded_out(self, piece: Piece, point: int, present: list[Piece]) -> None:
        """`present` are the pieces that have registers at the point."""
        rivals = [other for other in present if other.value.is_vector == piece.value.is_vector]
        rivals.sort(key=lambda other: other.weight)
        why = "all that it could have are reserved or clobbered here"
        if rivals:
            why = f"none is free here, and its spill weight is {piece.weight:.3g}"
            if (lightest := rivals[0].weight) < piece.weight:
                why += ", but evicting lighter values did not make room for all of its range"
            elif not isinf(lightest):
                why += f" against {lightest:.3g} for the lightest that has one"
        self._note(Action.SPILL, piece, f"leaves the registers: {why}", point, _names(rivals))

    def left_on_stack(self, piece: Piece) -> None:
        why = "this part has no use, and lies next to one that is out of them"
        self._note(Action.SPILL, piece, f"stays out of the registers: {why}")

    def shortened(self, piece: Piece) -> None:
        why = "none is free past this instruction, so it is loaded only to be read"
        self._note(Action.SPILL, piece, f"leaves the registers: {why}")

    def gave_back(self, piece: Piece) -> None:
        why = "this part has no use, and holding it would spare no save or reload"
        self._freed(
            Action.SPILL, piece, f"gives back {self._shown(piece)}: {why}", piece.first_point
        )

    def _shown(self, piece: Piece) -> str:
        return self._env.register_name(piece.start or 0, piece.value.width)

    def _took(self, piece: Piece, text: str, others: tuple[str, ...] = ()) -> None:
        self._changes.append((len(self.events), piece, piece.start))
        self._note(Action.ASSIGN, piece, text, None, others)

    def _freed(
        self, action: Action, piece: Piece, text: str, point: int, others: tuple[str, ...] = ()
    ) -> None:
        self._changes.append((len(self.events), piece, None))
        self._note(action, piece, text, point, others)

    def _note(
        self,
        action: Action,
        piece: Piece,
        text: str,
        point: int | None = None,
        others: tuple[str, ...] = (),
    ) -> None:
        row = self._points[piece.first_point if point is None else point].row
        self.events.append(AllocationEvent(action, piece.value.name, row, sys.intern(text), others))


def _names(pieces: list[Piece]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(piece.value.name for piece in pieces))[:_MOST_RIVALS]

"""Finds the register that is cheapest to take from the pieces that have it."""

from mir_analysis.regalloc.intervals import Piece
from mir_analysis.regalloc.matrix import Matrix
from mir_analysis.target.records import bits


def rank(piece: Piece) -> tuple[float, int, int]:
    """A piece evicts only those of lower rank, which is why evictions come to an end.

    Among pieces that cannot be split, those that are harder to place come first.
    """
    if piece.weight != float("inf"):
        return piece.weight, 0, 0
    return piece.weight, piece.value.width, -piece.order.starts.bit_count()


def cheapest(matrix: Matrix, piece: Piece) -> tuple[int, list[Piece]] | None:
    """The start whose heaviest owner is lightest, with its owners."""
    spans: dict[int, list[tuple[int, int]]] = {}
    for first, end, units in piece.segments:
        for offset in matrix.watched(units):
            spans.setdefault(offset, []).append((first, end))
    lanes = [(offset, tuple(ranges)) for offset, ranges in spans.items()]
    own = rank(piece)
    known: dict[tuple[int, tuple[tuple[int, int], ...]], dict[Piece, None] | None] = {}

    def victims_at(unit: int, ranges: tuple[tuple[int, int], ...]) -> dict[Piece, None] | None:
        found: dict[Piece, None] = {}
        for other in matrix.owners(unit, ranges):
            if other.weight >= piece.weight and rank(other) >= own:
                return None
            found[other] = None
        return found

    best: tuple[tuple[float, float], int, list[Piece]] | None = None
    allowed = ~matrix.fixed.blocked(piece.segments)
    for start in (start for tier in piece.order.tiers for start in bits(tier & allowed)):
        victims: dict[Piece, None] = {}
        for offset, ranges in lanes:
            key = start + offset, ranges
            if key not in known:
                known[key] = victims_at(*key)
            if (found := known[key]) is None:
                break
            victims |= found
        else:
            weights = [other.weight for other in victims]
            cost = max(weights, default=0), sum(other.value.width for other in victims)
            if best is None or cost < best[0]:
                best = cost, start, list(victims)
    return best[1:] if best else None

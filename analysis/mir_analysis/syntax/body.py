"""A function's body as chunks, of which an edit replaces only those that it touches.

Invariant: a block's label starts a chunk, and no bundle spans two. Where else the cuts fall
depends on the edits made, so no result may.

Guarded by tests/test_incremental.py.
"""

from bisect import bisect_right
from collections.abc import Iterator
from copy import copy
from itertools import accumulate, pairwise
from math import isqrt

from mir_analysis.cancel import checkpoint
from mir_analysis.syntax.changes import common_ends
from mir_analysis.syntax.chunk import Chunk, work_done
from mir_analysis.syntax.line import shapes_of
from mir_analysis.syntax.nodes import Brace, Label, Statement
from mir_analysis.syntax.shapes import LineShape

LEAST_CHUNK_LINES = 48
_LINES_BETWEEN_CHECKPOINTS = 512


class Body:
    """The lines after `body: |`, parsed when first asked for."""

    def __init__(self, texts: list[str]) -> None:
        self.texts = texts
        self.starts: list[int] = []
        self._shapes: list[LineShape] = []
        self._chunks: tuple[Chunk, ...] | None = None

    @property
    def chunks(self) -> tuple[Chunk, ...]:
        """Parses what is not yet parsed. `starts` then has each chunk's row, and the row count."""
        while self._chunks is None:
            done = len(self._shapes)
            if done == len(self.texts):
                return self._store(tuple(self._cut(0, done)))
            self._shapes += _parse(self.texts[done : done + _LINES_BETWEEN_CHECKPOINTS])
            checkpoint()
        return self._chunks

    def fork(self) -> "Body":
        """A copy to try edits on, which shares all that is parsed."""
        twin = copy(self)
        twin.texts, twin._shapes = list(self.texts), list(self._shapes)
        return twin

    def index_at(self, row: int) -> int:
        """The chunk that has this row."""
        return min(len(self.chunks), bisect_right(self.starts, row)) - 1

    def replace(self, start: int, end: int, texts: list[str]) -> None:
        """Puts `texts` in place of the rows from `start` up to `end`."""
        old = self.texts[start:end]
        if old == texts:
            return
        head, tail = common_ends(old, texts)
        start, end, texts = start + head, end - tail, texts[head : len(texts) - tail]
        self.texts[start:end] = texts
        chunks = self._chunks
        if not chunks:
            del self._shapes[start:]
            self._chunks = None
            return
        self._shapes[start:end] = _parse(texts)
        # New lines between two chunks join the upper one, since the lower may start with a label.
        last = self.index_at(max(0, end - 1))
        first = min(last, self.index_at(start))
        if first and chunks[first - 1].ends_in_bundle:
            first -= 1
        growth = len(texts) - (end - start)
        while True:
            made = list(self._cut(self.starts[first], self.starts[last + 1] + growth))
            rest = chunks[last + 1 :]
            if not (made and made[-1].ends_in_bundle and rest and rest[0].label is None):
                break
            # An open brace reaches to the end of its block at most.
            last += next((i for i, chunk in enumerate(rest) if chunk.label), len(rest))
        self._store((*chunks[:first], *made, *rest))

    def _store(self, chunks: tuple[Chunk, ...]) -> tuple[Chunk, ...]:
        self._chunks = chunks
        self.starts = list(accumulate([len(chunk.texts) for chunk in chunks], initial=0))
        return chunks

    def _cut(self, start: int, end: int) -> Iterator[Chunk]:
        texts, shapes = self.texts, self._shapes
        landmarks = [
            (row, node)
            for row in range(start, end)
            if not shapes[row].is_plain
            for node in shapes[row].line(texts[row]).statements
        ]
        # An edit costs one chunk's lines plus a little for every chunk: the root balances the two.
        size = max(LEAST_CHUNK_LINES, isqrt(len(texts)) * LEAST_CHUNK_LINES // 64)
        rows = [row for row, _ in landmarks]
        for first, last in pairwise(_cuts(start, end, landmarks, size)):
            own = landmarks[bisect_right(rows, first - 1) : bisect_right(rows, last - 1)]
            yield Chunk(texts[first:last], shapes[first:last], [(r - first, n) for r, n in own])


def _parse(texts: list[str]) -> list[LineShape]:
    work_done["lines parsed"] += len(texts)
    return shapes_of(texts)


def _cuts(start: int, end: int, landmarks: list[tuple[int, Statement]], size: int) -> list[int]:
    """A chunk may grow to twice `size` lines, so that an edit seldom changes their number."""
    labels = [row for row, node in landmarks if type(node) is Label]
    in_bundles: set[int] = set()
    opened = None
    for row, node in landmarks:
        if opened is not None and type(node) is Label:
            in_bundles.update(range(opened + 1, row))
            opened = None
        elif type(node) is Brace and node.opens and opened is None:
            opened = row
        elif type(node) is Brace and not node.opens and opened is not None:
            in_bundles.update(range(opened + 1, row + 1))
            opened = None
    in_bundles.update(range(end if opened is None else opened + 1, end))
    edges = sorted({start, *labels, end})
    inner = (row for a, b in pairwise(edges) for row in range(a + size, b - size + 1, size))
    return sorted({*edges, *inner} - in_bundles)

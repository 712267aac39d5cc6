"""A function's body as chunks of parsed lines: the unit that every analysis caches by.

Invariant: a chunk never changes and does not know where it sits. A block's label starts a chunk,
and no bundle spans two. Where else the cuts fall depends on the edits made, so no result may.

Guarded by tests/test_incremental.py.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, wraps
from itertools import accumulate
from typing import Any, TypeVar, TypeVarTuple, cast

from mir_analysis.cancel import checkpoint
from mir_analysis.syntax.line import parse_line
from mir_analysis.syntax.nodes import Brace, Instruction, Label, Line, Statement

CHUNK_LINES = 64

#: How often each piece of cached work was done, by name. Tests prove reuse with it.
work_done: Counter[str] = Counter()

_Key = TypeVarTuple("_Key")
_Result = TypeVar("_Result")


class Chunk:
    def __init__(self, texts: Sequence[str], lines: Sequence[Line]) -> None:
        self.texts = texts
        self.lines = lines
        self.statements: list[tuple[int, Statement]] = [
            (row, statement) for row, line in enumerate(lines) for statement in line.statements
        ]
        first = self.statements[0][1] if self.statements else None
        self.label = first if isinstance(first, Label) else None
        self.memo: dict[object, tuple[object, Any]] = {}

    @cached_property
    def instructions(self) -> list[tuple[int, Instruction]]:
        return [(row, node) for row, node in self.statements if type(node) is Instruction]

    def bundles(self) -> list[Sequence[tuple[int, Instruction]]]:
        """The instructions, those in braces grouped with the one that opens them.

        A brace that is never closed groups nothing.
        """
        groups: list[Sequence[tuple[int, Instruction]]] = []
        head = None
        for row, node in self.statements:
            if type(node) is Instruction:
                groups.append(((row, node),))
            elif type(node) is Brace and node.opens:
                head = len(groups) - 1 if head is None else head
            elif type(node) is Brace and head is not None:
                groups[head:] = [[member for group in groups[head:] for member in group]]
                head = None
        return groups

    @property
    def ends_in_bundle(self) -> bool:
        braces = (node.opens for _, node in reversed(self.statements) if type(node) is Brace)
        return next(braces, False)


def per_chunk(compute: Callable[[Chunk, *_Key], _Result]) -> Callable[[Chunk, *_Key], _Result]:
    """Keeps the latest result on the chunk. The other arguments must be all that it depends on."""

    @wraps(compute)
    def cached(chunk: Chunk, *key: *_Key) -> _Result:
        entry = chunk.memo.get(compute)
        if entry is None or entry[0] != key:
            checkpoint()
            work_done[compute.__name__] += 1
            entry = chunk.memo[compute] = (key, compute(chunk, *key))
        return cast("_Result", entry[1])

    return cached


class Body:
    """The lines after `body: |`, parsed when first asked for."""

    def __init__(self, texts: list[str], earlier: "Body | None" = None) -> None:
        """Lines that `earlier` has parsed are not parsed again."""
        self.texts = texts
        self._parsed: dict[str, Line] = earlier.parsed_lines() if earlier else {}
        self._chunks: tuple[Chunk, ...] | None = None
        self.starts: list[int] = []

    @property
    def chunks(self) -> tuple[Chunk, ...]:
        """`starts` then has the row of each, and after them the number of rows."""
        if self._chunks is None:
            for start in range(0, len(self.texts), 1024):
                checkpoint()
                _parse(self.texts[start : start + 1024], self._parsed)
            self._store(tuple(_cut(self.texts, self._parsed)))
            self._parsed = {}
        return cast("tuple[Chunk, ...]", self._chunks)

    def index_at(self, row: int) -> int:
        """The chunk that has this row."""
        return min(len(self.chunks), bisect_right(self.starts, row)) - 1

    def parsed_lines(self) -> dict[str, Line]:
        return _known(self._chunks) if self._chunks else self._parsed

    def replace(self, start: int, end: int, texts: list[str]) -> None:
        """Puts `texts` in place of rows `start` to `end`, exclusive; there is at least one."""
        self.texts[start:end] = texts
        chunks = self._chunks
        if chunks is None:
            return
        first, last = self.index_at(start), self.index_at(end - 1)
        if first and chunks[first - 1].ends_in_bundle:
            first -= 1
        growth = len(texts) - (end - start)
        known = _known(chunks[first : last + 1])
        _parse(texts, known)
        while True:
            made = list(
                _cut(self.texts[self.starts[first] : self.starts[last + 1] + growth], known)
            )
            rest = chunks[last + 1 :]
            if not (made[-1].ends_in_bundle and rest and rest[0].label is None):
                break
            # An open brace reaches to the end of its block at most.
            more = next((i for i, chunk in enumerate(rest) if chunk.label), len(rest))
            known |= _known(rest[:more])
            last += more
        self._store((*chunks[:first], *made, *rest))

    def _store(self, chunks: tuple[Chunk, ...]) -> None:
        self._chunks = chunks
        self.starts = list(accumulate([len(chunk.texts) for chunk in chunks], initial=0))


def _known(chunks: Iterable[Chunk]) -> dict[str, Line]:
    known: dict[str, Line] = {}
    for chunk in chunks:
        known.update(zip(chunk.texts, chunk.lines, strict=True))
    return known


def _parse(texts: Iterable[str], known: dict[str, Line]) -> None:
    fresh = {text: parse_line(text) for text in texts if text not in known}
    work_done["parse_line"] += len(fresh)
    known.update(fresh)


def _cut(texts: list[str], known: Mapping[str, Line]) -> Iterator[Chunk]:
    """A chunk may grow to twice the usual size, so that an edit seldom changes their number."""
    lines = [known[text] for text in texts]
    start, in_bundle = 0, False
    for row, line in enumerate(lines):
        is_label = bool(line.statements) and type(line.statements[0]) is Label
        is_full = row - start >= CHUNK_LINES and len(lines) - row >= CHUNK_LINES and not in_bundle
        if row > start and (is_label or is_full):
            yield Chunk(texts[start:row], lines[start:row])
            start, in_bundle = row, False
        for statement in line.statements:
            if type(statement) is Brace:
                in_bundle = statement.opens
    if start < len(lines):
        yield Chunk(texts[start:], lines[start:])

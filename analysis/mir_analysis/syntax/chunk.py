"""A run of a body's lines: the unit that every analysis caches by.

Invariant: a chunk never changes and does not know where it sits; rows count from its first line.
Its nodes are made when first asked for. What must be quick on a large function uses `sketches`
and `landmarks`, which need few of them.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from typing import Any, TypeVar, TypeVarTuple, cast

from mir_analysis.cancel import checkpoint
from mir_analysis.syntax.nodes import Brace, Instruction, Label, Line, Statement
from mir_analysis.syntax.shapes import LineShape, Sketch

#: How often each piece of cached work was done, by name. Tests prove reuse with it.
work_done: Counter[str] = Counter()

_LEADING_ZEROS = re.compile(r"%0+(?=[0-9])")
_Key = TypeVarTuple("_Key")
_Result = TypeVar("_Result")


class Chunk:
    def __init__(
        self, texts: list[str], shapes: list[LineShape], landmarks: list[tuple[int, Statement]]
    ) -> None:
        """`landmarks` has the statements of the lines that are not plain (see `LineShape`)."""
        self.texts = texts
        self.shapes = shapes
        self.landmarks = landmarks
        first = landmarks[0][1] if landmarks else None
        self.label = first if isinstance(first, Label) else None
        self.memo: dict[object, tuple[object, Any]] = {}

    def line(self, row: int) -> Line:
        return self.shapes[row].line(self.texts[row])

    @cached_property
    def sketches(self) -> list[Sketch]:
        """A `Sketch` of each instruction, which is much cheaper to make than its node."""
        sketches = [
            (row, part.names(text), part.samples.get(part.words(text)) or part.new_sample(text))
            for row, (text, shape) in enumerate(zip(self.texts, self.shapes, strict=True))
            for part in shape.sketchers
        ]
        if not _LEADING_ZEROS.search("".join(self.texts)):
            return sketches
        return [
            (row, tuple([_LEADING_ZEROS.sub("%", name) for name in names]), sample)
            for row, names, sample in sketches
        ]

    @cached_property
    def statements(self) -> list[tuple[int, Statement]]:
        return [(row, node) for row in range(len(self.texts)) for node in self.line(row).statements]

    @cached_property
    def instructions(self) -> list[tuple[int, Instruction]]:
        """Each instruction's row and node, at the same index as in `sketches`."""
        return cast(
            "list[tuple[int, Instruction]]",
            [pair for pair in self.statements if type(pair[1]) is Instruction],
        )

    def instruction(self, place: int) -> Instruction:
        """The node for `sketches[place]`, without making the nodes of other lines."""
        row = self.sketches[place][0]
        if len(self.shapes[row].sketchers) > 1:
            return self.instructions[place][1]
        return next(node for node in self.line(row).statements if type(node) is Instruction)

    @cached_property
    def bundles(self) -> list[range]:
        """The places in `instructions` of each bundle's head and members.

        A brace that is never closed makes no bundle.
        """
        if not any(type(node) is Brace for _, node in self.landmarks):
            return []
        bundles = []
        count, head = 0, None
        for _, node in self.statements:
            if type(node) is Instruction:
                count += 1
            elif type(node) is Brace and node.opens:
                head = count - 1 if head is None else head
            elif type(node) is Brace and head is not None:
                bundles.append(range(head, count))
                head = None
        return bundles

    def grouped(self, items: Sequence[_Result]) -> list[Sequence[_Result]]:
        """Groups one item for each instruction by bundle. An unbundled one is a group of one."""
        groups: list[Sequence[_Result]] = [(item,) for item in items]
        for bundle in reversed(self.bundles):
            groups[bundle.start : bundle.stop] = [items[bundle.start : bundle.stop]]
        return groups

    @property
    def ends_in_bundle(self) -> bool:
        braces = (node.opens for _, node in reversed(self.landmarks) if type(node) is Brace)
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

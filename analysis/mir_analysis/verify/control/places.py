"""Finding things in a block, and adding to its lists."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mir_analysis.flow.dataflow import postorder
from mir_analysis.ir.blocks import Block
from mir_analysis.ir.function import Function
from mir_analysis.problems import Edit
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.syntax.nodes import Instruction, LiveIns, Operand, Successors
from mir_analysis.text import Span
from mir_analysis.verify.layout import head_span

_KEYWORDS = {LiveIns: "liveins", Successors: "successors"}


class Place(NamedTuple):
    """An instruction, by its position among its chunk's sketches."""

    chunk: Chunk
    position: int

    @property
    def instruction(self) -> Instruction:
        """A branch's node is made already."""
        chunk, row = self.chunk, self.chunk.sketches[self.position][0]
        if len(chunk.shapes[row].sketchers) == 1:
            for place, node in chunk.landmarks:
                if place == row and type(node) is Instruction:
                    return node
        return chunk.instruction(self.position)

    @property
    def span(self) -> Span:
        """Of the opcode."""
        return head_span(self.chunk, self.chunk.sketches[self.position][0], self.instruction)

    @property
    def operands(self) -> list[tuple[Operand, Span]]:
        return _operands(self.chunk, self.chunk.sketches[self.position][0], self.instruction)


def chunks_of(function: Function, block: Block) -> Sequence[Chunk]:
    return function.chunks[block.chunks.start : block.chunks.stop]


def bundles_of(chunk: Chunk) -> list[Sequence[int]]:
    """The positions of each bundle's instructions. A lone instruction is a bundle too."""
    return chunk.grouped(range(len(chunk.sketches)))


def label_span(function: Function, block: Block) -> Span:
    """The block must have a label."""
    chunk = function.chunks[block.chunks.start]
    return head_span(chunk, *chunk.landmarks[0])


def has_attribute(block: Block, *words: str) -> bool:
    flags = block.label.attributes.words("BLOCK_FLAG") if block.label else []
    return any(word in flags for word in words)


def is_entered_sideways(block: Block) -> bool:
    """Whether control may come here by unwinding, or from inline assembly."""
    return has_attribute(block, "landing-pad", "inlineasm-br-indirect-target")


@per_chunk
def broken_rows(chunk: Chunk) -> list[int]:
    return [row for row, shape in enumerate(chunk.shapes) if shape.mistake]


def is_reachable(function: Function, index: int) -> bool:
    return index in _reachable(function.chunks[0], function.blocks)


@per_chunk
def _reachable(_: Chunk, blocks: list[Block]) -> set[int]:
    return set(postorder([block.successors for block in blocks], [0]))


def listed(
    function: Function, block: Block, kind: type[LiveIns | Successors]
) -> list[tuple[Operand, Span]]:
    return [pair for line in _lists(function, block, kind) for pair in _operands(*line)]


def adding(function: Function, block: Block, kind: type[LiveIns | Successors], text: str) -> Edit:
    """Adds an entry to one of a labelled block's lists, or else starts the list."""
    if lines := list(_lists(function, block, kind)):
        chunk, row, node = lines[-1]
        end = node.layout.operands[-1].end if node.operands else node.layout.end
        return Edit(Span(chunk, row, end, end), f", {text}" if node.operands else f" {text}")
    chunks = chunks_of(function, block)
    above = [line[:2] for line in _lists(function, block, Successors)]
    chunk, row = above[-1] if above else (chunks[0], chunks[0].landmarks[0][0])
    model = next((c.texts[c.sketches[0][0]] for c in chunks if c.sketches), chunk.texts[row])
    indentation, end = model.removesuffix(model.lstrip()), len(chunk.texts[row])
    return Edit(Span(chunk, row, end, end), f"\n{indentation}{_KEYWORDS[kind]}: {text}")


def removing(entries: Sequence[tuple[Operand, Span]], first: int, count: int = 1) -> Edit:
    """Takes entries of one line out, with a comma next to them."""
    start, end = entries[first][1], entries[first + count - 1][1]
    if first and (before := entries[first - 1][1])[:2] == start[:2]:
        return Edit(end._replace(start=before.end), "")
    after = [span for _, span in entries[first + count :] if span[:2] == start[:2]]
    return Edit(start._replace(end=after[0].start if after else end.end), "")


def _lists(
    function: Function, block: Block, kind: type[LiveIns | Successors]
) -> Iterator[tuple[Chunk, int, LiveIns | Successors]]:
    for chunk in chunks_of(function, block):
        yield from ((chunk, row, node) for row, node in chunk.landmarks if isinstance(node, kind))


def _operands(
    chunk: Chunk, row: int, node: Instruction | LiveIns | Successors
) -> list[tuple[Operand, Span]]:
    parts = zip(node.operands, node.layout.operands, strict=True)
    return [(operand, Span(chunk, row, part.start, part.end)) for operand, part in parts]

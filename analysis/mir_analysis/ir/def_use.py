"""A function's instructions in one list, with the definition and the users of each register."""

from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from mir_analysis.ir.facts import Occurrence
from mir_analysis.ir.function import Function
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.syntax.nodes import Instruction
from mir_analysis.syntax.shapes import Sample
from mir_analysis.text import Span


class Node(NamedTuple):
    """An instruction, with the virtual registers that it defines and uses, `undef` ones too."""

    chunk: Chunk
    place: int
    row: int
    opcode: str
    results: list[str]
    inputs: list[str]

    @property
    def instruction(self) -> Instruction:
        return self.chunk.instruction(self.place)

    @property
    def sample(self) -> Instruction:
        """One that differs from it only in numbers, and costs nothing to get."""
        return self.chunk.sketches[self.place][2].instruction

    @property
    def span(self) -> Span:
        """Of the opcode."""
        head = self.sample.layout.head
        return Span(self.chunk, self.row, head.start, head.end)

    def occurrences(self, name: str) -> list[Occurrence]:
        instruction = self.instruction
        positions = (i for i, op in enumerate(instruction.operands) if op.name == name)
        return [Occurrence(self.chunk, self.row, instruction, i) for i in positions]


class DefUse:
    """Nodes are known by their place in `nodes`. Outside SSA form, `definition` has the last."""

    def __init__(self, function: Function) -> None:
        self.function = function
        lists = [_nodes(chunk) for chunk in function.chunks]
        self.nodes = [node for nodes in lists for node in nodes]
        #: For each chunk its first node, and after them the number of nodes.
        self.starts = starts = list(accumulate(map(len, lists), initial=0))
        self.in_block = [range(starts[b.chunks[0]], starts[b.chunks.stop]) for b in function.blocks]
        self.block_of = [index for index, nodes in enumerate(self.in_block) for _ in nodes]
        self.definition = {name: n for n, node in enumerate(self.nodes) for name in node.results}

    @cached_property
    def users(self) -> dict[str, list[int]]:
        """In order, and once for each operand."""
        users: dict[str, list[int]] = {name: [] for name in self.definition}
        for number, node in enumerate(self.nodes):
            for name in node.inputs:
                users.setdefault(name, []).append(number)
        return users

    def on_row(self, chunk_index: int, row: int) -> list[int]:
        numbers = range(self.starts[chunk_index], self.starts[chunk_index + 1])
        return [number for number in numbers if self.nodes[number].row == row]


@per_chunk
def _nodes(chunk: Chunk) -> list[Node]:
    nodes = []
    for place, (row, names, sample) in enumerate(chunk.sketches):
        results, inputs = _places(sample)
        named = [names[i] for i in results], [names[i] for i in inputs]
        nodes.append(Node(chunk, place, row, sample.instruction.opcode, *named))
    return nodes


@lru_cache(maxsize=20_000)
def _places(sample: Sample) -> tuple[list[int], list[int]]:
    virtual = list(enumerate([op.flags for op in sample.instruction.operands if op.is_virtual]))
    return [i for i, f in virtual if f.is_def], [i for i, f in virtual if not f.is_def]

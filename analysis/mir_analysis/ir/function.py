"""One version of one machine function.

Invariant: a `Function` never changes and does not know where it sits in its file. After an edit
the new version shares every untouched chunk with the old, which is how analyses find what to redo.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import compress, count
from operator import is_not

from mir_analysis.ir.blocks import Block, build_blocks, same_edges
from mir_analysis.ir.context import Context
from mir_analysis.ir.registers import VirtualRegisters, reannotated
from mir_analysis.syntax.chunk import Chunk
from mir_analysis.syntax.nodes import Instruction

_MOST_UPDATED = 50


class Function:
    def __init__(
        self, context: Context, chunks: tuple[Chunk, ...], earlier: "Function | None" = None
    ) -> None:
        self.context = context
        self.header = context.header
        self.target = context.target
        self.chunks = chunks
        self.blocks: list[Block]
        self.block_numbered: dict[int, int]
        self.registers: VirtualRegisters

        changed = self.changed_since(earlier) if earlier else None
        pairs = [(earlier.chunks[i], chunks[i]) for i in changed or ()] if earlier else []
        if earlier and changed is not None and all(same_edges(*p, self.target) for p in pairs):
            self.blocks, self.block_numbered = earlier.blocks, earlier.block_numbered
        else:
            self.blocks, self.block_numbered = build_blocks(chunks, self.target)
        names = {name for pair in pairs for name in reannotated(*pair)}
        if earlier and changed is not None and len(names) < _MOST_UPDATED:
            self.registers = (
                earlier.registers.updated(names, chunks) if names else earlier.registers
            )
        else:
            self.registers = VirtualRegisters(context, chunks)

    @cached_property
    def block_of_chunk(self) -> list[Block | None]:
        """None for the comments above the first label."""
        owners: list[Block | None] = [block for block in self.blocks for _ in block.chunks]
        return [None] * (len(self.chunks) - len(owners)) + owners

    def instructions(self, block: Block) -> Iterator[tuple[Chunk, int, Instruction]]:
        """Each with its chunk and its row in that chunk."""
        for index in block.chunks:
            chunk = self.chunks[index]
            for row, instruction in chunk.instructions:
                yield chunk, row, instruction

    def changed_since(self, earlier: "Function") -> list[int] | None:
        """The indices of the chunks that differ, or None unless the rest is the same."""
        if earlier.context is not self.context or len(earlier.chunks) != len(self.chunks):
            return None
        return list(compress(count(), map(is_not, self.chunks, earlier.chunks)))

    def redeclared_since(self, earlier: "Function", changed: list[int]) -> set[str]:
        """The registers whose class, bank or type differs, given `changed_since(earlier)`."""
        names = (
            n for index in changed for n in reannotated(earlier.chunks[index], self.chunks[index])
        )
        return {name for name in names if self.registers[name] is not earlier.registers[name]}

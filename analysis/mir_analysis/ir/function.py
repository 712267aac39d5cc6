"""One version of one machine function.

Invariant: a `Function` never changes and does not know where it sits in its file. After an edit
the new version shares every untouched chunk with the old, which is how analyses find what to redo.
"""

from collections.abc import Iterator
from functools import cached_property

from mir_analysis.ir.blocks import Block, build_blocks
from mir_analysis.ir.context import Context
from mir_analysis.ir.registers import VirtualRegisters, mentions
from mir_analysis.syntax.body import Chunk
from mir_analysis.syntax.nodes import Instruction


class Function:
    def __init__(
        self, context: Context, chunks: tuple[Chunk, ...], earlier: "Function | None" = None
    ) -> None:
        self.context = context
        self.header = context.header
        self.target = context.target
        self.chunks = chunks
        self.blocks, self.block_numbered = build_blocks(chunks, context.target)
        self.registers: VirtualRegisters = VirtualRegisters(
            context, chunks, earlier.registers if earlier else None
        )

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

    def redeclared_since(self, earlier: "Function") -> set[str]:
        """The registers whose class, bank or type differs from a version with the same context."""
        names: set[str] = set()
        for chunk in set(self.chunks).symmetric_difference(earlier.chunks):
            found = mentions(chunk)
            names.update(found.classes, found.types)
        return {name for name in names if self.registers[name] is not earlier.registers[name]}

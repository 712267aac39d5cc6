"""What a function mentions, and the properties that llc works out from that when it loads it."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from mir_analysis.ir.function import Function
from mir_analysis.ir.opcodes import PHIS
from mir_analysis.ir.registers import RegisterInfo
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.syntax.nodes import Instruction, Operand
from mir_analysis.syntax.shapes import Sample
from mir_analysis.text import Span


class Properties(NamedTuple):
    """As llc sets them. An explicit `isSSA: false`, and the like, counts."""

    is_ssa: bool
    has_phis: bool
    has_virtual_registers: bool
    tracks_liveness: bool
    is_bank_selected: bool
    is_selected: bool


class Mentions(NamedTuple):
    """Of one chunk. `definitions` has a virtual register once for each operand that defines it."""

    names: frozenset[str]
    definitions: list[str]
    defines_a_part: bool
    opcodes: frozenset[str]


class Occurrence(NamedTuple):
    """A virtual register as an operand. `position` is the operand's place in the instruction."""

    chunk: Chunk
    row: int
    instruction: Instruction
    position: int

    @property
    def operand(self) -> Operand:
        return self.instruction.operands[self.position]

    @property
    def span(self) -> Span:
        part = self.instruction.layout.operands[self.position]
        return Span(self.chunk, self.row, part.start, part.end)

    @property
    def register_span(self) -> Span:
        """Of the name and any subregister index, without flags or class."""
        span = self.span
        tokens = [token for token in self.operand.tokens if token.role in ("VIRTUAL", "SUBREG")]
        return span._replace(start=span.start + tokens[0].start, end=span.start + tokens[-1].end)


class FunctionFacts:
    """`is_defined_once` is LLVM's test for SSA form: no second or partial definition."""

    def __init__(self, function: Function, earlier: "FunctionFacts | None" = None) -> None:
        self.function: Function = function
        self.mentions: list[Mentions]
        self.opcodes: frozenset[str]
        self.is_defined_once: bool
        changed = function.changed_since(earlier.function) if earlier else None
        if earlier is None or changed is None:
            earlier, pairs = None, []
            self.mentions = [mentions(chunk) for chunk in function.chunks]
        else:
            self.mentions = list(earlier.mentions)
            for index in changed:
                self.mentions[index] = mentions(function.chunks[index])
            pairs = [(earlier.mentions[index], self.mentions[index]) for index in changed]

        if earlier and all(old.opcodes == new.opcodes for old, new in pairs):
            self.opcodes = earlier.opcodes
        else:
            self.opcodes = frozenset().union(*{found.opcodes for found in self.mentions})
        self.defines_a_part = any(found.defines_a_part for found in self.mentions)
        if earlier and all(old[1:3] == new[1:3] for old, new in pairs):
            self.is_defined_once = earlier.is_defined_once
        else:
            self.is_defined_once = not self.defines_a_part and self._has_no_second_definition()

        header = function.header
        self.mentions_registers = any(found.names for found in self.mentions)
        self.properties = Properties(
            is_ssa=self.is_defined_once and header.flag("isSSA") is not False,
            has_phis=not PHIS.isdisjoint(self.opcodes),
            has_virtual_registers=bool(header.registers) or self.mentions_registers,
            tracks_liveness=header.tracks_reg_liveness,
            is_bank_selected=bool(header.flag("regBankSelected")),
            is_selected=bool(header.flag("selected")),
        )

    def infos(self, index: int) -> dict[str, RegisterInfo]:
        """Of each virtual register in the chunk with this index."""
        names = self.mentions[index].names
        return dict(zip(names, self.function.registers.of_all(names), strict=True))

    @property
    def has_generic_opcodes(self) -> bool:
        return any(opcode.startswith("G_") for opcode in self.opcodes)

    def _has_no_second_definition(self) -> bool:
        lists = [found.definitions for found in self.mentions]
        return sum(map(len, lists)) == len(set(chain.from_iterable(lists)))

    def occurrences(self, name: str) -> Iterator[Occurrence]:
        """In the order of the text. The first costs a look at every chunk above it."""
        for chunk, found in zip(self.function.chunks, self.mentions, strict=True):
            if name in found.names:
                yield from occurrences_in(chunk, name)

    def instructions(self, *opcodes: str) -> Iterator[tuple[Chunk, int, Instruction]]:
        """Those with one of these opcodes, each with its chunk and row, without making the rest."""
        if self.opcodes.isdisjoint(opcodes):
            return
        for chunk, found in zip(self.function.chunks, self.mentions, strict=True):
            if not found.opcodes.isdisjoint(opcodes):
                for place, (row, _, sample) in enumerate(chunk.sketches):
                    if sample.instruction.opcode in opcodes:
                        yield chunk, row, chunk.instruction(place)


def occurrences_in(chunk: Chunk, name: str) -> Iterator[Occurrence]:
    for place, (row, names, _) in enumerate(chunk.sketches):
        if name in names:
            instruction = chunk.instruction(place)
            for position, operand in enumerate(instruction.operands):
                if operand.is_virtual and operand.name == name:
                    yield Occurrence(chunk, row, instruction, position)


@per_chunk
def mentions(chunk: Chunk) -> Mentions:
    sketches = chunk.sketches
    results = {sample: _results(sample) for sample in {sketch[2] for sketch in sketches}}
    return Mentions(
        frozenset(chain.from_iterable([sketch[1] for sketch in sketches])) - {""},
        [names[place] for _, names, sample in sketches for place in results[sample]],
        any(any(parts.values()) for parts in results.values()),
        frozenset([sample.instruction.opcode for sample in results]),
    )


@lru_cache(maxsize=20_000)
def _results(sample: Sample) -> dict[int, bool]:
    """The places of the virtual registers that it defines, and whether only in part."""
    virtual = enumerate([op for op in sample.instruction.operands if op.is_virtual])
    return {place: bool(op.subreg) for place, op in virtual if op.flags.is_def}

"""A function resolved against its target: what every pass reads, and what the rewriter makes.

Invariant: nothing here changes once made, and every instruction leads back to a line of the text.
An instruction does not know its place in its function, so versions of a function share it. Those
of the text are kept with their chunk, and make their operands only when asked.

Guarded by tests/ir/test_machine.py.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from mir_analysis.ir.blocks import Block
from mir_analysis.ir.context import Context
from mir_analysis.ir.facts import Occurrence
from mir_analysis.ir.function import Function
from mir_analysis.ir.opcodes import DEBUG, PHIS
from mir_analysis.ir.operands import MachineOperand, is_early_clobber, operands_for, ties_of
from mir_analysis.ir.registers import VirtualRegisters
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.syntax.nodes import Instruction, Kind, Operand, Phrase
from mir_analysis.syntax.shapes import Sample
from mir_analysis.target.records import Opcode
from mir_analysis.text import Span

# These say where an instruction belongs, whatever it computes.
_PLACE_FLAGS = frozenset({"frame-setup", "frame-destroy"})
# Each empty set takes 216 bytes, and an allocation may add 40,000 instructions.
_NO_FLAGS = frozenset[str]()


class Origin(NamedTuple):
    """An instruction of the text. `place` indexes its chunk's instructions."""

    chunk: Chunk
    place: int
    row: int

    @property
    def parsed(self) -> Instruction:
        return self.chunk.instruction(self.place)

    @property
    def sample(self) -> Instruction:
        """One that differs from `parsed` only in numbers, and costs nothing to get."""
        return self.chunk.sketches[self.place][2].instruction

    @property
    def span(self) -> Span:
        """Of the opcode."""
        head = self.sample.layout.head
        return Span(self.chunk, self.row, head.start, head.end)

    def occurrences(self, name: str) -> list[Occurrence]:
        """Where its text names a register."""
        parsed = self.parsed
        positions = (i for i, op in enumerate(parsed.operands) if op.name == name)
        return [Occurrence(self.chunk, self.row, parsed, i) for i in positions]


@dataclass(slots=True, eq=False, repr=False)
class MachineInstr:
    """Compared by identity. `desc` is None for an opcode that the tables lack.

    `results` and `inputs` name the virtual registers that it defines and uses, `undef` ones too,
    once for each operand. `origin` is the instruction that it was made from or for, and
    `is_inserted` means that it stands on a line of its own, not on that one's. A bundle is its
    head and the instructions after it that are `is_inside_bundle`.
    """

    opcode: str
    desc: Opcode | None
    results: list[str]
    inputs: list[str]
    origin: Origin
    context: Context
    flags: frozenset[str] = frozenset()
    is_inside_bundle: bool = False
    is_inserted: bool = False
    _operands: tuple[MachineOperand, ...] | None = None
    _memory: Sequence[Phrase] | None = None
    _marks: Sequence[Phrase] | None = None

    def __repr__(self) -> str:
        return f"<MachineInstr {self.opcode} {', '.join(op.text for op in self.operands)}>"

    @property
    def operands(self) -> tuple[MachineOperand, ...]:
        """The results come first, as in LLVM."""
        if self._operands is None:
            resolve = operands_for(self.context.target).resolve
            self._operands = tuple(map(resolve, self.origin.parsed.operands))
        return self._operands

    def named(self, name: str) -> MachineOperand | None:
        """The operand that the opcode calls `src0`, `offset` and so on."""
        position = self.desc.operand_index(name) if self.desc else None
        return (
            None if position is None or position >= len(self.operands) else self.operands[position]
        )

    @property
    def explicit_operands(self) -> list[MachineOperand]:
        return [operand for operand in self.operands if not operand.flags.is_implicit]

    @property
    def ties(self) -> dict[int, int]:
        """For each tied use its definition, by position."""
        return ties_of(self.operands, self.desc)

    def is_early_clobber(self, position: int) -> bool:
        return is_early_clobber(self.operands, position, self.desc)

    @property
    def memory(self) -> Sequence[Phrase]:
        """Its memory operands."""
        return self.origin.parsed.memory if self._memory is None else self._memory

    @property
    def marks(self) -> Sequence[Phrase]:
        """What follows the operands: `debug-location !3`, `pre-instr-symbol` and the like."""
        return self.origin.parsed.marks if self._marks is None else self._marks

    @property
    def has_own_suffix(self) -> bool:
        """Whether a pass gave it marks or memory operands in the place of its origin's."""
        return self._marks is not None or self._memory is not None

    @property
    def is_debug(self) -> bool:
        """A debug instruction reads nothing, whatever its operands say."""
        return self.opcode in DEBUG

    @property
    def is_phi(self) -> bool:
        """A PHI reads at the end of its predecessors, not where it stands."""
        return self.opcode in PHIS

    @property
    def is_terminator(self) -> bool:
        """An opcode that the tables lack is taken for a branch if it names a block."""
        if self.desc:
            return self.desc.is_terminator
        return any(operand.kind is Kind.BLOCK for operand in self.operands)

    def with_operands(self, changes: Mapping[int, MachineOperand]) -> MachineInstr:
        """`changes` has some new operands, by position."""
        operands = tuple([changes.get(i, old) for i, old in enumerate(self.operands)])
        return self._with(self.opcode, operands)

    def with_operation(self, opcode: str, inputs: Iterable[MachineOperand]) -> MachineInstr:
        """Another way to compute the same results. Its marks and memory operands stay."""
        new = self._with(opcode, (*self.operands[: result_count(self.operands)], *inputs))
        new.flags &= _PLACE_FLAGS
        return new

    def derive(
        self, opcode: str, operands: Iterable[MachineOperand], memory: Iterable[str] = ()
    ) -> MachineInstr:
        """A new instruction that this one is the cause of. `memory` has texts with parentheses."""
        new = self._with(opcode, tuple(operands))
        new.flags, new.is_inside_bundle, new._marks = _NO_FLAGS, False, ()
        new._memory = [Phrase(text, ()) for text in memory]
        return new

    def _with(self, opcode: str, operands: tuple[MachineOperand, ...]) -> MachineInstr:
        return MachineInstr(
            opcode,
            self.desc if opcode == self.opcode else self.context.opcode(opcode),
            [op.name for op in operands if op.is_virtual and op.flags.is_def],
            [op.name for op in operands if op.is_virtual and not op.flags.is_def],
            self.origin,
            self.context,
            self.flags,
            self.is_inside_bundle,
            self.is_inserted,
            operands,
            self._memory,
            self._marks,
        )


#: A head and its members. An instruction that is in no bundle stands alone in one.
Bundle = tuple[MachineInstr, ...]


@dataclass(frozen=True, eq=False)
class MachineBasicBlock:
    """Blocks are known by `index`, their place in the function. `source` is the text's block."""

    source: Block
    instructions: tuple[MachineInstr, ...]
    live_ins: tuple[Operand, ...]

    @property
    def index(self) -> int:
        return self.source.index

    @property
    def successors(self) -> list[int]:
        return self.source.successors

    @property
    def predecessors(self) -> list[int]:
        return self.source.predecessors

    @cached_property
    def bundles(self) -> list[Bundle]:
        bundles: list[Bundle] = []
        for instr in self.instructions:
            if instr.is_inside_bundle and bundles:
                bundles[-1] += (instr,)
            else:
                bundles.append((instr,))
        return bundles


@dataclass(frozen=True, eq=False)
class MachineFunction:
    """`source` is the function as its text has it, however many passes have run since.

    An instruction's *number* is its place in `instructions`.
    """

    source: Function
    blocks: tuple[MachineBasicBlock, ...] = field(repr=False)
    registers: VirtualRegisters

    @staticmethod
    def of(source: Function) -> MachineFunction:
        lists = [_instructions(chunk, source.context) for chunk in source.chunks]
        blocks = [
            MachineBasicBlock(
                block, tuple([instr for i in block.chunks for instr in lists[i]]), block.live_ins
            )
            for block in source.blocks
        ]
        return MachineFunction(source, tuple(blocks), source.registers)

    @property
    def context(self) -> Context:
        return self.source.context

    @cached_property
    def instructions(self) -> list[MachineInstr]:
        return [instr for block in self.blocks for instr in block.instructions]

    @cached_property
    def number_of(self) -> dict[MachineInstr, int]:
        return {instr: number for number, instr in enumerate(self.instructions)}

    @cached_property
    def in_block(self) -> list[range]:
        """For each block the numbers of its instructions."""
        starts = list(accumulate((len(block.instructions) for block in self.blocks), initial=0))
        return list(map(range, starts, starts[1:]))

    @cached_property
    def block_of(self) -> list[int]:
        """For each instruction's number the index of its block."""
        return [index for index, numbers in enumerate(self.in_block) for _ in numbers]

    @cached_property
    def definition(self) -> dict[str, int]:
        """For each virtual register the number of what defines it: outside SSA form, the last."""
        return {name: n for n, instr in enumerate(self.instructions) for name in instr.results}

    @cached_property
    def users(self) -> dict[str, list[int]]:
        """For each virtual register the numbers of its users, in order, once for each operand."""
        users: dict[str, list[int]] = {name: [] for name in self.definition}
        for number, instr in enumerate(self.instructions):
            for name in instr.inputs:
                users.setdefault(name, []).append(number)
        return users

    def incoming(self, phi: MachineInstr) -> dict[int, MachineOperand]:
        """A PHI's input from each block, by the block's index. The first that is listed counts."""
        pairs = list(zip(phi.operands[1::2], phi.operands[2::2], strict=False))
        return {self.source.block_numbered[block.value or 0]: value for value, block in pairs[::-1]}

    def on_row(self, chunk_index: int, row: int) -> list[int]:
        """The numbers of the instructions that come from a row of the source's chunk."""
        chunk, block = self.source.chunks[chunk_index], self.source.block_of_chunk[chunk_index]
        origins = (
            (n, self.instructions[n].origin) for n in (self.in_block[block.index] if block else ())
        )
        return [number for number, origin in origins if origin.chunk is chunk and origin.row == row]

    def row(self, instr: MachineInstr) -> int:
        """The row of its origin, counted from the top of the source's body."""
        return self.chunk_rows[instr.origin.chunk] + instr.origin.row

    @cached_property
    def chunk_rows(self) -> dict[Chunk, int]:
        """The first row of each of the source's chunks."""
        chunks = self.source.chunks
        starts = accumulate((len(chunk.texts) for chunk in chunks), initial=0)
        return dict(zip(chunks, starts, strict=False))


def result_count(operands: Sequence[Operand]) -> int:
    """How many operands stand left of the `=`: the explicit definitions that come first."""
    for position, operand in enumerate(operands):
        if not operand.flags.is_def or operand.flags.is_implicit:
            return position
    return len(operands)


@per_chunk
def _instructions(chunk: Chunk, context: Context) -> list[MachineInstr]:
    instructions = []
    opcodes = {sample.instruction.opcode for _, _, sample in chunk.sketches}
    descs = {opcode: context.opcode(opcode) for opcode in opcodes}
    inside = {place for bundle in chunk.bundles for place in bundle[1:]}
    for place, (row, names, sample) in enumerate(chunk.sketches):
        results, inputs = _virtual_places(sample)
        opcode = sample.instruction.opcode
        instructions.append(
            MachineInstr(
                opcode,
                descs[opcode],
                [names[i] for i in results],
                [names[i] for i in inputs],
                Origin(chunk, place, row),
                context,
                sample.instruction.layout.flags,
                place in inside,
            )
        )
    return instructions


@lru_cache(maxsize=20_000)
def _virtual_places(sample: Sample) -> tuple[list[int], list[int]]:
    """Where its definitions and its uses are among a sketch's names."""
    virtual = list(enumerate([op.flags for op in sample.instruction.operands if op.is_virtual]))
    return [i for i, f in virtual if f.is_def], [i for i, f in virtual if not f.is_def]

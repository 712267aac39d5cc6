"""A function's instructions in a form that lowering can change, and that leads back to the text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, count

from mir_analysis.cancel import checkpoint
from mir_analysis.ir.blocks import Block
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.opcodes import DEBUG, is_terminator
from mir_analysis.syntax.nodes import Instruction, Kind, Operand
from mir_analysis.target.caches import target_cache
from mir_analysis.target.records import RegisterClass
from mir_analysis.target.tables import Target

COPY, IMPLICIT_DEF = "COPY", "IMPLICIT_DEF"


@dataclass(slots=True, eq=False)
class Ref:
    """A register operand. `origin` has its row, instruction and position in the old text."""

    name: str
    subreg: str = ""
    is_def: bool = False
    is_undef: bool = False
    is_early: bool = False
    is_read: bool = True
    tied_to: "Ref | None" = None
    origin: tuple[int, Instruction, int] | None = None

    def as_use(self) -> "Ref":
        is_undef = self.is_undef and not self.is_def
        return Ref(self.name, self.subreg, is_undef=is_undef, is_read=not is_undef)

    def as_def(self) -> "Ref":
        return Ref(self.name, self.subreg, True, self.is_undef and self.is_def, is_read=False)


@dataclass(slots=True, eq=False)
class Step:
    """An instruction or a bundle. A new one has no `lines`.

    It stands above the old row `at`, or on it, and `row` is what caused it. `refs` has the virtual
    registers and whatever is tied or copied. Those of a copy are its result and then its source.
    """

    opcode: str
    refs: list[Ref]
    row: int
    at: int
    lines: Sequence[tuple[int, Instruction]] = ()
    is_copy: bool = False
    is_terminator: bool = False
    slot: int = 0

    def become_implicit_def(self) -> None:
        self.opcode, self.is_copy, self.lines = IMPLICIT_DEF, False, ()
        self.refs = [self.refs[0].as_def()]


@dataclass(slots=True)
class Run:
    """A block's steps. `end` is the row after its last statement."""

    block: Block
    end: int
    steps: list[Step] = field(default_factory=list)


class Listing:
    """`classes` has every virtual register: those of the old text, then the new ones."""

    def __init__(self, facts: FunctionFacts) -> None:
        self.function = function = facts.function
        assert function.target is not None
        self.target = function.target
        self.texts = [text for chunk in function.chunks for text in chunk.texts]
        self._starts = list(accumulate((len(c.texts) for c in function.chunks), initial=0))
        self.runs = [self._read(block) for block in function.blocks]
        self.instruction_rows = {row for step in self.steps() for row, _ in step.lines}
        names = dict.fromkeys(ref.name for step in self.steps() for ref in step.refs)
        self.old_classes = {
            name: found for name in names if (found := function.registers[name].register_class)
        }
        self.classes = {name: self._allocatable(old) for name, old in self.old_classes.items()}
        taken = chain(names, function.header.registers.classes)
        self._numbers = count(max((int(n[1:]) for n in taken if n[1:].isdigit()), default=-1) + 1)

    def steps(self) -> Iterator[Step]:
        return chain.from_iterable(run.steps for run in self.runs)

    def fresh_name(self) -> str:
        return f"%{next(self._numbers)}"

    def new_register(self, like: Ref) -> str:
        """One that can hold the operand."""
        found = self.classes[like.name]
        if index := self.target.subreg_index(like.subreg):
            found = self.target.subreg_class(found, index) or found
        name = self.fresh_name()
        self.classes[name] = found
        return name

    def extent(self, ref: Ref) -> tuple[int, int]:
        """The offset and size in bits of a virtual register operand."""
        if ref.subreg and (index := self.target.subreg_index(ref.subreg)) and index.size:
            return index.offset or 0, index.size
        return 0, self.classes[ref.name].size_bits

    def _allocatable(self, old: RegisterClass) -> RegisterClass:
        if old.name != "vreg_1":
            return old
        is_narrow = self.target.has_feature("wavefrontsize32")
        return self.target.register_class("sreg_32" if is_narrow else "sreg_64") or old

    def _read(self, block: Block) -> Run:
        run = Run(block, 0)
        for index in block.chunks:
            checkpoint()
            chunk, start = self.function.chunks[index], self._starts[index]
            if chunk.statements:
                run.end = start + chunk.statements[-1][0] + 1
            lines = [(start + row, node) for row, node in chunk.instructions]
            run.steps += map(self._step, chunk.grouped(lines))
        return run

    def _step(self, lines: Sequence[tuple[int, Instruction]]) -> Step:
        row, head = lines[0]
        refs = [ref for line in lines for ref in self._refs(*line)]
        ends = any(is_terminator(node, self.target) for _, node in lines)
        is_copy = len(lines) == 1 and _is_plain_copy(head)
        return Step(head.opcode, refs, row, row, lines, is_copy, ends)

    def _refs(self, row: int, node: Instruction) -> Iterator[Ref]:
        ties = ties_of(node, self.target)
        refs = {
            position: ref_of(row, node, position)
            for position, operand in enumerate(node.operands)
            if operand.is_virtual or (ties and (position in ties or position in ties.values()))
        }
        for use, result in ties.items():
            refs[use].tied_to = refs[result]
        return iter(refs.values())


def ref_of(row: int, node: Instruction, position: int) -> Ref:
    operand = node.operands[position]
    flags = operand.flags
    is_read = not (flags.is_def or flags.is_undef or flags.is_internal or node.opcode in DEBUG)
    marks = flags.is_def, flags.is_undef, flags.is_early_clobber, is_read
    return Ref(operand.name, operand.subreg, *marks, None, (row, node, position))


def ties_of(node: Instruction, target: Target) -> dict[int, int]:
    """For each tied use its definition, by position."""
    operands = node.operands
    ties = {i: op.tied_to for i, op in enumerate(operands) if op.tied_to is not None}
    return ties | {
        use: result
        for use, result in implied_ties(node.opcode, target)
        if use < len(operands) and operands[use].kind is Kind.REGISTER
    }


@target_cache(maxsize=4096)
def implied_ties(name: str, target: Target) -> list[tuple[int, int]]:
    opcode = target.opcode(name)
    expected = enumerate(opcode.operands if opcode else ())
    return [(i, operand.tied_to) for i, operand in expected if operand.tied_to is not None]


def _is_plain_copy(node: Instruction) -> bool:
    """Between virtual registers, and with no other effect."""
    if node.opcode != COPY or not all(operand.is_virtual for operand in node.operands[:2]):
        return False
    return all(map(_is_physical_read, node.operands[2:]))


def _is_physical_read(operand: Operand) -> bool:
    return not operand.is_virtual and not operand.flags.is_def

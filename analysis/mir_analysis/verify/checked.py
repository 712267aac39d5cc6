"""One instruction with its names looked up, as the instruction rules see it."""

from collections.abc import Mapping
from functools import cached_property

from mir_analysis.ir.context import Context
from mir_analysis.ir.facts import Properties
from mir_analysis.ir.opcodes import as_in_release
from mir_analysis.ir.operands import ties_of
from mir_analysis.ir.registers import RegisterInfo
from mir_analysis.ir.types import Type
from mir_analysis.syntax.chunk import Chunk
from mir_analysis.syntax.nodes import Instruction, Kind, Operand, Part, Phrase
from mir_analysis.target import records
from mir_analysis.target.tables import Target
from mir_analysis.text import Span

INLINE_ASM = frozenset({"INLINEASM", "INLINEASM_BR"})

_IMMEDIATES = frozenset({Kind.IMMEDIATE, Kind.SUBREG_INDEX, Kind.ASM_EXTRA, Kind.ASM_FLAG})


class CheckedOperand:
    """An operand. `index` is LLVM's number for it, and `expected` the opcode's entry there.

    A virtual register has `info`, and a physical one `register`; `$noreg` has neither. `subreg`
    is the index after a register's dot, or the one that a `%subreg.` operand names.
    `is_immediate` is LLVM's `isImm`, which holds for the latter too; its `value` is the index's id.
    """

    def __init__(self, mi: "CheckedInstr", index: int, node: Operand, span: Span) -> None:
        target, expected = mi.target, mi.opcode.operands
        self.index = index
        self.node = node
        self.span = span
        self.expected = expected[index] if index < len(expected) else None
        self.kind, self.flags, self.name, self.value = node.kind, node.flags, node.name, node.value
        self.is_register = node.kind is Kind.REGISTER
        self.is_immediate: bool = node.kind in _IMMEDIATES
        self.is_virtual = node.is_virtual
        self.info = mi.infos[node.name] if node.is_virtual else None
        self.register_class = self.info.register_class if self.info else None
        self.type: Type | None = self.info.type if self.info else None
        is_physical = self.is_register and not node.is_virtual
        self.register = target.register(node.name[1:]) if is_physical else None
        self.subreg = target.subreg_index(node.subreg) if node.subreg else None
        if node.kind is Kind.SUBREG_INDEX:
            self.subreg = target.subreg_index(node.name.removeprefix("%subreg."))
            self.value = self.subreg.id if self.subreg else None

    @property
    def is_known(self) -> bool:
        """False if a name in it is unknown, or a virtual register has no class or bank."""
        if (self.node.subreg or self.kind is Kind.SUBREG_INDEX) and self.subreg is None:
            return False
        if self.info:
            return self.info.is_known and self.info.has_class
        return not self.is_register or self.register is not None or self.name == "$noreg"

    @property
    def label(self) -> str:
        """How a message refers to it: "`src1`", or "operand 2" where the tables have no name."""
        return operand_label(self.expected, self.index)

    @property
    def shown(self) -> str:
        """Its name in backticks, with any subregister index: "`%0.sub1`"."""
        return f"`{self.name}.{self.node.subreg}`" if self.node.subreg else f"`{self.name}`"

    def token_span(self, *roles: str) -> Span:
        return token_span(self.node, self.span, *roles)


class CheckedInstr:
    """`operands` is in LLVM's order: results first, and implicit registers last.

    With `is_guess`, what depends on the CPU or its features is no error. `is_particular` says that
    a rule has asked for `context`, so that its verdict holds in this function alone.
    """

    def __init__(
        self,
        context: Context,
        properties: Properties,
        infos: Mapping[str, RegisterInfo],
        target: Target,
        opcode: records.Opcode,
        place: tuple[Chunk, int],
        instruction: Instruction,
    ) -> None:
        self._context = context
        self.is_particular = False
        self.is_guess = context.choice.is_guess
        #: If not, `target` only stands in, for the opcodes that all backends share.
        self.has_target = context.target is not None
        self.properties = properties
        self.infos = infos
        self.target = target
        self.release = context.release
        self.opcode = as_in_release(opcode, self.release)
        self.instruction = instruction
        self._place = place
        written = list(zip(instruction.operands, instruction.layout.operands, strict=True))
        if opcode.name not in INLINE_ASM:
            written.sort(key=lambda pair: pair[0].flags.is_implicit)
        self.operands = [
            CheckedOperand(self, index, node, self.part_span(part))
            for index, (node, part) in enumerate(written)
        ]
        self.explicit = [operand for operand in self.operands if not operand.flags.is_implicit]

    @property
    def context(self) -> Context:
        self.is_particular = True
        return self._context

    def is_declared(self, name: str) -> bool:
        """Whether the `registers:` field has one of this instruction's virtual registers."""
        return name in self._context.header.registers

    @property
    def span(self) -> Span:
        """Of the opcode."""
        head = self.instruction.layout.head
        return self.columns(head.start, head.end)

    def columns(self, start: int, end: int) -> Span:
        return Span(*self._place, start, end)

    def part_span(self, part: Part) -> Span:
        """For one of `instruction.layout`'s memory operands or marks."""
        return self.columns(part.start, part.end)

    def named(self, name: str) -> CheckedOperand | None:
        """The operand that the opcode calls `name`, if it has one."""
        index = self.opcode.operand_index(name)
        return self.operands[index] if index is not None and index < len(self.operands) else None

    @cached_property
    def ties(self) -> dict[int, int]:
        """For each tied use its definition, by index: from the opcode, or from `(tied-def N)`."""
        return ties_of([operand.node for operand in self.operands], self.opcode)


def operand_label(expected: records.OperandInfo | None, index: int) -> str:
    return f"`{expected.name}`" if expected and expected.name else f"operand {index}"


def token_span(phrase: Phrase, span: Span, *roles: str) -> Span:
    """Of the first token with one of these roles (see mir.lark), or else all of `span`."""
    if token := phrase.token(*roles):
        return span._replace(start=span.start + token.start, end=span.start + token.end)
    return span

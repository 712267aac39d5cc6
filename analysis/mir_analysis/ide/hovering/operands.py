"""What hover says of an operand whose meaning only the backend knows, such as a condition code."""

from dataclasses import dataclass

from mir_analysis.ir.context import Context
from mir_analysis.syntax import nodes
from mir_analysis.target.backend import backend_of
from mir_analysis.target.records import Opcode, OperandInfo
from mir_analysis.target.tables import Target


@dataclass(frozen=True)
class HoveredOperand:
    """One of an instruction's explicit operands, with what a backend needs to decode it."""

    context: Context
    target: Target
    opcode: Opcode
    #: The explicit operands as they are written. A half-typed line has fewer than the opcode.
    operands: tuple[nodes.Operand, ...]
    index: int

    @property
    def expected(self) -> OperandInfo:
        """What the tables say of this position."""
        return self.opcode.operands[self.index]

    @property
    def value(self) -> int | None:
        return self.value_at(self.index)

    def value_at(self, index: int) -> int | None:
        """None unless an integer is written in that position."""
        if index >= len(self.operands) or self.operands[index].kind is not nodes.Kind.IMMEDIATE:
            return None
        return self.operands[index].value

    def has_type_of(self, opcode_name: str, index: int) -> bool:
        """Whether it has the same backend-specific operand type as that opcode's operand.

        The tables have only a number for such a type, which changes between releases.
        """
        example = self.target.opcode(opcode_name)
        if example is None or self.expected.type_name is not None:
            return False
        return example.operands[index].type == self.expected.type


def describe_operand(context: Context, instruction: nodes.Instruction, position: int) -> str | None:
    """`position` counts all the operands that are written, implicit ones too."""
    target, opcode = context.target, context.opcode(instruction.opcode)
    if target is None or opcode is None or instruction.is_broken:
        return None
    explicit = {
        i: each for i, each in enumerate(instruction.operands) if not each.flags.is_implicit
    }
    if position not in explicit:
        return None
    operands, index = tuple(explicit.values()), list(explicit).index(position)
    if index >= len(opcode.operands) or not _lines_up(opcode, operands):
        return None
    hovered = HoveredOperand(context, target, opcode, operands, index)
    return backend_of(target).describe_operand(hovered)


def _lines_up(opcode: Opcode, operands: tuple[nodes.Operand, ...]) -> bool:
    """With a result missing or an operand too many, positions do not tell which is which."""
    if len(operands) > len(opcode.operands) and not opcode.is_variadic:
        return False
    return all(each.flags.is_def for each in operands[: opcode.num_defs])

"""The endings of a block that each backend's `analyzeBranch` understands.

llc holds a block's successors to its branches only where that function succeeds. Most backends
describe only the plain endings: no branch, a jump, a conditional branch, or a conditional branch
and then a jump.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mir_analysis.syntax.nodes import Instruction, Kind


class Exit(NamedTuple):
    """The places of the branches among the block's terminators."""

    conditional: int | None = None
    jump: int | None = None


@dataclass(frozen=True)
class BranchAnalysis:
    """`jumps`, `conditionals` and `passed_over` are patterns of opcodes."""

    jumps: str
    conditionals: str
    #: Terminators that do not branch, and may come before those that do.
    passed_over: str = ""
    #: Whether what follows a jump is ignored.
    stops_at_jump: bool = False
    #: Whether a conditional branch's operands are understood.
    knows_condition: Callable[[Instruction], bool] | None = None

    def analyze(self, terminators: Sequence[Instruction]) -> Exit | None:
        """None where LLVM gives up, or might."""
        kinds = "".join([self._kind(instruction) for instruction in terminators])
        match = re.fullmatch("p*(c)?(?:(j).*)?" if self.stops_at_jump else "p*(c)?(j)?", kinds)
        if match is None:
            return None
        return Exit(*(match.start(group) if match[group] else None for group in (1, 2)))

    def _kind(self, instruction: Instruction) -> str:
        """The first letter of "passed over", "jump" or "conditional", or else "?"."""
        opcode = instruction.opcode
        if sum(operand.kind is Kind.BLOCK for operand in instruction.operands) != 1:
            return "p" if re.fullmatch(self.passed_over, opcode) else "?"
        if re.fullmatch(self.jumps, opcode):
            return "j"
        if self.knows_condition and not self.knows_condition(instruction):
            return "?"
        return "c" if re.fullmatch(self.conditionals, opcode) else "?"

"""Takes selected code out of SSA form, as LLVM's passes before its allocator do.

PHIs, REG_SEQUENCE and its kin, and tied operands become copies, and then as many copies as
possible are coalesced. Blocks, and the order of all other instructions, stay as they are.

Invariant: on every path, each instruction reads the values that it read before.
Guarded by tests/regalloc/test_lowering.py.
"""

from dataclasses import dataclass
from functools import cached_property

from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.machine import MachineFunction
from mir_analysis.ir.opcodes import PHIS
from mir_analysis.ir.rewriter import Rewriter
from mir_analysis.ir.text_edits import body_lines
from mir_analysis.regalloc.lowering.cells import Cells, prune
from mir_analysis.regalloc.lowering.coalescer import Coalescer
from mir_analysis.regalloc.lowering.copies import class_of
from mir_analysis.regalloc.lowering.expansion import ASSEMBLERS, expand, has_open_tie
from mir_analysis.regalloc.lowering.ranges import CellRanges
from mir_analysis.regalloc.lowering.renaming import Renamer
from mir_analysis.regalloc.lowering.rules import LoweringRules
from mir_analysis.target.backend import backend_of

__all__ = ["Lowered", "lower", "needs_lowering"]


@dataclass(frozen=True)
class Lowered:
    """A new body for the same header.

    `merged` has, for each old register that another now holds, that one and the subregister index
    or "". A register that was undefined or never needed may be gone without an entry.
    """

    function: MachineFunction
    merged: dict[str, tuple[str, str]]

    @cached_property
    def texts(self) -> list[str]:
        return [text for text, _ in self._lines]

    @cached_property
    def rows(self) -> list[int]:
        """For each line, the old row that it comes from or that caused it."""
        return [row for _, row in self._lines]

    @cached_property
    def _lines(self) -> list[tuple[str, int]]:
        return body_lines(self.function)


def needs_lowering(facts: FunctionFacts) -> bool:
    if not facts.opcodes.isdisjoint(PHIS | ASSEMBLERS):
        return True
    return any(map(has_open_tie, MachineFunction.of(facts.function).instructions))


def lower(facts: FunctionFacts) -> Lowered:
    """The function must have a target, no errors and a class for every register."""
    function, target = MachineFunction.of(facts.function), facts.function.target
    assert target is not None
    rules = backend_of(target).lowering_rules() or LoweringRules()
    given = list(dict.fromkeys(n for i in function.instructions for n in i.results + i.inputs))
    rewriter = Rewriter(function)
    for name in given:
        selected = class_of(function.registers, name)
        if (allocatable := rules.allocatable_class(target, selected)) is not selected:
            rewriter.set_class(name, allocatable.name)
    function = expand(rewriter.finish(), target, rules)
    cells = Cells(function)
    function, defined = prune(function, cells)
    coalescer = Coalescer(function, target, cells, CellRanges(function, rules, cells, defined))
    coalescer.join_all()
    renamer = Renamer(function, target, coalescer, given)
    return Lowered(renamer.renamed(), renamer.merged())

"""Takes selected AMDGPU code out of SSA form, as LLVM's passes before its allocator do.

PHIs, REG_SEQUENCE and its kin, and tied operands become copies, and then as many copies as
possible are coalesced. Blocks, and the order of all other instructions, stay as they are.

Invariant: on every path, each instruction reads the values that it read before.
Guarded by tests/regalloc/test_lowering.py.
"""

from typing import NamedTuple

from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.opcodes import PHIS
from mir_analysis.regalloc.lowering.cells import Cells, prune
from mir_analysis.regalloc.lowering.coalescer import Coalescer
from mir_analysis.regalloc.lowering.code import Listing, implied_ties, ties_of
from mir_analysis.regalloc.lowering.expansion import ASSEMBLERS, expand
from mir_analysis.regalloc.lowering.ranges import live_ranges
from mir_analysis.regalloc.lowering.writer import Writer

__all__ = ["Lowered", "lower", "needs_lowering"]


class Lowered(NamedTuple):
    """A new body for the same header.

    `rows` has, for each line, the old row that it comes from or that caused it. `merged` has, for
    each old register that another now holds, that one and the subregister index or "". A register
    that was undefined or never needed may be gone without an entry.
    """

    texts: list[str]
    rows: list[int]
    merged: dict[str, tuple[str, str]]


def needs_lowering(facts: FunctionFacts) -> bool:
    target = facts.function.target
    if not facts.opcodes.isdisjoint(PHIS | ASSEMBLERS):
        return True
    if target is None:
        return False
    tying = {name for name in facts.opcodes if implied_ties(name, target)}
    for chunk in facts.function.chunks:
        for place, (row, _, sample) in enumerate(chunk.sketches):
            if sample.instruction.opcode in tying or "tied-def" in chunk.texts[row]:
                node = chunk.instruction(place)
                for use, result in ties_of(node, target).items():
                    pair = {(node.operands[i].name, node.operands[i].subreg) for i in (use, result)}
                    if len(pair) > 1 and node.operands[use].name != "$noreg":
                        return True
    return False


def lower(facts: FunctionFacts) -> Lowered:
    """The function must be for amdgcn, with no errors and a class for every register."""
    code = Listing(facts)
    expand(code)
    cells = Cells(code)
    coalescer = Coalescer(code, cells, live_ranges(code, cells, prune(code, cells)))
    coalescer.join_all()
    writer = Writer(code, coalescer)
    lines = list(writer.lines())
    return Lowered([text for text, _ in lines], [row for _, row in lines], writer.merged())

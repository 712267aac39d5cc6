"""Whether a function's code may be moved, and which instruction a line has."""

from typing import NamedTuple

from mir_analysis.ide.folding.foldable import why_not_foldable
from mir_analysis.queries import Query
from mir_analysis.scheduling.block_code import BlockCode
from mir_analysis.snapshot import Document
from mir_analysis.target.backend import backend_of
from mir_analysis.unit import Unit
from mir_analysis.verify.kills import HIDDEN_USE_AFTER_KILL
from mir_analysis.verify.unwritten import UNWRITTEN

#: Editors ask at every move of the cursor, and the answer may have to read the whole block.
MOST_IN_A_BLOCK = 10_000


class PlacedInstr(NamedTuple):
    unit: Unit
    code: BlockCode
    place: int


def instruction_on(document: Document, line: int) -> PlacedInstr | None:
    """None for a debug instruction, and on a backend whose code is not moved."""
    unit = document.unit_at(line)
    indices = unit.chunks_between(line, line) if unit else None
    rules = backend_of(unit.context.target).scheduling_rules() if unit else None
    if unit is None or not indices or rules is None or unit.section.is_dump:
        return None
    function = unit.machine
    numbers = function.on_row(indices[0], line - unit.chunk_line(indices[0]))
    if not numbers or function.instructions[numbers[0]].is_debug:
        return None
    block = function.block_of[numbers[0]]
    code = BlockCode(function.blocks[block], unit.liveness, rules)
    return PlacedInstr(unit, code, numbers[0] - function.in_block[block].start)


def why_not_movable(unit: Unit, code: BlockCode, *, may_check: bool = True) -> str | None:
    """The reason starts with the place that it holds in. Without `may_check`, errors are missed."""
    if len(code.instructions) > MOST_IN_A_BLOCK:
        return f"this block: it has over {MOST_IN_A_BLOCK:,} instructions"
    reason = code.rules.why_order_is_final(unit.facts)
    if may_check:
        reason = reason or _why_not_trusted(unit)
    return reason and f"this function: {reason}"


@Query
def _why_not_trusted(unit: Unit) -> str | None:
    if reason := why_not_foldable(unit):
        return reason
    if any(problem.code in (UNWRITTEN, HIDDEN_USE_AFTER_KILL) for problem in unit.problems):
        return "it reads a value that is not there"
    return None

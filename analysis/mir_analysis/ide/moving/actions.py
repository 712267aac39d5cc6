"""Moves as actions, each titled with its effect on the peak.

Invariant: a title's figures are those of the text after the edit, by the analysis that the hints
use. Guarded by tests/ide/test_moving.py.
"""

from collections.abc import Iterator
from functools import reduce

from mir_analysis.flow.pressure import Pressure
from mir_analysis.flow.summary import ENTRY
from mir_analysis.ide.diagnostics import QuickFix, TextEdit
from mir_analysis.ide.moving.hover import instruction_count
from mir_analysis.ide.moving.movable import PlacedInstr, instruction_on, why_not_movable
from mir_analysis.ide.pressure.what_if import function_peaks, peak_changes, pressure_after
from mir_analysis.queries import Query
from mir_analysis.scheduling.arrangement import RowChanges, move_past, put_in_order
from mir_analysis.scheduling.block_code import BlockCode
from mir_analysis.scheduling.dependences import DependenceKind
from mir_analysis.scheduling.rematerialization import can_rematerialize, readers, rematerialize
from mir_analysis.scheduling.reordering import least_pressure_order
from mir_analysis.snapshot import Document
from mir_analysis.text import Position, Range
from mir_analysis.unit import Unit

_MOST_USERS = 16
# Past this, replacing the whole body is cheaper than replacing each row.
_MOST_SINGLE_EDITS = 40


def movable_on(document: Document, line: int) -> PlacedInstr | None:
    found = instruction_on(document, line)
    return found if found and not why_not_movable(found.unit, found.code) else None


def moves_of(found: PlacedInstr) -> Iterator[QuickFix]:
    unit, code, place = found
    if code.footprint(place).boundary:
        return
    for is_upward in (True, False):
        crossed, _, dependence = code.limit(place, is_upward=is_upward)
        if not crossed:
            continue
        is_use = dependence and dependence.kind is DependenceKind.DATA
        if is_upward:
            title = "Move up"
        elif dependence and is_use and dependence.resource in code.instructions[place].results:
            title = "Sink to its first use,"
        else:
            title = "Move down"
        changes = move_past(unit.machine, code, place, crossed[-1])
        yield action(unit, code, f"{title} past {instruction_count(len(crossed))}", changes)
    yield from _rematerializations(found)


def _rematerializations(found: PlacedInstr) -> Iterator[QuickFix]:
    """For the cheap values that the instruction reads, and for the one that it makes."""
    unit, code, place = found
    if not code.rules.allows_rematerialization(unit.facts):
        return
    function, instr = unit.machine, code.instructions[place]
    number = function.in_block[code.block.index][place]
    for name in dict.fromkeys(op.name for op in instr.operands if op.is_virtual and op.reads):
        if can_rematerialize(function, code.rules, name, number):
            changes = rematerialize(function, code.rules, name, [number])
            verb = "again here" if len(readers(function, name)) > 1 else "here instead"
            yield action(unit, code, f"Compute {name} {verb}", changes)
    for name in instr.results[:1]:
        every = readers(function, name)
        if 1 < len(every) <= _MOST_USERS and function.definition[name] == number:
            users = [user for user in every if can_rematerialize(function, code.rules, name, user)]
            if users:
                title = f"Compute {name} again at {len(users)} of its {len(every)} uses"
                yield action(unit, code, title, rematerialize(function, code.rules, name, users))


def reordering_title(code: BlockCode) -> str:
    return f"Reorder {code.block.source.name} for the least pressure, ignoring latency"


def reordering(unit: Unit, code: BlockCode) -> QuickFix | None:
    """None unless the block's peak falls in some register file, and rises in none."""
    known = _reorderings(unit)
    if code.block.index not in known:
        known[code.block.index] = _best_reordering(unit, code)
    best = known[code.block.index]
    if best is None:
        return None
    changes, effect = best
    return QuickFix(f"{reordering_title(code)} ({effect})", _edits(unit, changes))


def action(unit: Unit, code: BlockCode, title: str, changes: RowChanges) -> QuickFix:
    effect = _effect(
        unit.pressure, pressure_after(unit, changes, _MOST_SINGLE_EDITS), code.block.index
    )
    return QuickFix(f"{title} ({effect})", _edits(unit, changes))


@Query
def _reorderings(_unit: Unit) -> dict[int, tuple[RowChanges, str] | None]:
    """The reordering of each block that has been asked about, by the block's index."""
    return {}


def _best_reordering(unit: Unit, code: BlockCode) -> tuple[RowChanges, str] | None:
    changes = put_in_order(unit.machine, code, least_pressure_order(code))
    if not changes:
        return None
    after = pressure_after(unit, changes, _MOST_SINGLE_EDITS)
    old, new = (_block_peaks(each, code.block.index) for each in (unit.pressure, after))
    if old == new or any(new[file] > old[file] for file in old):
        return None
    return changes, _effect(unit.pressure, after, code.block.index)


def _effect(before: Pressure, after: Pressure, block: int) -> str:
    """The change of the function's peak, or else of the block's, in words."""
    if changed := peak_changes(function_peaks(before), function_peaks(after)):
        return f"peak {', '.join(changed)}"
    if changed := peak_changes(_block_peaks(before, block), _block_peaks(after, block)):
        return f"peak unchanged; in this block {', '.join(changed)}"
    return "peak unchanged"


def _block_peaks(pressure: Pressure, block: int) -> dict[str, int]:
    counters = pressure.model.counters
    chunks = pressure.liveness.function.blocks[block].chunks
    loads = {point.at for i in chunks for point in pressure.points(i) if point.row != ENTRY}
    peak = reduce(counters.highest, loads, 0)
    return {file: counters.count(peak, file) for file in pressure.model.files}


def _edits(unit: Unit, changes: RowChanges) -> tuple[TextEdit, ...]:
    """One edit for each run of rows. All end inside the body, whose last line may have no break."""
    top, texts = unit.section.body_line, unit.section.body.texts
    edits = []
    for first in sorted(row for row in changes if row - 1 not in changes):
        last, lines = first, list(changes[first])
        while last + 1 in changes:
            last += 1
            lines += changes[last]
        # A run that is left empty takes the break above it along. Its block's label is higher up.
        start = (
            Position(top + first, 0) if lines else Position(top + first - 1, len(texts[first - 1]))
        )
        edits.append(
            TextEdit(Range(start, Position(top + last, len(texts[last]))), "\n".join(lines))
        )
    return tuple(edits)

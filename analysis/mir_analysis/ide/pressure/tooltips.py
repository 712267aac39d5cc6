"""What is live at an instruction or a block, in Markdown: for a hint's tooltip, and for hover."""

from collections.abc import Iterable, Iterator

from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.flow.liveness import Liveness
from mir_analysis.flow.pressure import Point, Pressure
from mir_analysis.flow.summary import ENTRY, Lanes
from mir_analysis.ide import markdown
from mir_analysis.ide.pressure.hints import (
    OVER_MARK,
    PEAK_MARK,
    call_excesses,
    overflowing,
    points_between,
)
from mir_analysis.ide.pressure.live_sets import limits, live_table, totals
from mir_analysis.ide.source.groups import live_at
from mir_analysis.ide.source.kinds import ValueKind
from mir_analysis.ide.source.summary import main_file
from mir_analysis.ide.source.wording import in_markdown
from mir_analysis.ir.blocks import Block
from mir_analysis.ir.operands import LaneMask
from mir_analysis.regalloc.pools import Pool
from mir_analysis.snapshot import Document
from mir_analysis.unit import Unit

_FEW_REGISTERS = 8
_MOST_GROUPS = 8


def hint_tooltip(document: Document, line: int, *, by_source: bool = True) -> str | None:
    """Markdown for the hint on a line, if it has one. `by_source` reads the whole function."""
    unit = document.unit_at(line)
    if unit is None:
        return None
    for index, _, point in points_between(unit, line, line):
        block = unit.function.block_of_chunk[index]
        if block and point.row == ENTRY:
            text: str | None = describe_block(unit, block)
        else:
            groups = _by_source(document, unit, index, point) if by_source else ()
            text = _describe_instruction(unit, index, point, groups)
        over = (_describe_overflow(pool, point) for pool in overflowing(unit.tight_pools, point))
        at_call = (
            f"{OVER_MARK} **Over budget**: {excess.in_words}."
            for excess in call_excesses(unit, index)
            if excess.row == point.row
        )
        return text and markdown.paragraphs(*over, *at_call, text)
    return None


def describe_block(unit: Unit, block: Block) -> str:
    pressure, liveness, blocks = unit.pressure, unit.liveness, unit.function.blocks
    model = pressure.model

    def names(indices: list[int]) -> str:
        return ", ".join(blocks[index].name for index in indices) or "none"

    implied = "" if block.lists_successors or not block.successors else " (implied)"
    rows = [("from", names(block.predecessors)), ("to", names(block.successors) + implied)]
    _, live = liveness.around(block.chunks[0], ENTRY)
    if model.files:
        through = liveness.block_through(block) | {PHYSICAL: _units_through(liveness, block, live)}
        rows += [
            ("live in", totals(model, pressure.block_in(block))),
            ("live out", totals(model, pressure.block_out(block))),
            ("through", totals(model, liveness.weigh(through))),
        ]
    listed = live_table(liveness, live)
    return markdown.paragraphs(
        f"**{block.name}**", markdown.table(rows), "Live in:" if listed else "", listed
    )


def _units_through(liveness: Liveness, block: Block, live_in: Lanes) -> LaneMask:
    """`block_through` has none, because entering a block counts as writing its live-ins."""
    units = live_in.get(PHYSICAL, 0) & liveness.block_out(block).get(PHYSICAL, 0)
    for index in block.chunks:
        for row, names, effect in liveness.locals[index].steps:
            for place, _, lost, _ in effect.writes:
                if row != ENTRY and names[place] == PHYSICAL:
                    units &= ~lost
    return units


def _peaks_at(pressure: Pressure, index: int, point: Point) -> list[str]:
    peaks = pressure.peaks.items()
    return [file for file, peak in peaks if peak.chunk == index and peak.row == point.row]


def _describe_overflow(pool: Pool, point: Point) -> str:
    live = pool.measure.in_words(pool.measure.at(point))
    return f"{OVER_MARK} **Over budget**: {live} live, but {pool.budget_in_words}."


def _by_source(document: Document, unit: Unit, index: int, point: Point) -> Iterator[str]:
    """Without debug info, a few registers are best left to the list of their names."""
    for file in sorted(unit.pressure.peaks, key=lambda file: file != main_file(unit)):
        live = live_at(document, unit, file, index, point.row)
        values = [group for group in live.groups if group.kind is not ValueKind.PHYSICAL]
        is_many = sum(group.count for group in values) > _FEW_REGISTERS
        if is_many or any(group.variable or group.place for group in values):
            yield in_markdown(live, _MOST_GROUPS)


def _describe_instruction(
    unit: Unit, index: int, point: Point, groups: Iterable[str]
) -> str | None:
    pressure = unit.pressure
    model, liveness = pressure.model, pressure.liveness
    if not model.files:
        return None
    before, after = liveness.around(index, point.row)
    after_load = liveness.weigh(after)
    peaks = [
        f"{PEAK_MARK} **{file} peak**: {pressure.peaks[file].registers}, first reached here."
        for file in _peaks_at(pressure, index, point)
    ]
    rows = [("before", point.before), ("at", point.at), ("after", after_load)]
    # Show the side of the instruction that accounts for the figure.
    side, live = ("before", before) if point.at == point.before != after_load else ("after", after)
    listed = live_table(liveness, live)
    return markdown.paragraphs(
        *peaks,
        markdown.table((when, totals(model, load)) for when, load in rows),
        limits(pressure),
        *groups,
        f"Live {side}:" if listed else "",
        listed,
    )

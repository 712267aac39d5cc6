"""What fills a register file, grouped by variable, or else by source line and kind.

The groups at a line add up to the figure in its pressure hint. Nothing here runs while the user
types: only a tooltip, a picture or a command asks for it.

Guarded by tests/ide/test_source.py.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.flow.pressure import Tracker
from mir_analysis.flow.summary import ENTRY, Lanes
from mir_analysis.ide.pressure.live_sets import physical_registers
from mir_analysis.ide.source.files import SourceFiles, printable
from mir_analysis.ide.source.kinds import ValueKind, kinds_of
from mir_analysis.ide.source.locations import location_of
from mir_analysis.ide.source.values import tracer_of
from mir_analysis.ir.operands import ALL_LANES, LaneMask
from mir_analysis.snapshot import Document
from mir_analysis.syntax.debug_info import SourcePlace, SourceVariable
from mir_analysis.unit import Unit


@dataclass(frozen=True)
class ValueGroup:
    """`count` is in whole registers, and `text` is the line at `place`, if its file was found.

    `line` is where the MIR computes the first of the values, from 0.
    """

    count: int
    variable: str | None
    place: SourcePlace | None
    kind: ValueKind
    text: str
    registers: tuple[str, ...]
    line: int | None


@dataclass(frozen=True)
class LiveValues:
    """What one register file holds at a line of the MIR, largest group first."""

    file: str
    line: int
    groups: tuple[ValueGroup, ...]

    @property
    def count(self) -> int:
        return sum(group.count for group in self.groups)


class _HeldLanes(NamedTuple):
    """Lanes of a register, as they are in a block just above the instruction numbered `end`."""

    name: str
    lanes: LaneMask
    block: int
    end: int


class _CountedPart(NamedTuple):
    register: str
    registers: int
    variable: SourceVariable | None
    place: SourcePlace | None
    kind: ValueKind
    line: int | None


def live_at_peaks(
    document: Document, unit: Unit, tracker: Tracker = Tracker.UPWARD
) -> list[LiveValues]:
    """What each register file in use holds at the first instruction where it is fullest."""
    return [
        live_at(document, unit, file, *_peak(unit, file, tracker), tracker)
        for file in unit.pressure.peaks
    ]


def live_at(
    document: Document,
    unit: Unit,
    file: str,
    index: int,
    row: int,
    tracker: Tracker = Tracker.UPWARD,
) -> LiveValues:
    """What is live at a row of the chunk with this index. The row `ENTRY` is its block's top."""
    held = _held(unit, file, index, row, tracker)
    line = unit.chunk_line(index) + max(row, 0)
    return LiveValues(file, line, _grouped(document, unit, file, held))


def spilled_values(
    document: Document, unit: Unit, file: str, saves: Sequence[tuple[str, int]]
) -> tuple[ValueGroup, ...]:
    """`saves` has registers, each with a line at which it is saved.

    A register counts once, whole, for the value that it has at the peak if it is live there. Its
    first save may well be of a sum that is still zero.
    """
    at_peak = _held(unit, file, *_peak(unit, file, Tracker.UPWARD), Tracker.UPWARD) if saves else []
    saved = {name for name, _ in saves}
    held = {each.name: each._replace(lanes=ALL_LANES) for each in at_peak if each.name in saved}
    for name, line in saves:
        if name in held or name not in tracer_of(unit).writers:
            continue
        for index in unit.chunks_between(line, line):
            if block := unit.function.block_of_chunk[index]:
                numbers = unit.machine.on_row(index, line - unit.chunk_line(index))
                end = numbers[-1] + 1 if numbers else unit.machine.in_block[block.index].start
                held[name] = _HeldLanes(name, ALL_LANES, block.index, end)
    return _grouped(document, unit, file, held.values())


def _peak(unit: Unit, file: str, tracker: Tracker) -> tuple[int, int]:
    pressure = unit.pressure
    if tracker is Tracker.UPWARD:
        return pressure.peaks[file].chunk, pressure.peaks[file].row
    counts = {
        (index, point.row): pressure.model.counters.count(point.at, file)
        for index in range(len(unit.function.chunks))
        for point in pressure.points(index, tracker)
        if point.row != ENTRY
    }
    return max(counts, key=counts.__getitem__)


def _held(unit: Unit, file: str, index: int, row: int, tracker: Tracker) -> list[_HeldLanes]:
    """The lanes that the tracker counts at the instruction: see flow/pressure.py."""
    liveness, function = unit.liveness, unit.machine
    block = unit.function.block_of_chunk[index]
    if block is None:
        return []
    before, after = liveness.around(index, row)
    numbers = function.on_row(index, row)
    top = numbers[0] if numbers else function.in_block[block.index].start
    bottom = top + len(numbers)
    while (
        bottom in function.in_block[block.index] and function.instructions[bottom].is_inside_bundle
    ):
        bottom += 1

    def held(lanes: Lanes, end: int) -> list[_HeldLanes]:
        return [_HeldLanes(name, mask, block.index, end) for name, mask in lanes.items()]

    if row == ENTRY:
        return held(after, top)
    with_results = dict(after)
    beside_inputs: Lanes = defaultdict(int)
    _, names, effect = next(step for step in liveness.locals[index].steps if step[0] == row)
    for place, lanes, _, is_early in effect.writes:
        name = names[place]
        with_results[name] = with_results.get(name, 0) | lanes
        if tracker is Tracker.DOWNWARD:
            beside_inputs[name] |= lanes & ~before.get(name, 0)
        elif is_early:
            beside_inputs[name] |= lanes
    inputs = held(before, top) + held(beside_inputs, bottom)
    if tracker is Tracker.DOWNWARD:
        return inputs
    sides = (held(with_results, bottom), inputs)
    return max(sides, key=lambda side: sum(_count(unit, file, e.name, e.lanes) for e in side))


def _count(unit: Unit, file: str, name: str, lanes: LaneMask) -> int:
    return unit.liveness.model.counters.count(unit.liveness.scale(name)[lanes], file)


def _grouped(
    document: Document, unit: Unit, file: str, held: Iterable[_HeldLanes]
) -> tuple[ValueGroup, ...]:
    members: dict[object, list[_CountedPart]] = defaultdict(list)
    for each in sorted(held, key=lambda each: (len(each.name), each.name)):
        for part in _parts(document, unit, file, each):
            line = (part.place.file, part.place.line) if part.place else None
            members[part.variable or (line, part.kind)].append(part)
    files = SourceFiles(document.folder)
    groups = [_group(parts, files) for parts in members.values()]
    return tuple(sorted(groups, key=lambda group: -group.count))


def _group(parts: list[_CountedPart], files: SourceFiles) -> ValueGroup:
    first = parts[0]
    return ValueGroup(
        sum(part.registers for part in parts),
        printable(first.variable.name) if first.variable else None,
        first.place,
        first.kind,
        files.text(first.place) if first.place else "",
        tuple(dict.fromkeys(part.register for part in parts)),
        first.line,
    )


def _parts(document: Document, unit: Unit, file: str, held: _HeldLanes) -> Iterator[_CountedPart]:
    name, lanes, block, end = held
    if not _count(unit, file, name, lanes):
        return
    tracer, function = tracer_of(unit), unit.machine
    for part in tracer.parts(name, lanes):
        if not (count := _count(unit, file, name, part)):
            continue
        if name == PHYSICAL:
            register = physical_registers(unit.liveness, part & lanes)
            yield _CountedPart(register, count, None, None, ValueKind.PHYSICAL, None)
            continue
        value = tracer.trace(name, part, block, end)
        writers = [function.instructions[write.number] for write in reversed(value.writes)]
        places = [place for instr in writers for place in location_of(document, unit, instr)[:1]]
        if value.variable:
            # A copy's line says less about a variable than its declaration does.
            places[:0] = [*location_of(document, unit, writers[0])[:1], value.variable.declared]
        yield _CountedPart(
            name,
            count,
            value.variable,
            next((place for place in places if place.line), None),
            kinds_of(unit).of(name, value, block),
            unit.section.body_line + function.row(writers[0]) if writers else None,
        )

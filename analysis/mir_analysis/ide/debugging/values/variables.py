"""What a debugger shows of a wave: its registers by lane, its memory, and answers to expressions.

Guarded by tests/dap/test_values.py.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from mir_analysis.execution.stops import NotModelled
from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.ide.debugging.timeline.conditions import BadCondition
from mir_analysis.ide.debugging.timeline.variables import live_before
from mir_analysis.ide.debugging.values.conditions import is_comparison, parse_value_condition
from mir_analysis.ide.debugging.values.frames import WaveFrame
from mir_analysis.ide.debugging.values.locations import (
    MemoryLocation,
    RegisterLocation,
    ValueLocation,
    parse_location,
)
from mir_analysis.ide.debugging.values.memory import (
    GLOBAL,
    LDS,
    WORD_BYTES,
    MemoryAddress,
    read_bytes,
)
from mir_analysis.ide.debugging.values.replay import ValueReplay
from mir_analysis.ide.running.lanes import lanes_text, number_text
from mir_analysis.ide.running.start import unit_of
from mir_analysis.ir.printer import spelt

_MOST_RUNS = 8
_MOST_CHILDREN = 64
_WORDS_SHOWN = 8


class RunVariable(NamedTuple):
    """`expression` names it in a condition. `address` is where its bytes are."""

    name: str
    value: str
    children: Callable[[], Iterable["RunVariable"]] | None = None
    expression: str | None = None
    address: MemoryAddress | None = None


def scopes(replay: ValueReplay, frame: WaveFrame) -> list[RunVariable]:
    return [
        RunVariable("Registers", "", partial(_live, replay, frame)),
        RunVariable("Operands", "", partial(_operands, frame)),
        RunVariable("Memory", "", partial(_memory, frame)),
    ]


def evaluate(frame: WaveFrame, expression: str) -> RunVariable:
    """The value of a register, a lane, an address or a condition. Raises `BadCondition`."""
    if is_comparison(expression):
        condition = parse_value_condition(expression, frame.code, frame.call.number)
        return RunVariable(expression, str(condition.holds(frame.wave, frame)).lower())
    return _variable(frame, location_in(frame, expression))


def location_in(frame: WaveFrame, expression: str) -> ValueLocation:
    # An editor's hover may take in the class of a definition: `%5:vgpr_32`.
    return parse_location(expression.partition(":")[0], frame.code, frame.call.number)


def _variable(frame: WaveFrame, location: ValueLocation) -> RunVariable:
    values, text = location.read(frame), location.text
    if isinstance(location, MemoryLocation):
        as_float = number_text(values.bits[0], values.undefined[0], values.width, "f32")
        shown = values.in_lane(0) + ("" if values.undefined[0] else f" (f32 {as_float})")
        return RunVariable(text, shown, None, text, location.address)
    if location.lane is not None:
        is_active = frame.wave.exec_mask >> location.lane & 1
        return RunVariable(text, _marked(values.in_lane(0), is_active), None, text)
    has_lanes = len(values.bits) > 1 or values.shown_as == "mask"
    children = partial(_lanes, frame, location) if has_lanes else None
    return RunVariable(text, lanes_text(values, _MOST_RUNS), children, text)


def _lanes(frame: WaveFrame, location: RegisterLocation) -> Iterator[RunVariable]:
    for lane in range(frame.wave.size):
        one = _variable(frame, location.in_lane(lane))
        yield one._replace(name=f"[{lane}]")


def _marked(text: str, is_active: int) -> str:
    return text if is_active else f"{text} (inactive)"


def _named(frame: WaveFrame, names: Iterable[str]) -> Iterator[RunVariable]:
    """Registers that are not modelled, such as `$mode`, are left out."""
    for name in dict.fromkeys(names):
        with suppress(BadCondition):
            yield _variable(frame, location_in(frame, name))


def _live(replay: ValueReplay, frame: WaveFrame) -> Iterator[RunVariable]:
    live = live_before(unit_of(replay.document, frame.code), replay.line(frame.call))
    physical = _live_cells(frame, live.get(PHYSICAL, 0))
    names = sorted([*live.keys() - {PHYSICAL}, *physical], key=_in_counting_order)
    return _named(frame, ["exec", *(name for name in names if not name.startswith("$exec"))])


def _live_cells(frame: WaveFrame, units: int) -> set[str]:
    """The 32-bit registers that have any of these units."""
    decoder, cells = frame.code.decoder, set[str]()
    mentioned = {
        operand.name: operand
        for instr in (frame.code.function.instructions if units else ())
        for operand in instr.operands
        if operand.register and operand.register.units & units
    }
    for operand in mentioned.values():
        with suppress(NotModelled):
            cells.update(decoder.place(operand).cells)
    registers = {cell: decoder.target.register(cell) for cell in cells}
    return {f"${cell}" for cell, found in registers.items() if found and found.units & units}


def _in_counting_order(name: str) -> tuple[bool, str, int, str]:
    stem = name.rstrip("0123456789")
    return name.startswith("$"), stem, len(name), name


def _operands(frame: WaveFrame) -> Iterator[RunVariable]:
    """The registers of the instruction that runs next."""
    number = frame.call.number
    names = [
        spelt(operand.name, operand.subreg)
        for instr in frame.code.function.instructions[number : number + 1]
        for operand in instr.operands
        if operand.is_register
    ]
    return _named(frame, names)


def _memory(frame: WaveFrame) -> Iterator[RunVariable]:
    for space in (GLOBAL, LDS):
        for region in MemoryAddress(space, 0).memory_in(frame.wave).regions:
            if size := len(region.data):
                start = MemoryAddress(space, region.start)
                whole = _span(frame, start, size)
                yield whole._replace(
                    name=region.name, value=f"{size:,} bytes at {start}: {whole.value}"
                )


def _span(frame: WaveFrame, start: MemoryAddress, size: int) -> RunVariable:
    """It shows its first words, and opens into shorter spans or into words."""
    data, undefined = read_bytes(frame.wave, start, min(size, _WORDS_SHOWN * WORD_BYTES))
    words = []
    for at in range(0, len(data), WORD_BYTES):
        bits, mask = data[at : at + WORD_BYTES], undefined[at : at + WORD_BYTES]
        numbers = int.from_bytes(bits, "little"), int.from_bytes(mask, "little")
        words.append(number_text(*numbers, 8 * len(bits)))
    text = ", ".join(words) + (", …" if size > len(data) else "")
    return RunVariable(
        f"{start.offset:#x}…", text, partial(_parts, frame, start, size), None, start
    )


def _parts(frame: WaveFrame, start: MemoryAddress, size: int) -> Iterator[RunVariable]:
    stride = WORD_BYTES
    while size > stride * _MOST_CHILDREN:
        stride *= _MOST_CHILDREN
    for at in range(0, size, stride):
        address = start.plus(at)
        if stride == WORD_BYTES:
            word = _variable(frame, MemoryLocation(str(address), address))
            yield word._replace(name=f"{address.offset:#x}")
        else:
            yield _span(frame, address, min(stride, size - at))

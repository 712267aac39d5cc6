"""A run's result as text for people. Importing this does not load NumPy."""

from collections.abc import Iterator, Sequence

from mir_analysis.execution.launch import KernelArgument
from mir_analysis.execution.stops import RunStatus
from mir_analysis.ide.running.lanes import LaneValues, lane_runs, lanes_text, mask_text
from mir_analysis.ide.running.results import OperandValue, RunResult
from mir_analysis.words import counted

_MOST_ELEMENTS = 4096
_MOST_ROWS = 16
_MOST_RANGES = 8
_VALUES_IN_A_ROW = 8
_ROW_CHARACTERS = 72


def outcome_text(result: RunResult) -> str:
    if result.status is RunStatus.DONE:
        return f"done after {result.steps:,} instruction{'' if result.steps == 1 else 's'}"
    return f"{result.status}: {result.message}"


def result_lines(result: RunResult) -> Iterator[str]:
    """What the run left behind."""
    if result.seed is not None and result.steps:
        yield f"Inputs that no launch gives are made up, from seed {result.seed}."
    for index, argument in enumerate(result.args):
        if argument and argument.is_buffer and index not in result.stored_to:
            yield f"argument {index}: {counted(len(argument.data), 'byte')}, not written"
        elif argument:
            yield from argument_lines(index, argument)
    for written in result.memory[:_MOST_RANGES]:
        name = written.variable or f"memory at {written.address:#x}"
        yield from _buffer_lines(name, written.data, written.undefined)
    if rest := result.memory[_MOST_RANGES:]:
        yield f"and {counted(len(rest), 'more range')} of memory; --format json has all"
    for operand in result.returned:
        yield from _register_lines(operand, "returned ", inactive=True)


def trace_lines(result: RunResult, lines: Sequence[str]) -> Iterator[str]:
    """Each instruction that ran, with what it wrote in the active lanes."""
    wave, active = None, None
    for step in result.trace:
        if wave != (step.group, step.wave):
            wave, active = (step.group, step.wave), None
            yield f"work-group {step.group}, wave {step.wave}"
        if active is None:
            active = step.active
            yield f"{'':8}active lanes: {mask_text(active, result.wave_size)}"
        yield f"{step.line + 1:>5} | {lines[step.line].strip()}"
        for operand in step.results:
            yield from _register_lines(operand, " " * 10, inactive=False)
        if active != step.active:
            active = step.active
            yield f"{'':8}active lanes: {mask_text(active, result.wave_size)}"
    if 0 < len(result.trace) < result.steps:
        yield f"The trace ends after {len(result.trace):,} of {result.steps:,} instructions."


def lane_rows(values: LaneValues, inactive: bool = True) -> list[tuple[str, str]]:
    """Some lanes, and their values. Lanes that are in no run share a row."""
    rows: list[tuple[int, int, bool, list[str]]] = []
    for run in lane_runs(values):
        if not (inactive or run.is_active):
            continue
        if rows and run.first == run.last:
            first, last, is_active, texts = rows[-1]
            is_list = len(texts) == last - first + 1 and len(texts) < _VALUES_IN_A_ROW
            fits = sum(map(len, texts)) + len(run.text) <= _ROW_CHARACTERS
            if is_list and fits and (last + 1, is_active) == (run.first, run.is_active):
                rows[-1] = first, run.last, is_active, [*texts, run.text]
                continue
        rows.append((run.first, run.last, run.is_active, [run.text]))
    return [
        (
            (str(first) if first == last else f"{first}…{last}")
            + ("" if is_active else " inactive"),
            ", ".join(texts),
        )
        for first, last, is_active, texts in rows
    ]


def _register_lines(operand: OperandValue, start: str, inactive: bool) -> Iterator[str]:
    text = lanes_text(operand.values, inactive=inactive)
    if len(text) <= _ROW_CHARACTERS or len(operand.values.bits) == 1:
        yield f"{start}{operand.register} = {text}"
        return
    yield f"{start}{operand.register} ="
    indent = " " * (len(start) - len(start.lstrip()) + 2)
    for lanes, values in lane_rows(operand.values, inactive):
        yield f"{indent}{f'[{lanes}]':<8} {values}"


def argument_lines(index: int, argument: KernelArgument) -> Iterator[str]:
    name, data = f"argument {index}", argument.data
    if argument.is_buffer:
        yield from _buffer_lines(name, data, argument.undefined, argument.number_type)
    else:
        yield f"{name} = {lanes_text(_elements(data, b'', argument.number_type), _MOST_ROWS)}"


def _buffer_lines(
    name: str, data: bytes, undefined: bytes, number_type: str | None = None
) -> Iterator[str]:
    elements = _elements(data, undefined, number_type)
    count = 8 * len(data) // elements.width
    kind = f"i{elements.width}" if elements.shown_as == "int" else elements.shown_as
    yield f"{name}: {count} x {kind}"
    rows = lane_rows(elements)
    for indices, values in rows[:_MOST_ROWS]:
        yield f"  {f'[{indices}]':<10} {values}"
    if len(rows) > _MOST_ROWS or count > _MOST_ELEMENTS:
        yield "  and more; --format json has all"


def _elements(data: bytes, undefined: bytes, number_type: str | None) -> LaneValues:
    """A buffer's first elements, as if each were a lane."""
    size = int(number_type.lstrip("biuf")) // 8 if number_type else 1 if len(data) % 4 else 4
    starts = range(0, min(len(data), size * _MOST_ELEMENTS), size)
    bits, unknown = (
        tuple(int.from_bytes(octets[start : start + size], "little") for start in starts)
        for octets in (data, undefined)
    )
    guess = "f32" if size == 4 and look_like_floats(bits) else "int"
    return LaneValues(bits, unknown, 8 * size, number_type or guess)


def look_like_floats(words: Sequence[int]) -> bool:
    """Everyday floats have exponents near the middle, where few integers lie."""
    exponents = [word >> 23 & 0xFF for word in words if word << 1 & 0xFFFF_FFFF]
    return sum(96 <= exponent < 160 for exponent in exponents) > 0.9 * len(exponents)

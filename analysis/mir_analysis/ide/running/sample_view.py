"""A sample run as a lens, hover and hints. Importing this does not load NumPy."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from mir_analysis.ide import markdown
from mir_analysis.ide.pressure.hints import Hint
from mir_analysis.ide.running.lanes import lanes_text, mask_text
from mir_analysis.ide.running.listing import lane_rows, outcome_text, result_lines
from mir_analysis.ide.running.results import OperandValue, SampledInstr, SampleRun
from mir_analysis.snapshot import Document
from mir_analysis.target.backend import backend_of
from mir_analysis.text import Position, Range
from mir_analysis.unit import Unit

_HINT_CHARACTERS = 60
_LENS_CHARACTERS = 140


def is_runnable(unit: Unit) -> bool:
    return backend_of(unit.context.target).has_semantics and bool(unit.section.body.texts)


def sample_title(sample: SampleRun) -> str:
    result = sample.result
    inputs = "the launch file" if sample.has_launch_file else "made-up inputs"
    where = "" if result.line is None else f", line {result.line + 1}"
    return _cut(f"Sample run on {inputs}{where}: {outcome_text(result)}", _LENS_CHARACTERS)


def sample_text(sample: SampleRun) -> str:
    result = sample.result
    where = "" if result.line is None else f", line {result.line + 1}"
    heading = f"{result.function}{where}: {outcome_text(result)}"
    return "\n".join([heading, *result_lines(result), ""])


def describe_values(unit: Unit, sample: SampleRun, at: Range) -> str:
    """Markdown for the register that is written `at`, if the run reached it."""
    line, column = at.start
    position, name = _operand_at(unit, line, column) or (None, "")
    for instr in _on_lines(unit, sample, line, line):
        for operand in (*instr.results, *instr.inputs):
            if operand.position == position and operand.register.startswith(name):
                return _description(instr, operand, sample.result.wave_size)
    return ""


def value_hints(
    document: Document, unit: Unit, sample: SampleRun, first_line: int, last_line: int
) -> Iterator[Hint]:
    """At the end of each line whose instruction has a result."""
    for instr in _on_lines(unit, sample, first_line, last_line):
        if not instr.results:
            continue
        line = unit.section.body_line + instr.row
        text = _cut(lanes_text(instr.results[0].values, inactive=False), _HINT_CHARACTERS)
        active = f"{instr.active.bit_count()}/{sample.result.wave_size} lanes"
        yield Hint(Position(line, len(document.lines[line].rstrip())), f"sample: {text} · {active}")


def _on_lines(unit: Unit, sample: SampleRun, first: int, last: int) -> Sequence[SampledInstr]:
    def line(instr: SampledInstr) -> int:
        return unit.section.body_line + instr.row

    every = sample.instructions
    return every[bisect_left(every, first, key=line) : bisect_right(every, last, key=line)]


def _operand_at(unit: Unit, line: int, column: int) -> tuple[int, str] | None:
    """Its position in its instruction, and its name."""
    for index in unit.chunks_between(line, line):
        for row, instruction in unit.function.chunks[index].instructions:
            if unit.chunk_line(index) + row == line:
                for position, part in enumerate(instruction.layout.operands):
                    if part.start <= column < part.end:
                        return position, instruction.operands[position].name
    return None


def _description(instr: SampledInstr, operand: OperandValue, wave_size: int) -> str:
    values = operand.values
    moment = "after" if operand in instr.results else "before"
    trips = f", the first of {instr.times:,} times that it ran" if instr.times > 1 else ""
    if len(values.bits) == 1:
        rows = [(values.in_lane(0), f"{values.bits[0]:#x}" if not values.undefined[0] else "")]
    else:
        rows = [("lanes", "value"), *lane_rows(values)]
    return markdown.paragraphs(
        f"**One sample run**: {markdown.code(operand.register)} {moment} this instruction{trips}.",
        markdown.table(rows),
        f"Active lanes: {mask_text(instr.active, wave_size)}.",
    )


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 2].rstrip()} …"

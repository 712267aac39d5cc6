"""Where a run stops: before an instruction, or after a write.

Guarded by tests/dap/test_values.py.
"""

from bisect import bisect_left
from dataclasses import dataclass
from functools import partial

from mir_analysis.execution.code import ExecutableModule, FunctionCode
from mir_analysis.execution.wave import Wave
from mir_analysis.ide.debugging.timeline.breakpoints import BadBreakpoint
from mir_analysis.ide.debugging.values.conditions import ValueCondition, parse_value_condition
from mir_analysis.ide.debugging.values.locations import ValueLocation, parse_location
from mir_analysis.ide.running.start import line_of
from mir_analysis.snapshot import Document


@dataclass(frozen=True)
class InstructionBreakpoint:
    code: FunctionCode
    number: int
    condition: ValueCondition

    def is_hit(self, wave: Wave) -> bool:
        frame = wave.frame
        return (
            frame.number == self.number and frame.code is self.code and self.condition.holds(wave)
        )


@dataclass(frozen=True)
class WriteBreakpoint:
    """Its condition is tested after the write."""

    location: ValueLocation
    condition: ValueCondition


ValueBreakpoint = InstructionBreakpoint | WriteBreakpoint


def breakpoint_at_line(
    document: Document, program: ExecutableModule, line: int, condition: str
) -> tuple[InstructionBreakpoint, int]:
    """On the function's first instruction from this line on, whose line is given with it."""
    unit = document.unit_at(line)
    code = program.function(unit.name or "") if unit else None
    if unit is None or code is None or code.function.context is not unit.context:
        raise BadBreakpoint("this line is in no function that can run")
    numbers = range(len(code.function.instructions))
    number = bisect_left(numbers, line, key=partial(line_of, document, code))
    if number not in numbers:
        raise BadBreakpoint("no instruction of the function follows this line")
    point = InstructionBreakpoint(code, number, parse_value_condition(condition, code, number))
    return point, line_of(document, code, number)


def breakpoint_at_function(
    program: ExecutableModule, name: str, condition: str
) -> InstructionBreakpoint:
    return InstructionBreakpoint(
        code := _function(program, name), 0, parse_value_condition(condition, code, 0)
    )


def breakpoint_on_write(
    program: ExecutableModule, function: str, location: str, condition: str
) -> WriteBreakpoint:
    """`function` is the one whose virtual registers are meant."""
    code = _function(program, function)
    return WriteBreakpoint(
        parse_location(location, code), parse_value_condition(condition, code, 0)
    )


def _function(program: ExecutableModule, name: str) -> FunctionCode:
    code = program.function(name.strip().removeprefix("@"))
    if code is None:
        raise BadBreakpoint(f"this file has no function {name!r}")
    return code

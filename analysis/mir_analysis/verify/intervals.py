"""The values that a number may have, and how a message says so."""

from collections.abc import Iterator

from mir_analysis.problems import Code, Problem
from mir_analysis.syntax.nodes import wrapped
from mir_analysis.verify.checked import CheckedInstr, CheckedOperand
from mir_analysis.words import listed

OUT_OF_RANGE = Code(
    "operand-range",
    "The instruction cannot encode this value of an immediate operand.",
    "bb.0:\n  $x1 = ADDI $x0, 2048\n",
    flags="-mtriple=riscv64",
)


class Values:
    """`a | b` has the values of both."""

    def __init__(self, *parts: range) -> None:
        self._parts = parts

    def __contains__(self, value: int) -> bool:
        return any(value in part for part in self._parts)

    def __or__(self, other: "Values") -> "Values":
        return Values(*self._parts, *other._parts)

    def __str__(self) -> str:
        return listed(map(_described, self._parts))

    def but_zero(self) -> "Values":
        """For one run of values that passes through 0."""
        [part] = self._parts
        halves = range(part.start, 0, part.step), range(part.step, part.stop, part.step)
        return Values(*filter(None, halves))


def between(low: int, high: int, step: int = 1) -> Values:
    return Values(range(low, high + 1, step))


def one_of(*values: int) -> Values:
    return Values(*(range(value, value + 1) for value in values))


def unsigned(bits: int, step: int = 1) -> Values:
    return Values(range(0, 1 << bits, step))


def signed(bits: int, step: int = 1) -> Values:
    return Values(range(-1 << bits - 1, 1 << bits - 1, step))


def check_range(
    mi: CheckedInstr, operand: CheckedOperand, values: Values, what: str = "", bits: int = 64
) -> Iterator[Problem]:
    """Only an immediate is checked, and only its low `bits`. `what` replaces its label."""
    value = operand.value
    if operand.is_immediate and value is not None and wrapped(value, bits) not in values:
        message = f"{what or operand.label} of `{mi.opcode.name}` must be {values}, not {value}"
        yield OUT_OF_RANGE.at(operand.span, message)


def _described(part: range) -> str:
    if part[0] == part[-1]:
        return str(part[0])
    multiple = f"a multiple of {part.step} " if part.step > 1 else ""
    return f"{multiple}from {part[0]} to {part[-1]}"

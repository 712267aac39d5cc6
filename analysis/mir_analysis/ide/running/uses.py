"""Whether to show a register as integers, floats or a lane mask, judged by how it is used."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mir_analysis.execution.code import FunctionCode
    from mir_analysis.ir.machine import MachineFunction

#: An instruction's number, and the position of one of its operands.
_OperandAt = tuple[int, int]

_MOST_OPERANDS_ASKED = 24
_NEAREST_INSTRUCTIONS = 48
_MOVES = re.compile(
    r"COPY|(G_)?PHI|REG_SEQUENCE|INSERT_SUBREG|G_(SELECT|FREEZE|BUILD_VECTOR|UNMERGE_VALUES)"
)
_FLOAT_RESULTS = re.compile(r"G_(F(?!REEZE|RAME|ENCE|SH|CMP|PTO)|[SU]ITOFP|STRICT_F)")
_FLOAT_INPUTS = re.compile(r"G_(F(?!REEZE|RAME|ENCE|SH)|STRICT_F)")


def shown_type(code: FunctionCode, number: int, position: int) -> str:
    """One of `int`, `hex`, `mask`, `f16`, `bf16`, `f32` and `f64`, for a register operand.

    Where its own instruction does not say, as in a load or a copy, the nearest that does decides.
    """
    found = [(number, position)]
    for asked, at in enumerate(found):
        if asked == _MOST_OPERANDS_ASKED:
            break
        own = _own_type(code, *at)
        if own not in (None, "moved"):
            return str(own)
        near = list(_same_value(code.function, *at))
        if own == "moved":
            near += _moved_operands(code, at[0])
        found += [each for each in near[:_MOST_OPERANDS_ASKED] if each not in found]
    return "int"


def _moved_operands(code: FunctionCode, number: int) -> Iterator[_OperandAt]:
    for position, operand in enumerate(code.function.instructions[number].operands):
        if operand.is_register and _own_type(code, number, position) == "moved":
            yield number, position


def _own_type(code: FunctionCode, number: int, position: int) -> str | None:
    instr = code.function.instructions[number]
    operand = instr.operands[position]
    if known := code.decoder.semantics.operand_type(instr, position):
        return known
    if _MOVES.match(instr.opcode) and not operand.flags.is_implicit:
        return "moved"
    floats = _FLOAT_RESULTS if operand.flags.is_def else _FLOAT_INPUTS
    if operand.is_virtual and floats.match(instr.opcode):
        width = re.search(r"(16|32|64)>?$", str(code.function.registers[operand.name].type))
        return f"f{width[1]}" if width else None
    return None


def _same_value(function: MachineFunction, number: int, position: int) -> Iterator[_OperandAt]:
    """A definition's uses, or a use's definition. Physical registers are followed in text order."""
    instructions = function.instructions
    operand = instructions[number].operands[position]
    is_def = operand.flags.is_def
    if operand.is_virtual:
        definitions = (
            [function.definition[operand.name]] if operand.name in function.definition else []
        )
        for other in function.users[operand.name][:_MOST_OPERANDS_ASKED] if is_def else definitions:
            for index, each in enumerate(instructions[other].operands):
                if each.name == operand.name and each.flags.is_def != is_def:
                    yield other, index
        return
    after = range(number + 1, min(len(instructions), number + _NEAREST_INSTRUCTIONS))
    before = range(number - 1, max(-1, number - _NEAREST_INSTRUCTIONS), -1)
    for other in after if is_def else before:
        overlapping = [
            (index, each.flags.is_def)
            for index, each in enumerate(instructions[other].operands)
            if not each.is_virtual and (each.lanes or 0) & (operand.lanes or 0)
        ]
        yield from ((other, index) for index, defines in overlapping if defines != is_def)
        if any(defines for _, defines in overlapping):
            return

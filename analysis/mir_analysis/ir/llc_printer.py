"""Spells blocks, registers and instructions as llc's analysis printers do, renumbered."""

import re

from mir_analysis.ir.blocks import Block
from mir_analysis.ir.function import Function
from mir_analysis.ir.operands import ties_of, with_flags
from mir_analysis.ir.printer import instruction_text, placed, register_text
from mir_analysis.syntax.nodes import Instruction, Kind, Operand
from mir_analysis.target.records import Opcode

_BLOCK = re.compile(r"%bb\.([0-9]+)[-\w.$]*")


class Printer:
    """llc numbers blocks by position, and virtual registers in the order that it meets them."""

    def __init__(self, function: Function) -> None:
        self._function = function
        names = [*function.header.registers]
        names += [live_in.virtual_reg.text for live_in in function.header.live_ins]
        for chunk in function.chunks:
            names += [
                op.name for _, node in chunk.instructions for op in node.operands if op.is_virtual
            ]
        self.numbers = {name: n for n, name in enumerate(dict.fromkeys(filter(None, names)))}

    def register(self, name: str) -> str:
        return f"%{self.numbers[name]}" if name[1].isdigit() else name

    def block(self, block: Block) -> str:
        label = block.label
        if label is None:
            return f"bb.{block.index}"
        attributes = label.line[label.layout.head.end : label.layout.end - 1].strip()
        name = f"bb.{block.index}.{label.ir_name}".rstrip(".")
        return f"{name} {attributes}" if attributes.strip("( )") else name

    def instruction(self, instruction: Instruction) -> str:
        layout, line = instruction.layout, instruction.line
        target = self._function.target
        opcode = target.opcode(instruction.opcode) if target else None
        ties, typed = ties_of(instruction.operands, opcode), _typed(instruction, opcode)
        operands = [
            self._operand(operand, i < layout.results, i in typed, ties.get(i))
            for i, operand in enumerate(instruction.operands)
        ]
        results, rest = operands[: layout.results], operands[layout.results :]
        flags = [
            line[start:end] for role, start, end in layout.tokens if role == "INSTRUCTION_FLAG"
        ]
        rest += [mark.text for mark in instruction.marks]
        memory = [access.text for access in instruction.memory]
        return instruction_text(results, flags, instruction.opcode, rest, memory)

    def _operand(
        self, operand: Operand, is_result: bool, is_typed: bool, tied_to: int | None
    ) -> str:
        if operand.kind is Kind.BLOCK:
            index = self._function.block_numbered.get(operand.value or 0, operand.value)
            return _BLOCK.sub(f"%bb.{index}", operand.text)
        if operand.kind is not Kind.REGISTER:
            return operand.text
        flags = with_flags(
            operand.flags,
            is_dead=operand.flags.is_def and operand.flags.is_dead,
            is_renamable=operand.flags.is_renamable and not operand.is_virtual,
            is_debug=False,
        )
        tied_to = None if flags.is_def else tied_to
        if operand.is_virtual:
            info = self._function.registers[operand.name]
            name, type_ = (
                self.register(operand.name),
                str(info.type) if info.type and is_typed else "",
            )
            text = register_text(
                name, operand.subreg, flags, info.class_name or "_", tied_to, type_
            )
        else:
            text = register_text(operand.name, "", flags, tied_to=tied_to)
        return placed(text, flags, is_result)


def _typed(instruction: Instruction, opcode: Opcode | None) -> set[int]:
    """Of the operands that must have one type, only the first shows it."""
    typed, seen = set(range(len(instruction.operands))), set()
    for i, operand in enumerate(opcode.operands if opcode and not opcode.is_variadic else ()):
        if operand.generic_type in seen:
            typed.discard(i)
        elif operand.generic_type is not None:
            seen.add(operand.generic_type)
    return typed

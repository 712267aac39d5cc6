"""Spells blocks, registers and instructions as llc's analysis printers do, renumbered."""

import re

from mir_analysis.ir.blocks import Block
from mir_analysis.ir.function import Function
from mir_analysis.syntax.nodes import Instruction, Kind, Operand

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
        ties, typed = self._ties(instruction), self._typed(instruction)
        operands = [
            self._operand(operand, i < layout.results, i in typed, ties.get(i))
            for i, operand in enumerate(instruction.operands)
        ]
        results, rest = operands[: layout.results], operands[layout.results :]
        flags = [
            line[start:end] for role, start, end in layout.tokens if role == "INSTRUCTION_FLAG"
        ]
        text = " ".join([*flags, instruction.opcode])
        text += " " * bool(rest + instruction.marks) + ", ".join(
            rest + [m.text for m in instruction.marks]
        )
        if layout.memory:
            text += " :: " + ", ".join(memory.text for memory in instruction.memory)
        return f"{', '.join(results)} = {text}" if results else text

    def _ties(self, instruction: Instruction) -> dict[int, int]:
        target = self._function.target
        opcode = target.opcode(instruction.opcode) if target else None
        expected = enumerate(opcode.operands if opcode else ())
        ties = {i: operand.tied_to for i, operand in expected if operand.tied_to is not None}
        return ties | {
            i: op.tied_to for i, op in enumerate(instruction.operands) if op.tied_to is not None
        }

    def _typed(self, instruction: Instruction) -> set[int]:
        """Of the operands that must have one type, only the first shows it."""
        target = self._function.target
        opcode = target.opcode(instruction.opcode) if target else None
        typed, seen = set(range(len(instruction.operands))), set()
        for i, operand in enumerate(opcode.operands if opcode and not opcode.is_variadic else ()):
            if operand.generic_type in seen:
                typed.discard(i)
            elif operand.generic_type is not None:
                seen.add(operand.generic_type)
        return typed

    def _operand(
        self, operand: Operand, is_result: bool, is_typed: bool, tied_to: int | None
    ) -> str:
        if operand.kind is Kind.BLOCK:
            index = self._function.block_numbered.get(operand.value or 0, operand.value)
            return _BLOCK.sub(f"%bb.{index}", operand.text)
        if operand.kind is not Kind.REGISTER:
            return operand.text
        flags = operand.flags
        words = {
            "implicit-def": flags.is_implicit and flags.is_def,
            "implicit": flags.is_implicit and not flags.is_def,
            "def": flags.is_def and not (flags.is_implicit or is_result),
            "internal": flags.is_internal,
            "dead": flags.is_def and flags.is_dead,
            "killed": flags.is_killed,
            "undef": flags.is_undef,
            "early-clobber": flags.is_early_clobber,
            "renamable": flags.is_renamable and not operand.is_virtual,
        }
        text = "".join(f"{word} " for word, is_set in words.items() if is_set)
        tie = "" if tied_to is None or flags.is_def else f"(tied-def {tied_to})"
        if not operand.is_virtual:
            return text + operand.name + tie
        info = self._function.registers[operand.name]
        subreg = f".{operand.subreg}" if operand.subreg else ""
        type_ = f"({info.type})" if info.type and is_typed else ""
        return f"{text}{self.register(operand.name)}{subreg}:{info.class_name or '_'}{tie}{type_}"

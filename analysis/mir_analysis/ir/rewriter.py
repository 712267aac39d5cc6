"""Collects changes to a machine function, and makes the new one.

Invariant: the function that it was given stays as it is. An instruction that was not touched is
the same object in both, and every other keeps an origin, so ir/text_edits.py can write the result
into the text. Guarded by tests/ir/test_machine.py.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, count

from mir_analysis.ir.machine import MachineBasicBlock, MachineFunction, MachineInstr
from mir_analysis.ir.operands import MachineOperand, operands_for
from mir_analysis.syntax.nodes import Operand


class Rewriter:
    """Every place is named by an instruction of `function`, even one that is replaced or erased.

    `operands` makes new operands, and `MachineInstr.derive` new instructions. Those inserted at
    one place stand in the order of the calls. To move an instruction, erase it and insert it;
    a bundle stays one if all of it is inserted in one call.
    """

    def __init__(self, function: MachineFunction) -> None:
        self.function = function
        self.operands = operands_for(function.context.target)
        self.registers = function.registers.fork()
        #: What now stands in the place of each changed instruction, or None if it is erased.
        self.replaced: dict[MachineInstr, MachineInstr | None] = {}
        self._before: dict[MachineInstr, list[MachineInstr]] = {}
        self._after: dict[MachineInstr, list[MachineInstr]] = {}
        self._at_end: dict[int, list[MachineInstr]] = {}
        self._live_ins: dict[int, list[Operand]] = {}

    def current(self, instr: MachineInstr) -> MachineInstr | None:
        return self.replaced.get(instr, instr)

    def replace(self, old: MachineInstr, new: MachineInstr) -> None:
        """`new` is made from `old` by one of its methods, and takes over its line and comment."""
        assert new.origin is old.origin
        if new.is_inside_bundle != old.is_inside_bundle:
            new = replace(new, is_inside_bundle=old.is_inside_bundle)
        self.replaced[old] = new

    def erase(self, instr: MachineInstr) -> None:
        """To erase a bundle's head, erase its members too."""
        self.replaced[instr] = None

    def set_operand(self, instr: MachineInstr, position: int, operand: MachineOperand) -> None:
        if current := self.current(instr):
            self.replaced[instr] = current.with_operands({position: operand})

    def insert_before(self, place: MachineInstr, *new: MachineInstr) -> None:
        """`place` must not be inside a bundle."""
        self._before.setdefault(place, []).extend(_inserted(new))

    def insert_after(self, place: MachineInstr, *new: MachineInstr) -> None:
        """`place` must be the last of its bundle."""
        self._after.setdefault(place, []).extend(_inserted(new))

    def append(self, block: int, *new: MachineInstr) -> None:
        self._at_end.setdefault(block, []).extend(_inserted(new))

    def add_live_ins(self, block: int, names: Iterable[str]) -> None:
        self._live_ins.setdefault(block, []).extend(map(self.operands.register, names))

    def new_register(self, class_name: str) -> str:
        """Some operand must spell the class, since the header does not declare the register."""
        name = f"%{next(self._unused_numbers)}"
        self.set_class(name, class_name)
        return name

    def set_class(self, name: str, class_name: str) -> None:
        self.registers.set_class(name, class_name)

    def finish(self) -> MachineFunction:
        function = self.function
        blocks = tuple(map(self._block, function.blocks))
        return MachineFunction(function.source, blocks, self.registers.fork())

    def _block(self, block: MachineBasicBlock) -> MachineBasicBlock:
        instructions: list[MachineInstr] = []
        for instr in block.instructions:
            instructions += self._before.get(instr, ())
            if current := self.current(instr):
                instructions.append(current)
            instructions += self._after.get(instr, ())
        instructions += self._at_end.get(block.index, ())
        live_ins = (*block.live_ins, *self._live_ins.get(block.index, ()))
        return MachineBasicBlock(block.source, tuple(instructions), live_ins)

    @cached_property
    def _unused_numbers(self) -> "count[int]":
        names = chain(self.function.users, self.registers.class_names)
        return count(max((int(n[1:]) for n in names if n[1:].isdigit()), default=-1) + 1)


def _inserted(instructions: Sequence[MachineInstr]) -> list[MachineInstr]:
    return [
        replace(instr, is_inserted=True, is_inside_bundle=instr.is_inside_bundle and place > 0)
        for place, instr in enumerate(instructions)
    ]

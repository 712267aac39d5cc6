"""Turns operands into names and cells, lowest bits first, and says what kind an instruction is."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import count
from typing import NoReturn

from mir_analysis.backends.amdgcn.allocation.checker.pairing import Mismatch, is_register
from mir_analysis.backends.amdgcn.allocation.checker.state import Cell, ValueName
from mir_analysis.ir.function import Function
from mir_analysis.syntax.nodes import Instruction, Kind, Operand
from mir_analysis.target.records import Opcode, Register, RegisterClass, SubRegIndex, bits

COPIES = frozenset({"COPY", "WWM_COPY"})
_SPILL = re.compile(r"SI_SPILL_\w+\d_(SAVE|RESTORE)")

_IMPURE = frozenset({"may_store", "has_side_effects", "is_call", "is_terminator", "is_convergent"})


class Symbols:
    """A register unit's number is both its cell and the name of what the original keeps there."""

    def __init__(self, before: Function) -> None:
        if before.target is None:
            raise Mismatch("the function has no target")
        self.before = before
        self.target = before.target
        self.unit_count = len(self.target.units)
        self._names = defaultdict[Hashable, int](count(self.unit_count).__next__)
        self._cells = defaultdict[Hashable, int](count(self.unit_count).__next__)
        self._units: dict[str, list[Cell]] = {}

    def names(self, operand: Operand, *, whole: bool = False) -> list[ValueName]:
        if not operand.is_virtual:
            return [ValueName(cell) for cell in self.cells(operand)]
        part = self.index(operand) if operand.subreg and not whole else self.class_of(operand)
        return self.names_of(operand.name, sorted(bits(part.lane_mask), key=_low_half_first))

    def cells(self, operand: Operand) -> list[Cell]:
        if operand.name not in self._units:
            lanes = self.register(operand).unit_lanes
            order = sorted(lanes, key=lambda unit: _low_half_first(lanes[unit].bit_length() - 1))
            self._units[operand.name] = list(map(Cell, order))
        return self._units[operand.name]

    def names_of(self, owner: Hashable, positions: Iterable[int]) -> list[ValueName]:
        return [ValueName(self._names[owner, position]) for position in positions]

    def cells_of(self, owner: Hashable, positions: Iterable[int]) -> list[Cell]:
        return [Cell(self._cells[owner, position]) for position in positions]

    def slot_range(self, spill: Instruction) -> range:
        """The positions in its slot that a save or restore touches."""
        offset = next((op.value for op in spill.operands if op.kind is Kind.IMMEDIATE), None)
        start = (offset or 0) // 2
        return range(start, start + len(self.cells(spill.operands[0])))

    def register(self, operand: Operand) -> Register:
        return self.target.register(operand.name[1:]) or _unknown(operand.name)

    def class_of(self, operand: Operand) -> RegisterClass:
        found = self.before.registers[operand.name].register_class
        return found or _unknown(f"the class of {operand.name}")

    def index(self, operand: Operand) -> SubRegIndex:
        return self.target.subreg_index(operand.subreg) or _unknown(operand.subreg)

    def opcode(self, instruction: Instruction) -> Opcode:
        return self.target.opcode(instruction.opcode) or _unknown(instruction.opcode)

    def clobbered_units(self, mask: Operand) -> int:
        if named := self.target.register_mask(mask.name):
            return named.clobbered_units
        units = (1 << self.unit_count) - 1
        for name in mask.words("PHYSICAL"):
            units &= ~(self.target.register(name[1:]) or _unknown(name)).units
        return units

    def is_copy(self, instruction: Instruction) -> bool:
        """Whether all it does is give its first operand the bits of its second."""
        operands = instruction.operands[:2]
        return (
            instruction.opcode in COPIES
            and len(results(instruction)) == 1
            and [op.flags.is_def for op in operands if is_register(op)] == [True, False]
            and len(self.names(operands[0])) == len(self.names(operands[1]))
        )

    def is_pure(self, instruction: Instruction) -> bool:
        """Whether its one virtual result, the first operand, depends only on its operands."""
        opcode = self.opcode(instruction)
        if not opcode.is_rematerializable or opcode.flags & _IMPURE:
            return False
        virtual = [op for op in results(instruction) if op.is_virtual]
        if not virtual or virtual != [instruction.operands[0]]:
            return False
        is_invariant = [
            "invariant" in access.text.split("load")[0] for access in instruction.memory
        ]
        return not opcode.may_load or (bool(is_invariant) and all(is_invariant))

    def ties(self, instruction: Instruction) -> dict[int, int]:
        """From the position of a tied input to that of its result."""
        expected = [operand.tied_to for operand in self.opcode(instruction).operands]
        written = [operand.tied_to for operand in instruction.operands]
        return {
            position: result
            for ties in (expected, written)
            for position, (result, op) in enumerate(zip(ties, instruction.operands, strict=False))
            if result is not None and is_register(op) and not op.flags.is_def
        }


def results(instruction: Instruction) -> list[Operand]:
    return [op for op in instruction.operands if op.flags.is_def and is_register(op)]


def is_spill(instruction: Instruction) -> bool:
    operands = instruction.operands
    found = _SPILL.fullmatch(instruction.opcode)
    return (
        found is not None
        and [op.kind for op in operands[:2]] == [Kind.REGISTER, Kind.FRAME_INDEX]
        and results(instruction) == ([operands[0]] if found[1] == "RESTORE" else [])
    )


def label(operand: Operand) -> str:
    return f"{operand.name}.{operand.subreg}" if operand.subreg else operand.name


def _low_half_first(lane: int) -> int:
    """LLVM numbers the lane of hi16 before that of lo16."""
    return lane ^ 1


def _unknown(what: str) -> NoReturn:
    raise Mismatch(f"{what} is unknown")

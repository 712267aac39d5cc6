"""Turns the operands of one function into readers and writers, once for each instruction."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from mir_analysis.execution.places import (
    RegisterPlace,
    Storage,
    ValueReader,
    ValueWriter,
    WordsReader,
)
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import (
    UNDEFINED,
    ZERO,
    LaneSet,
    Value,
    Words,
    bit_field,
    constant,
    constant_words,
    joined,
    lane_bits,
    undefined_value,
    with_bit_field,
    words_of,
)
from mir_analysis.execution.wave import Jump, Wave
from mir_analysis.ir.machine import MachineFunction, MachineInstr
from mir_analysis.ir.operands import MachineOperand, operands_for
from mir_analysis.syntax.nodes import Kind
from mir_analysis.target.records import SubRegIndex

if TYPE_CHECKING:
    from mir_analysis.execution.code import ExecutableModule

WIDEST_REGISTER = 1 << 16
_Shared = TypeVar("_Shared")


class Decoder:
    """Every method raises `NotModelled` for an operand of which it cannot make sense."""

    def __init__(self, function: MachineFunction, program: ExecutableModule) -> None:
        self.function = function
        self.program = program
        self.semantics = program.semantics
        self.target = program.target
        self.wave_size = self.semantics.wave_size
        self._places: dict[tuple[str, str], RegisterPlace] = {}
        self._shared: dict[object, Any] = {}

    def shared(self, make: Callable[[Decoder], _Shared]) -> _Shared:
        """What `make` works out about the function, once for all of its instructions."""
        if make not in self._shared:
            self._shared[make] = make(self)
        made: _Shared = self._shared[make]
        return made

    # Operands

    def named(self, instr: MachineInstr, name: str) -> MachineOperand:
        operand = instr.named(name)
        if operand is None:
            raise NotModelled(f"it has no operand {name}")
        return operand

    def immediate(self, instr: MachineInstr, name: str, default: int = 0) -> int:
        """The value of a field such as `offset` or `clamp`, if the opcode has that field."""
        operand = instr.named(name)
        return default if operand is None else self.number(operand)

    def number(self, operand: MachineOperand) -> int:
        if operand.value is None or operand.kind is not Kind.IMMEDIATE:
            raise NotModelled(f"{operand.text} is not a number")
        return operand.value

    def physical(self, name: str) -> MachineOperand:
        """An operand for a register such as `$scc`, which an opcode uses without naming it."""
        return operands_for(self.target).register(name)

    def jump(self, operand: MachineOperand) -> Jump:
        index = self.function.source.block_numbered.get(operand.value or 0)
        if operand.kind is not Kind.BLOCK or index is None:
            raise NotModelled(f"{operand.text} is no block of this function")
        return Jump(index)

    def definition(self, operand: MachineOperand) -> MachineInstr | None:
        """In SSA form, what defines a virtual register."""
        number = self.function.definition.get(operand.name)
        return None if number is None else self.function.instructions[number]

    def place(self, operand: MachineOperand) -> RegisterPlace:
        key = operand.name, operand.subreg
        if key not in self._places:
            self._places[key] = self._new_place(operand)
        return self._places[key]

    def part(self, whole: RegisterPlace, index: SubRegIndex | None) -> RegisterPlace:
        if index is None or index.offset is None or index.size is None:
            raise NotModelled("its subregister index is not known")
        if index.offset + index.size > 32 * len(whole.cells):
            raise NotModelled(f"a register of {whole.width} bits has no {index.name}")
        return whole.part(index.offset, index.size)

    # Reading

    def reader(self, operand: MachineOperand, width: int = 32) -> ValueReader:
        """The low `width` bits, at most 64, of a register, an immediate or an address."""
        if operand.kind is Kind.IMMEDIATE:
            value = constant(self.number(operand), width)
        elif not operand.is_register:
            address = self.semantics.address_reader(operand, self)
            return lambda wave: bit_field(address(wave), 0, width)
        elif _is_undefined(operand):
            return self._undefined_reader(operand, width)
        else:
            return self._register_reader(operand, width)
        return lambda wave: value

    def _undefined_reader(self, operand: MachineOperand, width: int) -> ValueReader:
        undefined = undefined_value(width)

        def read(wave: Wave) -> Value:
            if wave.execution.stand_in is None or operand.name == "$noreg":
                return undefined
            low, high, *_ = *self.place(operand).undefined_words(wave), ZERO
            return bit_field(joined(low, high), 0, width)

        return read

    def _register_reader(self, operand: MachineOperand, width: int) -> ValueReader:
        """Where a half register is read as a whole one, the other half may hold anything."""
        place = self.place(operand)
        read = place.reader(width)
        is_generic = operand.is_virtual and self.function.registers[operand.name].type is not None
        if place.width != 16 or width != 32 or is_generic:
            return read
        return lambda wave: with_bit_field(UNDEFINED, 0, 16, read(wave))

    def words_reader(self, operand: MachineOperand, count: int | None = None) -> WordsReader:
        """All of a register. An immediate gives `count` words, and so does `$noreg`."""
        words: Words
        if operand.kind is Kind.IMMEDIATE:
            words = constant_words(self.number(operand), count or 1)
        elif not operand.is_register:
            address = self.semantics.address_reader(operand, self)
            return lambda wave: [*words_of(address(wave)), ZERO][: count or 1]
        elif operand.name == "$noreg":
            words = [UNDEFINED] * (count or 1)
        elif _is_undefined(operand):
            return self.place(operand).undefined_words
        else:
            return self.place(operand).read_words
        return lambda wave: words

    def mask_reader(self, operand: MachineOperand) -> ValueReader:
        """A lane mask, as a 0 or 1 in each lane."""
        read, size = self.reader(operand, self.wave_size), self.wave_size
        return lambda wave: lane_bits(read(wave).in_lane(wave.first_lane), size)

    # Writing

    def writer(self, operand: MachineOperand) -> ValueWriter:
        """Takes a value of at most 64 bits, held in as many words as the register has."""
        write, forget = self.place(operand).writer(), self._forgetter(operand)
        if forget is None:
            return write

        def write_alone(wave: Wave, value: Value, lanes: LaneSet | None = None) -> None:
            forget(wave)
            write(wave, value, lanes)

        return write_alone

    def words_writer(self, operand: MachineOperand) -> Callable[[Wave, Words], None]:
        write, forget = self.place(operand).write_words, self._forgetter(operand)
        if forget is None:
            return write

        def write_alone(wave: Wave, words: Words) -> None:
            forget(wave)
            write(wave, words)

        return write_alone

    def _forgetter(self, operand: MachineOperand) -> Callable[[Wave], None] | None:
        """`undef %0.sub0 = ...` leaves the rest of `%0` undefined."""
        if not (operand.is_virtual and operand.subreg and operand.flags.is_undef):
            return None
        whole, own = self.place(self.physical(operand.name)), self.place(operand)
        others = [
            replace(whole, cells=(cell,), width=32) for cell in whole.cells if cell not in own.cells
        ]
        if own.width == 16:
            others.append(replace(own, shift=16 - own.shift))

        def forget(wave: Wave) -> None:
            for other in others:
                if other.cells[0] in wave.virtual:
                    other.write_words(wave, other.undefined_words(wave))

        return forget

    def _new_place(self, operand: MachineOperand) -> RegisterPlace:
        if not operand.is_register:
            raise NotModelled(f"{operand.text} is not a register")
        if not operand.is_virtual:
            if operand.register is None:
                raise NotModelled(f"the register {operand.name} is not known")
            return self.semantics.physical_place(operand.register)
        storage = self.semantics.virtual_storage(operand.name, self.function)
        is_mask = storage in (Storage.LANE_MASK, Storage.LANE_FLAGS)
        width = self.wave_size if is_mask else self.function.registers[operand.name].size_bits
        if not width:
            raise NotModelled(f"the size of {operand.name} is not known")
        if width > WIDEST_REGISTER:
            raise NotModelled(f"{operand.name} has more than {WIDEST_REGISTER:,} bits")
        cells = tuple(f"{operand.name}:{index}" for index in range((width + 31) // 32))
        whole = RegisterPlace(cells, width, storage, is_virtual=True)
        return self.part(whole, operand.subreg_index) if operand.subreg else whole


def _is_undefined(operand: MachineOperand) -> bool:
    return operand.name == "$noreg" or (operand.flags.is_undef and not operand.flags.is_def)

"""Where a kernel's arguments lie in the memory from which it loads them."""

import re
from dataclasses import dataclass

from mir_analysis.execution.ir_data import DataReader, DataType, aligned
from mir_analysis.ir.context import Context
from mir_analysis.target.tables import Target


@dataclass(frozen=True)
class ArgumentSlot:
    """`offset` counts from the first argument. `name` is `%n`, by position if the IR has none."""

    name: str
    type: DataType
    offset: int

    @property
    def size(self) -> int:
        return self.type.size

    @property
    def end(self) -> int:
        return self.offset + self.type.stride

    @property
    def is_pointer(self) -> bool:
        return self.type.address_space is not None


def in_slots(arguments: list[tuple[str, DataType, int]]) -> list[ArgumentSlot]:
    """Lays out arguments, each given as its name, type and alignment."""
    slots: list[ArgumentSlot] = []
    for name, data_type, alignment in arguments:
        offset = aligned(slots[-1].end if slots else 0, alignment)
        slots.append(ArgumentSlot(name, data_type, offset))
    return slots


def declared_slots(context: Context, target: Target, hidden_mark: str) -> list[ArgumentSlot]:
    """From the IR's signature, without the arguments that have the attribute `hidden_mark`."""
    arguments = []
    for position, argument in enumerate(context.ir.arguments if context.ir else ()):
        if f'"{hidden_mark}"' in argument.words:
            continue
        text = " ".join(argument.words)
        _, byref, pointee = text.partition(" byref ( ")
        data_type = DataReader(pointee if byref else text, context.module, target).type()
        asked = re.search(r" align ([1-9]\d{0,5})\b", text) if byref else None
        name = f"%{position if argument.name is None else argument.name}"
        arguments.append((name, data_type, int(asked[1]) if asked else data_type.alignment))
    return in_slots(arguments)

"""Each virtual register's class or bank and type, gathered from wherever the text gives them.

Where the text disagrees with itself, the first mention wins.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from mir_analysis.ir.context import Context
from mir_analysis.ir.types import Type, parse_type
from mir_analysis.syntax.body import Chunk, per_chunk
from mir_analysis.target.records import Bank, RegisterClass


@dataclass(frozen=True, slots=True, eq=False)
class RegisterInfo:
    """Shared by all registers declared alike.

    `class_name` is as written: `_` for a generic register with no bank, "" if none is given.
    """

    class_name: str
    register_class: RegisterClass | None
    bank: Bank | None
    type: Type | None
    size_bits: int | None

    @property
    def is_generic(self) -> bool:
        return self.bank is not None or self.class_name == "_"

    @property
    def is_known(self) -> bool:
        return self.register_class is not None or self.is_generic


class Mentions(NamedTuple):
    """The virtual registers of a chunk, and the classes and types that it gives them."""

    names: frozenset[str]
    classes: dict[str, str]
    types: dict[str, str]


@per_chunk
def mentions(chunk: Chunk) -> Mentions:
    operands = [op for _, node in chunk.instructions for op in node.operands if op.is_virtual]
    operands.reverse()
    return Mentions(
        frozenset([op.name for op in operands]),
        {op.name: op.class_name for op in operands if op.class_name},
        {op.name: op.type for op in operands if op.type},
    )


class VirtualRegisters:
    """`registers["%0"]` answers for any name, mentioned or not."""

    def __init__(
        self, context: Context, chunks: Iterable[Chunk], earlier: "VirtualRegisters | None"
    ) -> None:
        self._context = context
        self._declared = context.header.registers
        self._infos: dict[tuple[str, str], RegisterInfo] = {}
        if earlier and earlier._context is context:
            self._infos = earlier._infos
        self._classes: dict[str, str] = {}
        self._types: dict[str, str] = {}
        for found in reversed([mentions(chunk) for chunk in chunks]):
            self._classes.update(found.classes)
            self._types.update(found.types)

    def __getitem__(self, name: str) -> RegisterInfo:
        class_name = self._declared.classes.get(name) or self._classes.get(name, "")
        key = (class_name, self._types.get(name, ""))
        return self._infos.get(key) or self._resolve(*key)

    def _resolve(self, class_name: str, type_text: str) -> RegisterInfo:
        target = self._context.target
        register_class = target.register_class(class_name) if target else None
        bank = target.bank(class_name) if target and not register_class else None
        type_ = parse_type(type_text) if type_text else None
        size = register_class.size_bits if register_class else None
        if type_ and target and not register_class:
            size = type_.size_bits(target.pointer_size)
        # A type alone makes a register generic.
        shown = class_name or ("_" if type_ else "")
        info = RegisterInfo(shown, register_class, bank, type_, size)
        self._infos[class_name, type_text] = info
        return info

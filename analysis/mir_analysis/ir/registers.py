"""Each virtual register's class or bank and type, gathered from wherever the text gives them.

Where the text disagrees with itself, the first mention wins.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from mir_analysis.ir.context import Context
from mir_analysis.ir.types import Type, parse_type
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.target.caches import RECENT_TARGETS
from mir_analysis.target.records import Bank, RegisterClass
from mir_analysis.target.tables import Target


@dataclass(frozen=True, slots=True, eq=False)
class RegisterInfo:
    """Shared by all registers declared alike.

    `class_name` is as written: `_` for a generic register with no bank, "" if none is given.
    A type alone makes a register generic too, though llc refuses it: `has_class` is then False.
    """

    class_name: str
    has_class: bool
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


class Annotations(NamedTuple):
    """The first class and the first type that a chunk gives each register."""

    classes: dict[str, str]
    types: dict[str, str]


@per_chunk
def annotations(chunk: Chunk) -> Annotations:
    upward = chunk.sketches[::-1]
    return Annotations(
        {names[place]: name for _, names, sample in upward for place, name in sample.classes},
        {names[place]: name for _, names, sample in upward for place, name in sample.types},
    )


class _Infos(dict[tuple[str | None, str | None], RegisterInfo]):
    """By class name and type."""

    def __init__(self, target: Target | None) -> None:
        self._target = target

    def __missing__(self, key: tuple[str | None, str | None]) -> RegisterInfo:
        target, class_name = self._target, key[0] or ""
        register_class = target.register_class(class_name) if target else None
        bank = target.bank(class_name) if target and not register_class else None
        type_ = parse_type(key[1]) if key[1] else None
        size = register_class.size_bits if register_class else None
        if type_ and target and not register_class:
            size = type_.size_bits(target.pointer_size)
        shown = class_name or ("_" if type_ else "")
        info = self[key] = RegisterInfo(shown, bool(class_name), register_class, bank, type_, size)
        return info


_infos_for = lru_cache(maxsize=RECENT_TARGETS)(_Infos)


class VirtualRegisters:
    """`registers["%0"]` answers for any name, mentioned or not. Never changed once made."""

    def __init__(self, context: Context, chunks: Sequence[Chunk]) -> None:
        self._declared = context.header.registers.classes
        self._infos = _infos_for(context.target)
        self._classes: dict[str, str] = {}
        self._types: dict[str, str] = {}
        # What edits have changed since: copying the large dictionaries would take milliseconds.
        self._edited: dict[str, RegisterInfo] = {}
        for found in reversed([annotations(chunk) for chunk in chunks]):
            self._classes.update(found.classes)
            self._types.update(found.types)
        self._classes.update(self._declared)

    def __getitem__(self, name: str) -> RegisterInfo:
        return self._edited.get(name) or self._infos[self._classes.get(name), self._types.get(name)]

    def of_all(self, names: Collection[str]) -> Iterable[RegisterInfo]:
        """The same as looking each one up, several times faster."""
        keys = zip(map(self._classes.get, names), map(self._types.get, names), strict=True)
        return map(self._edited.get, names, map(self._infos.__getitem__, keys))

    @property
    def class_names(self) -> Mapping[str, str]:
        """Of the registers that have a class or bank, mentioned in the body or not."""
        edited = {name: info.class_name for name, info in self._edited.items() if info.has_class}
        return self._classes | edited if edited else self._classes

    def fork(self) -> "VirtualRegisters":
        """A copy, on which its maker may call `set_class` until it hands it on."""
        new = copy(self)
        new._edited = dict(self._edited)
        return new

    def set_class(self, name: str, class_name: str) -> None:
        self._edited[name] = self._infos[class_name, None]

    def updated(self, names: Iterable[str], chunks: Sequence[Chunk]) -> "VirtualRegisters":
        """For a body in which only these registers' annotations have changed."""
        new = self.fork()
        found = [annotations(chunk) for chunk in chunks]
        for name in names:
            classes = (each.classes[name] for each in found if name in each.classes)
            types = (each.types[name] for each in found if name in each.types)
            key = self._declared.get(name) or next(classes, None), next(types, None)
            new._edited[name] = self._infos[key]
        return new


def reannotated(old: Chunk, new: Chunk) -> set[str]:
    """The registers to which two versions of a chunk give different classes or types."""
    pairs = zip(annotations(old), annotations(new), strict=True)
    return {name for before, after in pairs for name, _ in before.items() ^ after.items()}

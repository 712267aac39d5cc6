"""What is known at one point: which cells of the allocated code hold which values of the original.

A `ValueName` is 16 bits of a register of the original, and a `Cell` 16 bits of a physical register
or stack slot. A name that no path has defined is taken to be in every cell.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NewType, TypeVar

ValueName = NewType("ValueName", int)
Cell = NewType("Cell", int)
_Key = TypeVar("_Key")
_Value = TypeVar("_Value")
StateChange = Callable[["State"], str | None]
"""Changes the state, or gives an objection."""


@dataclass(slots=True)
class State:
    """`_places` and `_contents` are one relation from its two sides, without empty entries."""

    _defined: int = 0
    _places: dict[ValueName, frozenset[Cell]] = field(default_factory=dict)
    _contents: dict[Cell, frozenset[ValueName]] = field(default_factory=dict)

    def copy(self) -> "State":
        return State(self._defined, self._places.copy(), self._contents.copy())

    def is_defined(self, name: ValueName) -> bool:
        return name in self._places or bool(self._defined >> name & 1)

    def holds(self, cell: Cell, name: ValueName) -> bool:
        return cell in self._places.get(name, ()) or not self.is_defined(name)

    def meet(self, other: "State") -> bool:
        """Keeps what is true on both paths, and says whether that changed anything."""
        changes = {
            name: places.intersection(other._places.get(name, ()))
            for name, places in self._places.items()
            if other._places.get(name) is not places
            and not places.issubset(other._places.get(name, ()))
            and other.is_defined(name)
        }
        for name in other._places.keys() - self._places.keys():
            if not self.is_defined(name):
                changes[name] = other._places[name]
        for name, places in changes.items():
            self._place(name, places)
        earlier, self._defined = self._defined, self._defined | other._defined
        return bool(changes) or earlier != self._defined

    # What the allocated code does

    def clobber(self, cells: Iterable[Cell]) -> None:
        for cell in cells:
            self._fill(cell, frozenset())

    def clobber_units(self, units: int) -> None:
        self.clobber([cell for cell in self._contents if units >> cell & 1])

    def move(self, cells: Sequence[Cell], *sources: Sequence[Cell]) -> None:
        """Several sources are known to be equal."""
        moved = [
            frozenset[ValueName]().union(*[self._contents.get(source, ()) for source in column])
            for _, *column in zip(cells, *sources, strict=False)
        ]
        self.clobber(cells[len(moved) :])
        for cell, names in zip(cells, moved, strict=False):
            self._fill(cell, names)

    # What the original does

    def define(self, names: Sequence[ValueName], cells: Sequence[Cell]) -> None:
        """New values, each in its cell alone. With no cells, they are nowhere."""
        self.clobber(cells)
        for index, name in enumerate(names):
            self._defined |= 1 << name
            self._place(name, frozenset(cells[index : index + 1]))

    def undefine(self, names: Iterable[ValueName]) -> None:
        for name in names:
            self._defined &= ~(1 << name)
            self._place(name, frozenset())

    def equate(self, names: Sequence[ValueName], sources: Sequence[ValueName]) -> None:
        known = [(self.is_defined(source), self._places.get(source, ())) for source in sources]
        for name, (is_defined, places) in zip(names, known, strict=False):
            self._defined = self._defined & ~(1 << name) | is_defined << name
            self._place(name, frozenset(places))

    def _place(self, name: ValueName, cells: frozenset[Cell]) -> None:
        _relate(name, cells, self._places, self._contents)

    def _fill(self, cell: Cell, names: frozenset[ValueName]) -> None:
        _relate(cell, names, self._contents, self._places)


def _relate(
    key: _Key,
    values: frozenset[_Value],
    forward: dict[_Key, frozenset[_Value]],
    backward: dict[_Value, frozenset[_Key]],
) -> None:
    changed = values.symmetric_difference(forward.pop(key, ()))
    if values:
        forward[key] = values
    alone = frozenset([key])
    for value in changed:
        if keys := alone.symmetric_difference(backward.pop(value, ())):
            backward[value] = keys

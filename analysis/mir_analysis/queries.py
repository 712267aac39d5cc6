"""Typed results that are computed when first asked for, and kept until the function changes.

A query is a function of a `Unit`. In that class it reads as a property, and elsewhere it is called
with the unit. Its result is stored on the unit, and only once complete, so a cancelled query leaves
nothing to clean up. Guarded by tests/test_incremental.py.
"""

from collections.abc import Callable
from typing import Generic, Protocol, Self, TypeVar, overload

from mir_analysis.ir.function import Function


class _HasFunction(Protocol):
    @property
    def function(self) -> Function: ...


_Unit = TypeVar("_Unit", bound=_HasFunction)
_Result = TypeVar("_Result")


class IncrementalQuery(Generic[_Unit, _Result]):
    """`update` is also given its result for an earlier version, which it must not change."""

    def __init__(self, update: Callable[[_Unit, _Result | None], _Result]) -> None:
        self._update = update
        self._key = f"query {id(self)}"

    def __call__(self, unit: _Unit) -> _Result:
        function = unit.function
        kept: dict[str, tuple[Function, _Result]] = vars(unit)
        entry = kept.get(self._key)
        if entry is None or entry[0] is not function:
            result = self._update(unit, entry[1] if entry else None)
            # A request that was answered at a checkpoint may have stored its own result meanwhile.
            if kept.get(self._key) is entry:
                kept[self._key] = function, result
        return kept[self._key][1]

    def is_ready(self, unit: _Unit) -> bool:
        """Whether its result for the present text is there, so that asking costs nothing."""
        entry = vars(unit).get(self._key)
        return entry is not None and entry[0] is unit.function

    @overload
    def __get__(self, unit: None, owner: type | None = None) -> Self: ...
    @overload
    def __get__(self, unit: _Unit, owner: type | None = None) -> _Result: ...
    def __get__(self, unit: _Unit | None, owner: type | None = None) -> Self | _Result:
        return self if unit is None else self(unit)


class Query(IncrementalQuery[_Unit, _Result]):
    """Computes its result afresh for each version of the function."""

    def __init__(self, compute: Callable[[_Unit], _Result]) -> None:
        super().__init__(lambda unit, _earlier: compute(unit))

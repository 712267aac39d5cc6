"""Which registers one function reserves.

The tables sample only a function without attributes, so the answer may be "perhaps". A check
then takes whichever reading keeps it quiet.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mir_analysis.syntax.llvm_ir import IrFunction
    from mir_analysis.syntax.yaml_nodes import YamlNode
    from mir_analysis.target.backend import Backend
    from mir_analysis.target.records import Register
    from mir_analysis.target.tables import Target


class Reserved:
    """A backend that knows more than the tables do has a subclass.

    `info` is the `machineFunctionInfo`. With `is_guess`, the CPU may be another. `is_frameless`
    means that nothing could call for a frame pointer or a base pointer.
    """

    def __init__(
        self,
        backend: Backend,
        target: Target,
        ir: IrFunction | None,
        info: YamlNode,
        *,
        is_guess: bool,
        is_frameless: bool,
    ) -> None:
        self._target = target
        self._info = info
        self._is_guess = is_guess
        self._attributes = ir.attributes if ir else {}
        self._convention = ir.calling_convention if ir else "ccc"
        is_exact = is_frameless and not backend.reserves_by_platform
        self._sampled = target.reserved if is_exact else target.maybe_reserved
        words = ("", self._convention, *self._attributes)
        self._unsampled_units = self._units(
            name for word in words for name in backend.extra_reserved.get(word, ())
        )

    def surely(self, register: Register) -> bool:
        is_sampled = not self._is_guess and register in self._target.reserved
        return is_sampled and not register.units & self._unsampled_units

    def perhaps(self, register: Register) -> bool:
        return register in self._sampled or bool(register.units & self._unsampled_units)

    def _units(self, names: Iterable[str]) -> int:
        units = 0
        for register in filter(None, map(self._target.register, names)):
            units |= register.units
        return units

"""The few pressure sets that stand for a target's register files.

TableGen makes up to 190 overlapping sets for a target. People want one figure for each file, so
the widest sets that share no register unit are chosen, those that the target named going first.

Guarded by tests/flow/test_pressure_sets.py.
"""

import re

from mir_analysis.target.records import RegisterClass, bits
from mir_analysis.target.tables import Target

# The names that TableGen makes up, and classes of PowerPC and NVPTX that span files.
_MIXTURE = re.compile(r"_with_|_and_|SPILLTOVSRRC|SpecialRegs")


class RegisterFiles:
    """`units` has the register units of each chosen set, by its name, in LLVM's order."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._names = [name for name, _ in target.pressure_sets]
        self._units = [0] * len(self._names)
        for position, unit in enumerate(target.units):
            for index in unit.pressure_sets:
                self._units[index] |= 1 << position
        self.units = {self._names[index]: self._units[index] for index in self._widest()}

    def _widest(self) -> list[int]:
        def rank(index: int) -> tuple[bool, int, int]:
            name = self._names[index]
            return bool(_MIXTURE.search(name)), -self._units[index].bit_count(), len(name)

        chosen, taken = [], 0
        for index in sorted(range(len(self._names)), key=rank):
            if self._units[index] and not self._units[index] & taken:
                chosen.append(index)
                taken |= self._units[index]
        return sorted(chosen)

    def file_of(self, register_class: RegisterClass) -> str | None:
        """A class that no chosen set holds whole counts in the one that holds most of it."""
        sets = register_class.pressure_sets
        if not sets:
            return None
        narrowest = min((self._units[index] for index in sets), key=int.bit_count)
        own = (self._names[index] for index in sets if self._names[index] in self.units)
        return next(own, None) or max(
            self.units, key=lambda name: (self.units[name] & narrowest).bit_count(), default=None
        )

    def allocatable_units(self, name: str) -> int:
        """Without those of reserved registers, such as the stack pointer."""
        target, units = self._target, self.units[name]
        for unit in bits(units):
            if all(target.reserved.ids >> root & 1 for root in target.units[unit].root_ids):
                units ^= 1 << unit
        # 32-bit x86 reserves SIL, but not SI, of which it is a part.
        namesake = target.register_class(name.lower()) if target.backend == "x86" else None
        for register in namesake.members if namesake else ():
            if register not in target.reserved:
                units |= register.units & self.units[name]
        return units

"""Counts a CPU's pressure in whole registers, where LLVM's pressure sets count weighted units.

Guarded by tests/regalloc/test_cpu_budgets.py.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import ceil
from typing import NamedTuple

from mir_analysis.flow.models import ANY_LANES, CLASSLESS, Model, PressureSetModel, counted_class
from mir_analysis.flow.scales import Scale
from mir_analysis.ir.registers import RegisterInfo
from mir_analysis.target.pressure_sets import RegisterFiles
from mir_analysis.target.records import Register, RegisterClass
from mir_analysis.target.tables import Target


class CpuRegisterFile(NamedTuple):
    """`class_name` is a class that has each register of the file once, by its low part.

    A subtarget has the file if it has `feature`, or if none is named.
    """

    name: str
    class_name: str
    feature: str = ""


class WholeRegisterModel(Model):
    """A value takes one register, and a tuple or a group one for each member, while any is live.

    `allocatable` has each file's registers in a function that has no frame pointer. The tables
    sample one feature at a time, so `is_reserved` overrules them for the registers that it names.
    """

    def __init__(
        self, target: Target, files: Sequence[CpuRegisterFile], is_reserved: Mapping[str, bool]
    ) -> None:
        self.target = target
        self._classes = {
            file.name: found for file in files if (found := target.register_class(file.class_name))
        }
        super().__init__(target, {name: name for name in self._classes} | {CLASSLESS: "?"})
        self.absent = {f.name for f in files if f.feature and not target.has_feature(f.feature)}
        self.allocatable = {
            name: [r for r in found.members if not is_reserved.get(r.name, r in target.reserved)]
            for name, found in self._classes.items()
        }
        groups = [
            (_lowest_units(register), self.counters.one(name))
            for name, registers in self.allocatable.items()
            for register in registers
        ]
        self.physical = Scale.of(self.physical.lanes, groups)

    def as_in_llvm(self) -> Model:
        return self._by_pressure_set

    @cached_property
    def _by_pressure_set(self) -> Model:
        return PressureSetModel(self.target)

    def aliases(self) -> dict[str, str]:
        sets = RegisterFiles(self.target)
        return {sets.file_of(found) or name: name for name, found in self._classes.items()}

    def file_of(self, register_class: RegisterClass) -> str | None:
        """None for a class such as x86's segment registers, which values do not compete for."""
        units = 0
        for register in register_class.members:
            units |= register.units
        for name, found in self._classes.items():
            if any(register.units & units for register in found.members):
                return name
        return None

    def _scale(self, info: RegisterInfo) -> Scale:
        register_class = counted_class(info, self.target)
        if register_class is None:
            return Scale.of(ANY_LANES, [(ANY_LANES, self.counters.one(CLASSLESS))])
        file, lanes = self.file_of(register_class), register_class.lane_mask
        if file is None:
            return super()._scale(info)
        registers = ceil(register_class.weight / self._classes[file].weight)
        return Scale.of(lanes, [(lanes, registers * self.counters.one(file))])


def _lowest_units(register: Register) -> int:
    """Its first run of adjacent units, such as AH and AL, since a `Scale`'s groups have no gaps."""
    units = register.units
    return units & ~(units + (units & -units))

"""The register units of the allocatable registers, numbered anew in the order of their files.

A file is a sequence of *base registers*, each with the same number of units. Every allocatable
register is a run of units, and is known by the first, its *start*. Shifted by the start, a set of
units counted from 0 becomes the units that a value takes, so one integer operation tries every
register of a class.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from mir_analysis.ir.operands import LaneMask
from mir_analysis.target.records import Register, RegisterClass, bits


class Order(NamedTuple):
    """The starts that a class may have. Earlier `tiers` are preferred, and low starts in each."""

    tiers: tuple[int, ...]
    starts: int

    def first(self, free: int) -> int | None:
        return next((next(bits(tier & free)) for tier in self.tiers if tier & free), None)


class RegUnits:
    """`files` has each base register's name and its `Register.units`.

    `granule` is the number of units in a base register, and `unit_bits` the size of a unit.
    """

    def __init__(self, files: Mapping[str, Sequence[tuple[str, int]]], register_bits: int) -> None:
        self._registers = [(file, name) for file, found in files.items() for name, _ in found]
        in_order = [unit for found in files.values() for _, units in found for unit in bits(units)]
        self._numbers = {unit: number for number, unit in enumerate(in_order)}
        self._known = sum(1 << unit for unit in in_order)
        self.granule = len(in_order) // len(self._registers)
        self.unit_bits = register_bits // self.granule
        #: The units of each file.
        self.files: dict[str, range] = {}
        end = 0
        for file, found in files.items():
            start, end = end, end + self.granule * len(found)
            self.files[file] = range(start, end)
        self.covering = lru_cache(maxsize=4096)(self._covering)

    def width_of(self, register_class: RegisterClass) -> int:
        """In units."""
        return max(1, register_class.size_bits // self.unit_bits)

    def start_of(self, register: Register) -> int | None:
        return self._numbers.get((register.units & -register.units).bit_length() - 1)

    def file_at(self, unit: int) -> str:
        return self._registers[unit // self.granule][0]

    def base_registers(self, start: int, width: int) -> list[str]:
        """The names of those that have a unit in this run."""
        first, last = start // self.granule, (start + width - 1) // self.granule
        return [name for _, name in self._registers[first : last + 1]]

    def _covering(self, table_units: int) -> int:
        """All the units of the base registers that have one of these `Register.units`."""
        covered = 0
        for unit in bits(table_units & self._known):
            number = self._numbers[unit]
            covered |= run_of(number - number % self.granule, self.granule)
        return covered


def run_of(start: int, width: int) -> int:
    return ((1 << width) - 1) << start


@lru_cache(maxsize=4096)
def units_of_lanes(lanes: LaneMask, width: int, granule: int) -> int:
    """From a start of 0. A base register is taken whole if any of its lanes is live."""
    if width == 1:
        return 1 if lanes else 0
    registers = (run_of(start, granule) for start in range(0, width, granule))
    return sum(units for units in registers if units & lanes)

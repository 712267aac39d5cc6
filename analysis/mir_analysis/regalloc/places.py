"""AMDGPU's allocatable registers on one axis, with a *position* for every 16 bits.

A register is known by its first position, its *start*. Shifted by the start, a lane mask becomes
the positions that those lanes take, so one integer operation tries every register of a class.
"""

from functools import cache
from typing import NamedTuple

from mir_analysis.backends.amdgcn.allocation.budget import Budget
from mir_analysis.backends.amdgcn.register_files import kind_of, numbered_registers
from mir_analysis.flow.effects import LaneMask
from mir_analysis.target.caches import target_cache
from mir_analysis.target.records import Register, RegisterClass, bits
from mir_analysis.target.tables import Target

BASES = {"sgpr": 0, "vgpr": 256, "agpr": 2432}
VCC = 2 * 106
WORD = 0b11

_VCC_NAMES = {(VCC, 2): "vcc_lo", (VCC + 2, 2): "vcc_hi", (VCC, 4): "vcc"}
_LOW_HALVES = int("01" * 32, 2)


class Order(NamedTuple):
    """The starts that a class may have. Earlier `tiers` are preferred, and low starts in each."""

    tiers: tuple[int, ...]
    starts: int

    def first(self, free: int) -> int | None:
        return next((next(bits(tier & free)) for tier in self.tiers if tier & free), None)


def width_of(register_class: RegisterClass) -> int:
    """In positions."""
    return max(1, register_class.size_bits // 16)


def as_positions(lanes: LaneMask, width: int) -> int:
    """From a start of 0. Only a 16-bit register shares its word with another."""
    if width == 1:
        return int(bool(lanes))
    lanes &= (1 << width) - 1
    return ((lanes | lanes >> 1) & _LOW_HALVES) * WORD


def file_at(position: int) -> str:
    return "sgpr" if position < BASES["vgpr"] else "vgpr" if position < BASES["agpr"] else "agpr"


@cache
def name_at(start: int, width: int) -> str:
    """Without its `$`."""
    file = file_at(start)
    first, half = divmod(start - BASES[file], 2)
    if width == 1:
        return f"{file}{first}_{('lo16', 'hi16')[half]}"
    numbers = range(first, first + width // 2)
    return _VCC_NAMES.get((start, width)) or "_".join(f"{file}{number}" for number in numbers)


class Places:
    def __init__(self, target: Target, budget: Budget) -> None:
        self.target, self.budget = target, budget
        self._of_unit = _positions_of_units(target)
        self._units = sum(1 << unit for unit in self._of_unit)
        self._converted: dict[int, int] = {}
        self._orders: dict[RegisterClass, Order] = {}
        self.reserved = self._named(budget.reserved)
        self._saved = self._named(budget.callee_saved)
        within = (
            ((1 << 2 * limit.registers) - 1) << BASES[f] for f, limit in budget.limits.items()
        )
        self.allowed = (sum(within) | 0xF << VCC) & ~self.reserved

    def of_units(self, units: int) -> int:
        """The positions of the whole words that have these register units."""
        if units not in self._converted:
            positions = 0
            for unit in bits(units & self._units):
                positions |= WORD << self._of_unit[unit]
            self._converted[units] = positions
        return self._converted[units]

    def is_allowed(self, register: Register) -> bool:
        return not self.of_units(register.units) & ~self.allowed

    def start_of(self, register: Register) -> int | None:
        positions = self.of_units(register.units)
        return next(bits(positions)) + register.name.endswith("hi16") if positions else None

    def order(self, register_class: RegisterClass) -> Order:
        """As in LLVM, VGPRs come before AGPRs, and callee-saved registers last."""
        if register_class not in self._orders:
            kind, width = kind_of(register_class), width_of(register_class)
            whole, plain, saved = (1 << width) - 1, [], []
            for file in ("vgpr", "agpr") if kind == "av" else (kind,):
                limit = self.budget.limits[file].registers
                members = _members(self.target, register_class, file, limit)
                usable = [start for start in members if not whole << start & self.reserved]
                saved.append(sum(1 << start for start in usable if whole << start & self._saved))
                plain.append(sum(1 << start for start in usable) ^ saved[-1])
            self._orders[register_class] = Order(
                (*filter(None, plain + saved),), sum(plain + saved)
            )
        return self._orders[register_class]

    def _named(self, names: frozenset[str]) -> int:
        positions = 0
        for register in filter(None, map(self.target.register, names)):
            positions |= self.of_units(register.units)
        return positions


@target_cache(maxsize=1024)
def _members(target: Target, register_class: RegisterClass, file: str, limit: int) -> list[int]:
    width, base = width_of(register_class), BASES[file]
    starts = [*range(base, base + 2 * limit - width + 1, min(2, width))]
    starts += [start for start, size in _VCC_NAMES if file == "sgpr" and size == width]
    registers = ((start, target.register(name_at(start, width))) for start in starts)
    return [
        start for start, register in registers if register and register_class.contains(register)
    ]


@target_cache(maxsize=32)
def _positions_of_units(target: Target) -> dict[int, int]:
    starts = {each.units: BASES[each.file] + 2 * each.number for each in numbered_registers(target)}
    for (start, width), name in _VCC_NAMES.items():
        if width == 2 and (register := target.register(name)):
            starts[register.units] = start
    return {unit: start for units, start in starts.items() for unit in bits(units)}

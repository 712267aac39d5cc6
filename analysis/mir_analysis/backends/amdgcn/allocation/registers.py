"""AMDGPU's allocatable registers as runs of units: the SGPRs and VCC, the VGPRs, the AGPRs."""

from functools import cache

from mir_analysis.backends.amdgcn.register_files import FILES, numbered_registers
from mir_analysis.regalloc.units import RegUnits
from mir_analysis.target.caches import target_cache
from mir_analysis.target.records import RegisterClass
from mir_analysis.target.storage import TableFile
from mir_analysis.target.tables import Target

_VCC_HALVES = ["vcc_lo", "vcc_hi"]

_units: dict[TableFile, RegUnits] = {}


def reg_units(target: Target) -> RegUnits:
    """The units are the same for every CPU, so one copy is kept for each table."""
    if target.table not in _units:
        files: dict[str, list[tuple[str, int]]] = {file: [] for file in FILES}
        for register in sorted(numbered_registers(target), key=lambda each: each.number):
            files[register.file].append((register.name, register.units))
        halves = filter(None, map(target.register, _VCC_HALVES))
        files["sgpr"] += [(half.name, half.units) for half in halves]
        _units[target.table] = RegUnits(files, register_bits=32)
    return _units[target.table]


def vcc_units(units: RegUnits) -> range:
    return units.files["sgpr"][-len(_VCC_HALVES) * units.granule :]


@cache
def register_name(units: RegUnits, start: int, width: int) -> str:
    names = units.base_registers(start, width)
    if width < units.granule:
        return f"${names[0]}_{'hi16' if start % units.granule else 'lo16'}"
    return "$vcc" if names == _VCC_HALVES else f"${'_'.join(names)}"


@target_cache(maxsize=1024)
def member_starts(target: Target, of: RegisterClass, file: str, limit: int) -> list[int]:
    """The first unit of each member of a class that is within `limit` registers, or in VCC."""
    units = reg_units(target)
    width = units.width_of(of)
    runs = [units.files[file][: limit * units.granule]]
    if file == "sgpr" and width >= units.granule:
        runs.append(vcc_units(units))
    step = min(width, units.granule)
    starts = [start for run in runs for start in range(run.start, run.stop - width + 1, step)]
    found = ((start, target.register(register_name(units, start, width)[1:])) for start in starts)
    return [start for start, register in found if register and of.contains(register)]

"""Sets a function's pressure against its budget.

A value of an `av_*` class fits in either vector file. Where there are AGPRs, it therefore counts
against both files together and against neither alone.

Guarded by tests/regalloc/test_warnings.py.
"""

from typing import NamedTuple

from mir_analysis.backends.amdgcn.allocation.budget import Budget, Limit, NoBudget, budget_for
from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.flow.pressure import Point, Pressure
from mir_analysis.flow.scales import Counters, Load
from mir_analysis.ir.function import Function
from mir_analysis.ir.registers import annotations
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.target.tables import Target

# VCC is outside the budget, yet most scalar classes may be given it.
_UNNUMBERED = {"SGPR": 2}


class Measure(NamedTuple):
    """The sum of a load's counts for `files`, less those of `av_*` values if `omits_av`."""

    counters: Counters
    files: tuple[str, ...]
    omits_av: bool = False

    def __call__(self, load: Load) -> int:
        total = sum([self.counters.count(load, file) for file in self.files])
        return total - self.counters.count(load, "av") if self.omits_av else total

    @property
    def is_plain(self) -> bool:
        """Whether it is a figure that hints show."""
        return len(self.files) == 1 and not self.omits_av

    def in_words(self, count: int) -> str:
        return f"{count} " + " and ".join(file + "s" * (count != 1) for file in self.files)

    def at(self, point: Point) -> int:
        """`Point.at` has each counter's own maximum, so sums and differences cannot use it."""
        return self(point.at if self.is_plain else point.before)


class Pool(NamedTuple):
    """Registers that values compete for. A count above `capacity` does not fit."""

    measure: Measure
    limit: Limit
    reserved: int
    capacity: int

    @property
    def budget_in_words(self) -> str:
        less = f", less {self.reserved} reserved" if self.reserved else ""
        return f"the budget is {self.limit.registers}{less}: {self.limit.reason}"


def has_budget(function: Function) -> bool:
    """Whether it is for a known amdgcn CPU and has virtual registers to allocate there."""
    target = function.target
    if not target or target.backend != "amdgcn":
        return False
    if function.context.choice.is_guess or not target.knows_cpu:
        return False
    declared = function.header.registers.classes.values()
    return any(_has_class(chunk, target) for chunk in function.chunks) or any(
        map(target.register_class, declared)
    )


def tight_pools(pressure: Pressure) -> list[Pool]:
    """Those that the peaks do not show to suffice, of a function that `has_budget`."""
    try:
        budget = budget_for(pressure.liveness.function.context)
    except NoBudget:
        return []
    pools = {file: pool_for(pressure, budget, file) for file in ("SGPR", "VGPR", "AGPR")}
    peaks = pressure.peaks
    tight = {f: pool for f, pool in pools.items() if f in peaks and peaks[f][0] > pool.capacity}
    vgprs, agprs = pools["VGPR"], pools["AGPR"]
    if not agprs.capacity or not _may_depend_on_av(pressure, pools):
        return list(tight.values())
    if "VGPR" in tight:
        tight["VGPR"] = vgprs._replace(measure=vgprs.measure._replace(omits_av=True))
    # The reason for either share would also say how the two are divided, which is beside the point.
    both = Pool(
        Measure(pressure.model.counters, ("VGPR", "AGPR")),
        budget.vector_limit,
        vgprs.reserved + agprs.reserved,
        vgprs.capacity + agprs.capacity,
    )
    return [*tight.values(), both]


def _may_depend_on_av(pressure: Pressure, pools: dict[str, Pool]) -> bool:
    """Whether VGPRs overflow, and do so with the help of `av_*` values."""
    peak = pressure.peaks.get("VGPR")
    if peak is None or peak.registers <= pools["VGPR"].capacity:
        return False
    points = (point for point in pressure.points(peak.chunk) if point.row == peak.row)
    return any(pressure.model.counters.count(point.at, "av") for point in points)


def pool_for(pressure: Pressure, budget: Budget, file: str) -> Pool:
    limit, available = budget.limits[file.lower()], budget.available(file.lower())
    capacity = available + _UNNUMBERED.get(file, 0)
    if (peak := pressure.peaks.get(file)) and peak.registers > capacity:
        # Pressure counts a reserved register that is live, though it takes no value's place.
        sides = pressure.liveness.around(peak.chunk, peak.row, PHYSICAL)
        units = sides[0].get(PHYSICAL, 0) | sides[1].get(PHYSICAL, 0)
        capacity += sum(
            register.name in budget.reserved or register.number >= limit.registers
            for register in (pressure.model.counted_registers if units else ())
            if register.units & units and register.file == file.lower()
        )
    return Pool(Measure(pressure.model.counters, (file,)), limit, limit[0] - available, capacity)


@per_chunk
def _has_class(chunk: Chunk, target: Target) -> bool:
    return any(map(target.register_class, annotations(chunk).classes.values()))

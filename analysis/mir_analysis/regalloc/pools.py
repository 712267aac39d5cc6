"""Sets a function's pressure against the `RegisterBudget` that its backend gives it.

Guarded by tests/regalloc/test_warnings.py and tests/regalloc/test_cpu_budgets.py.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

from mir_analysis.flow.pressure import Point, Pressure
from mir_analysis.flow.scales import Counters, Load
from mir_analysis.ir.context import Context
from mir_analysis.ir.function import Function
from mir_analysis.ir.registers import annotations
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.target.backend import backend_of
from mir_analysis.target.tables import Target
from mir_analysis.text import Span

_MOST_NAMED = 16


class Measure(NamedTuple):
    """The sum of a load's counts for `files`, less that of the counter `omits`."""

    counters: Counters
    files: tuple[str, ...]
    omits: str | None = None

    def __call__(self, load: Load) -> int:
        total = sum([self.counters.count(load, file) for file in self.files])
        return total - self.counters.count(load, self.omits) if self.omits else total

    @property
    def is_plain(self) -> bool:
        """Whether it is a figure that hints show."""
        return len(self.files) == 1 and not self.omits

    def in_words(self, count: int) -> str:
        return f"{count} " + " and ".join(file if count == 1 else f"{file}s" for file in self.files)

    def at(self, point: Point) -> int:
        """`Point.at` has each counter's own maximum, so sums and differences cannot use it."""
        return self(point.at if self.is_plain else point.before)


class Pool(NamedTuple):
    """Registers that values compete for. A count above `capacity` does not fit.

    `span` is what set the budget, if that is written. The pictures add `remark` to the budget's
    words, and `why_it_may_fit` where the peak is above the capacity and yet the pool is not tight.
    """

    measure: Measure
    capacity: int
    budget_in_words: str
    span: Span | None
    remark: str = ""
    why_it_may_fit: str = ""


class CallExcess(NamedTuple):
    """The `values` that are live across a call need more `registers` than it has `preserved`."""

    row: int
    measure: Measure
    registers: int
    preserved: int
    values: list[str]

    @property
    def in_words(self) -> str:
        names = ", ".join(f"`{name}`" for name in self.values[:_MOST_NAMED])
        if len(self.values) > _MOST_NAMED:
            names += f" and {len(self.values) - _MOST_NAMED} more"
        verb = "is" if self.registers == 1 else "are"
        saved = f"only {self.preserved}" if self.preserved else "no"
        kept = "registers" if self.preserved > 1 else "register"
        return (
            f"{self.measure.in_words(self.registers)} {verb} live across this call,"
            f" but {saved} callee-saved {kept} can hold such values: {names}"
        )


class RegisterBudget(ABC):
    """The registers that one function may be given."""

    @abstractmethod
    def pools(self, pressure: Pressure) -> dict[str, Pool]:
        """One for each register file that can be allocated, by the model's name for it."""

    def tight_pools(self, pressure: Pressure) -> list[Pool]:
        """The pools that the peaks do not show to suffice."""
        peaks = pressure.peaks
        return [
            pool
            for file, pool in self.pools(pressure).items()
            if file in peaks and peaks[file].registers > pool.capacity
        ]

    def call_excesses(self, pressure: Pressure, index: int) -> Iterator[CallExcess]:
        """The calls of the chunk with this index that preserve too few registers."""
        return iter(())

    def has_room_elsewhere(self, opcode_name: str, pool: Pool) -> bool:
        """Whether an instruction with more operands than the pool holds can be allocated anyway."""
        return False

    def summary(self, pressure: Pressure) -> str:
        """A sentence to stand beside the counts, or nothing where the code lens has the budget."""
        return ""


def register_budget(context: Context) -> RegisterBudget | None:
    """None unless the CPU is known, and its backend has budgets."""
    target = context.target
    if not target or context.choice.is_guess or not target.knows_cpu:
        return None
    return backend_of(target).register_budget(context, target)


def budget_to_meet(function: Function) -> RegisterBudget | None:
    """The function's budget, if it has virtual registers to allocate."""
    target = function.target
    if target is None:
        return None
    declared = function.header.registers.classes.values()
    is_selected = any(_has_class(chunk, target) for chunk in function.chunks) or any(
        map(target.register_class, declared)
    )
    return register_budget(function.context) if is_selected else None


@per_chunk
def _has_class(chunk: Chunk, target: Target) -> bool:
    return any(map(target.register_class, annotations(chunk).classes.values()))

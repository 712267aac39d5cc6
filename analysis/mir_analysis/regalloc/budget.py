"""How many registers a function may have, and what it costs once it has them. All is plain data."""

from dataclasses import dataclass
from typing import NamedTuple

from mir_analysis.text import Span


class NoBudget(Exception):
    """The function's backend has no budgets, or its tables lack a fact that they need."""


class Limit(NamedTuple):
    """Registers 0 to `registers` - 1 are within the budget. `span` is what set it, if written."""

    registers: int
    reason: str
    span: Span | None


@dataclass(frozen=True)
class Budget:
    """`limits` is by file. The sets name base registers; `reserved` only those within limits."""

    limits: dict[str, Limit]
    reserved: frozenset[str]
    callee_saved: frozenset[str]
    #: All the vector files together.
    vector_limit: Limit
    #: Why values that do not fit go to scratch, if a request took away a better place for them.
    spill_cause: str | None = None

    def available(self, file: str) -> int:
        """How many of a file's numbered registers can be allocated."""
        return self.limits[file].registers - sum(name.startswith(file) for name in self.reserved)


class Occupancy(NamedTuple):
    """`to_free` has, by file, the registers to free for one more wave, if that would give one."""

    waves: int
    reason: str
    to_free: dict[str, int]


class Resources(NamedTuple):
    """What an allocated function takes. `registers` counts by file, as the assembler reports it."""

    registers: dict[str, int]
    registers_in_words: str
    scratch_bytes: int
    occupancy: Occupancy

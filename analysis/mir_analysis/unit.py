"""One function of a document, with its analyses kept from one edit to the next.

Each analysis is a query (see queries.py), which is computed when first asked for.
"""

from collections.abc import Callable
from functools import cached_property

from mir_analysis.faults import contained
from mir_analysis.flow.liveness import Liveness
from mir_analysis.flow.pressure import Pressure
from mir_analysis.flow.shape import shape_of
from mir_analysis.ir.context import Context
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.function import Function
from mir_analysis.ir.header import Header
from mir_analysis.ir.machine import MachineFunction
from mir_analysis.problems import Problem
from mir_analysis.queries import IncrementalQuery, Query
from mir_analysis.regalloc.pools import Pool, RegisterBudget, budget_to_meet
from mir_analysis.regalloc.warnings import check_budget
from mir_analysis.syntax.chunk import Chunk
from mir_analysis.syntax.outline import Section
from mir_analysis.uniformity.analysis import why_not_applicable
from mir_analysis.uniformity.states import UniformityInfo
from mir_analysis.verify.engine import Verification


class Unit:
    def __init__(self, section: Section, header: Header) -> None:
        """The document calls `renew_context` before it hands the unit out."""
        self.section = section
        self.header = header
        self._make_context: Callable[[], Context]
        self._function: Function | None = None
        self._places: tuple[tuple[Chunk, ...], dict[Chunk, int]] = ((), {})

    @property
    def name(self) -> str | None:
        return self.header.name

    @cached_property
    def context(self) -> Context:
        """Made when first asked for, since one edit may change those of thousands of functions."""
        new, old = self._make_context(), self._function
        return old.context if old and old.context.is_like(new) else new

    def renew_context(self, make: Callable[[], Context]) -> None:
        self._make_context = make
        vars(self).pop("context", None)

    @property
    def function(self) -> Function:
        old, chunks = self._function, self.section.body.chunks
        if old and old.chunks is chunks and old.context is self.context:
            return old
        new = Function(self.context, chunks, old)
        # A request that was answered at a checkpoint may have made it meanwhile.
        if self._function is None or self._function is old:
            self._function = new
        return self._function

    @IncrementalQuery
    def facts(self, earlier: FunctionFacts | None) -> FunctionFacts:
        return FunctionFacts(self.function, earlier)

    @IncrementalQuery
    def liveness(self, earlier: Liveness | None) -> Liveness:
        return earlier.updated(self.function) if earlier else Liveness(self.function)

    @IncrementalQuery
    def pressure(self, earlier: Pressure | None) -> Pressure:
        return Pressure(self.liveness, earlier)

    @Query
    def machine(self) -> MachineFunction:
        return MachineFunction.of(self.function)

    @Query
    def uniformity(self) -> UniformityInfo | None:
        """None where the analysis does not apply."""
        if why_not_applicable(self.facts):
            return None
        return UniformityInfo(self.facts, self.machine)

    @property
    def problems(self) -> list[Problem]:
        found = [*self._verification.problems]
        with contained():
            found += self._late_reads
        # A mistake can make a register seem live from the function's start.
        with contained():
            if not any(p.stops_analysis for p in found):
                found += self._over_budget
        return found

    @property
    def is_checked(self) -> bool:
        """Whether the checks behind `problems` have run on the present text."""
        return Unit._verification.is_ready(self) and Unit._late_reads.is_ready(self)

    @Query
    def budget(self) -> RegisterBudget | None:
        """None where there is nothing to allocate, or the registers are not known."""
        return budget_to_meet(self.function)

    @Query
    def tight_pools(self) -> list[Pool]:
        """The register files in which pressure may pass the budget."""
        return self.budget.tight_pools(self.pressure) if self.budget else []

    @IncrementalQuery
    def _verification(self, earlier: Verification | None) -> Verification:
        return Verification(self.facts, lambda: self.liveness, earlier)

    @Query
    def _over_budget(self) -> list[Problem]:
        budget = self.budget
        return list(check_budget(self.pressure, budget, self.tight_pools)) if budget else []

    @Query
    def _late_reads(self) -> list[Problem]:
        function = self.function
        if why_not_applicable(self.facts) or not shape_of(function).cycles.all:
            return []
        uniformity, target = self.uniformity, function.target
        return list(uniformity.rules.check(uniformity, target)) if uniformity and target else []

    def chunk_line(self, index: int) -> int:
        """The line of the file at which the chunk with this index starts."""
        return self.section.body_line + self.section.body.starts[index]

    def index_of(self, chunk: Chunk) -> int:
        chunks = self.section.body.chunks
        if self._places[0] is not chunks:
            self._places = (chunks, {chunk: index for index, chunk in enumerate(chunks)})
        return self._places[1][chunk]

    def chunks_between(self, first_line: int, last_line: int) -> range:
        """The indices of the chunks that have any of these lines of the file."""
        body, start = self.section.body, self.section.body_line
        if last_line < start or first_line >= start + len(body.texts) or not body.texts:
            return range(0)
        return range(
            body.index_at(max(0, first_line - start)), body.index_at(last_line - start) + 1
        )

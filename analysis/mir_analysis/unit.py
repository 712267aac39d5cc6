"""One function of a document, with its analyses kept from one edit to the next.

Each analysis is computed when first asked for, from its previous result. A result is stored only
once complete, so a cancelled query leaves nothing to clean up.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from mir_analysis.backends.amdgcn.verify.temporal import check_late_reads
from mir_analysis.faults import contained
from mir_analysis.flow.liveness import Liveness
from mir_analysis.flow.pressure import Pressure
from mir_analysis.flow.shape import shape_of
from mir_analysis.ir.context import Context
from mir_analysis.ir.def_use import DefUse
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.function import Function
from mir_analysis.problems import Problem
from mir_analysis.regalloc.pools import Pool, has_budget, tight_pools
from mir_analysis.regalloc.warnings import check_budget
from mir_analysis.syntax.chunk import Chunk
from mir_analysis.syntax.outline import Section
from mir_analysis.uniformity.analysis import why_not_applicable
from mir_analysis.uniformity.states import UniformityInfo
from mir_analysis.verify.engine import Verification

_Result = TypeVar("_Result")


class Unit:
    def __init__(self, section: Section, context: Context) -> None:
        self.section = section
        self.context = context
        self._function: Function | None = None
        self._results: dict[str, tuple[Function, Any]] = {}
        self._places: tuple[tuple[Chunk, ...], dict[Chunk, int]] = ((), {})

    @property
    def name(self) -> str | None:
        return self.context.header.name

    @property
    def function(self) -> Function:
        old, chunks = self._function, self.section.body.chunks
        if old and old.chunks is chunks and old.context is self.context:
            return old
        self._function = Function(self.context, chunks, old)
        return self._function

    @property
    def facts(self) -> FunctionFacts:
        return self._current("facts", lambda old: FunctionFacts(self.function, old))

    @property
    def liveness(self) -> Liveness:
        function = self.function
        return self._current(
            "liveness", lambda old: old.updated(function) if old else Liveness(function)
        )

    @property
    def pressure(self) -> Pressure:
        return self._current("pressure", lambda old: Pressure(self.liveness, old))

    @property
    def def_use(self) -> DefUse:
        return self._current("def_use", lambda _: DefUse(self.function))

    @property
    def uniformity(self) -> UniformityInfo | None:
        """None where the analysis does not apply."""
        if why_not_applicable(self.facts):
            return None
        return self._current("uniformity", lambda _: UniformityInfo(self.facts, self.def_use))

    @property
    def problems(self) -> list[Problem]:
        verification: Verification = self._current(
            "verification", lambda old: Verification(self.facts, lambda: self.liveness, old)
        )
        found = [*verification.problems]
        with contained():
            found += self.cached("late_reads", self._late_reads)
        # A mistake can make a register seem live from the function's start.
        with contained():
            if not any(p.stops_analysis for p in found) and (pools := self.tight_pools):
                found += self.cached("over_budget", lambda: [*check_budget(self.pressure, pools)])
        return found

    @property
    def tight_pools(self) -> list[Pool]:
        """The register files in which pressure may pass the budget."""
        return self.cached(
            "tight_pools", lambda: tight_pools(self.pressure) if has_budget(self.function) else []
        )

    def _late_reads(self) -> list[Problem]:
        function = self.function
        if why_not_applicable(self.facts) or not shape_of(function).cycles.all:
            return []
        uniformity, target = self.uniformity, function.target
        return list(check_late_reads(uniformity, target)) if uniformity and target else []

    def cached(self, name: str, compute: Callable[[], _Result]) -> _Result:
        """For a feature's own result, which is kept until the function changes."""
        return self._current(name, lambda _: compute())

    def _current(self, name: str, update: Callable[[_Result | None], _Result]) -> _Result:
        function = self.function
        made_for, result = self._results.get(name, (None, None))
        if made_for is not function:
            result = update(result)
            self._results[name] = (function, result)
        return cast("_Result", result)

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

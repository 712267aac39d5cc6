"""Runs the rules on a function, and after an edit only those whose inputs have changed.

`rules.py` says what each kind of rule may depend on. Guarded by tests/test_incremental.py.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain

from mir_analysis.flow.liveness import Liveness
from mir_analysis.ir.blocks import Block
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.problems import Problem, Severity
from mir_analysis.verify.cascades import without_cascades
from mir_analysis.verify.families import rules_for
from mir_analysis.verify.inexact import softened
from mir_analysis.verify.instructions import Findings, check_instructions
from mir_analysis.verify.placeholders import naming_placeholder
from mir_analysis.verify.repairs import with_later_fixes
from mir_analysis.verify.rules import Stage
from mir_analysis.verify.unwritten import check_unwritten_lanes
from mir_analysis.verify.virtual import VirtualFlow


class Verification:
    """`liveness` is called only if a rule needs it."""

    def __init__(
        self, facts: FunctionFacts, liveness: Callable[[], Liveness], earlier: "Verification | None"
    ) -> None:
        function = facts.function
        self._facts: FunctionFacts = facts
        self._rules = rules_for(function.target)
        self._in_header: Findings
        self._in_chunks: dict[int, Findings]
        self._in_blocks: dict[int, Findings]
        stale = self._stale_chunks(earlier) if earlier else None

        if earlier and earlier._facts.function.context is function.context:
            self._in_header = earlier._in_header
        else:
            self._in_header = self._run(lambda stage: [r(function.context) for r in stage.header])

        self._in_chunks = dict(earlier._in_chunks) if earlier and stale is not None else {}
        for index in range(len(function.chunks)) if stale is None else stale:
            _keep(self._in_chunks, index, self._check_chunk(index))

        blocks: Iterable[Block] = function.blocks
        self._in_blocks = {}
        if earlier and stale is not None and function.blocks is earlier._facts.function.blocks:
            self._in_blocks = dict(earlier._in_blocks)
            blocks = {block for index in stale if (block := function.block_of_chunk[index])}
        for block in blocks:
            _keep(self._in_blocks, block.index, self._check_block(block))

        self._flow: VirtualFlow = VirtualFlow(facts, earlier._flow if earlier else None)
        whole = self._run(lambda stage: [rule(facts) for rule in stage.function])
        whole.verifier.extend(self._flow.problems)
        if facts.defines_a_part:
            whole.verifier.extend(check_unwritten_lanes(liveness()))
        parts = [self._in_header, *self._in_chunks.values(), *self._in_blocks.values(), whole]
        self.problems = reported(facts, parts)

    def _stale_chunks(self, earlier: "Verification") -> set[int] | None:
        """None if nothing can be kept."""
        function, old = self._facts.function, earlier._facts.function
        changed = function.changed_since(old)
        if changed is None or self._facts.properties != earlier._facts.properties:
            return None
        names = function.redeclared_since(old, changed)
        mentions = enumerate(self._facts.mentions if names else ())
        return {*changed, *(i for i, found in mentions if not names.isdisjoint(found.names))}

    def _check_chunk(self, index: int) -> Findings:
        function, infos = self._facts.function, self._facts.infos(index)
        chunk = function.chunks[index]
        return check_instructions(chunk, function.context, self._facts.properties, infos)

    def _check_block(self, block: Block) -> Findings:
        return self._run(lambda stage: [rule(self._facts, block) for rule in stage.block])

    def _run(self, run: Callable[[Stage], list[Iterable[Problem]]]) -> Findings:
        return Findings(*(list(chain.from_iterable(run(stage))) for stage in self._rules))


def reported(facts: FunctionFacts, parts: list[Findings]) -> list[Problem]:
    """What the user is told of these findings."""
    function = facts.function
    unparsed = [*function.context.choice.problems, *function.header.problems]
    unparsed += [problem for part in parts for problem in part.parser]
    unverified = [problem for part in parts for problem in part.verifier]
    if function.header.flag("failedISel"):
        # llc does not verify what instruction selection gave up on.
        unverified = []
    elif function.header.flag("failsVerification"):
        unverified = [_expected(problem) for problem in unverified]
    problems = [
        with_later_fixes(naming_placeholder(problem, function.context), facts)
        for problem in without_cascades(facts, unparsed, unverified)
    ]
    if function.context.choice.is_exact:
        return problems
    return [softened(problem, function.context) for problem in problems]


def _keep(found: dict[int, Findings], key: int, findings: Findings) -> None:
    if any(findings):
        found[key] = findings
    else:
        found.pop(key, None)


def _expected(problem: Problem) -> Problem:
    """LLVM 22 heeds `failsVerification` between passes, but not when it loads a file."""
    if not problem.is_error:
        return problem
    return problem._replace(
        code=replace(problem.code, severity=Severity.WARNING),
        message=f"{problem.message} (excused by `failsVerification`, though llc still stops here)",
    )

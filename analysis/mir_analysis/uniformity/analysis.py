"""LLVM 22's machine uniformity analysis, with a record of what control flow made divergent.

Divergence spreads from its sources to their users; from a divergent branch to the PHIs where its
paths join; and from a cycle that lanes leave at different times to the users outside it.

Guarded by tests/uniformity/.
"""

from collections.abc import Iterable
from enum import Enum, auto
from itertools import takewhile
from typing import NamedTuple

from mir_analysis.flow.cycles import Cycle
from mir_analysis.flow.shape import shape_of
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.machine import MachineFunction
from mir_analysis.ir.opcodes import PHIS
from mir_analysis.target.backend import backend_of
from mir_analysis.uniformity.joins import joins_of
from mir_analysis.uniformity.verdicts import (
    InstrUniformity,
    InstrVerdict,
    UniformityRules,
    verdicts,
)

_UNDEFINED = ("IMPLICIT_DEF", "G_IMPLICIT_DEF")


class ControlKind(Enum):
    JOIN = auto()
    LATE_READ = auto()
    IRREDUCIBLE_CYCLE = auto()
    """Diverged paths meet in an irreducible cycle, so LLVM gives up on all of it."""


class Control(NamedTuple):
    """`branch` is the number of the terminator. A late read has the `register` that it reads."""

    kind: ControlKind
    branch: int
    cycle: Cycle | None = None
    register: str = ""


def why_not_applicable(facts: FunctionFacts) -> str | None:
    function = facts.function
    if function.target is None:
        return "the function has no target"
    if backend_of(function.target).uniformity_rules() is None:
        return f"LLVM knows no divergence in {function.target.backend}'s machine code"
    if not function.blocks:
        return "the function has no blocks"
    if not facts.properties.is_ssa:
        return "the function is not in SSA form"
    return None


def judge_all(facts: FunctionFacts, rules: UniformityRules) -> list[InstrVerdict]:
    function, found = facts.function, []
    for index, chunk in enumerate(function.chunks):
        infos = facts.infos(index)
        found += (
            verdicts(chunk, rules, function.target, function.context.ir, infos)
            if function.target
            else []
        )
    return found


class Divergence:
    """`branches` has the number of the divergent terminator of each block that has one.

    `exiting` has the cycles with a divergent exit, and `assumed_divergent` the irreducible ones in
    which every value counts as divergent, each with the branch to blame. `late_reads` lists each
    use outside a cycle of the first kind, with its instruction.
    """

    def __init__(
        self,
        code: MachineFunction,
        rules: UniformityRules,
        judged: list[InstrVerdict],
        sources: Iterable[InstrUniformity],
    ) -> None:
        self.code, self.verdicts = code, judged
        self._is_scalar = rules.is_scalar
        self.shape = shape_of(code.source)
        self.values: set[str] = set()
        self.branches: dict[int, int] = {}
        self.exiting: dict[Cycle, int] = {}
        self.assumed_divergent: dict[Cycle, int] = {}
        self.late_reads: list[tuple[int, Control]] = []
        self.controls: dict[int, list[Control]] = {}
        self._marked = [verdict.kind is InstrUniformity.ALWAYS_UNIFORM for verdict in judged]
        self._pending: list[int] = []
        kinds = tuple(sources)
        for number, verdict in enumerate(judged):
            if verdict.kind in kinds:
                self._mark(number)
        self._spread()

    def _mark(self, number: int, control: Control | None = None) -> None:
        if control:
            self.controls.setdefault(number, []).append(control)
        if not self._marked[number]:
            self._marked[number] = True
            self._pending.append(number)

    def _spread(self) -> None:
        code, registers = self.code, self.code.source.registers
        while self._pending:
            number = self._pending.pop()
            if self.verdicts[number].is_terminator:
                if self.branches.setdefault(code.block_of[number], number) == number:
                    self._branch(number)
                continue
            for name in code.instructions[number].results:
                if not self._is_scalar(registers[name]):
                    self.values.add(name)
                    for user in code.users[name]:
                        self._mark(user)

    def _branch(self, branch: int) -> None:
        """Marks what a divergent terminator affects, as LLVM's `analyzeControlDivergence` does."""
        effects = joins_of(self.shape).of(self.code.block_of[branch])
        for phi in (phi for block in effects.joins for phi in self._phis(block)):
            if not self._has_one_value(phi):
                self._mark(phi, Control(ControlKind.JOIN, branch))
        for cycle in effects.entered_apart:
            self._assume_divergent(cycle, branch)
        for cycle in effects.left_apart:
            self._leave(cycle, branch)

    def _is_assumed_divergent(self, cycle: Cycle) -> bool:
        around = self.shape.cycles.around(cycle.header)
        return any(
            outer in self.assumed_divergent for outer in around if outer.depth <= cycle.depth
        )

    def _assume_divergent(self, cycle: Cycle, branch: int) -> None:
        if self._is_assumed_divergent(cycle):
            return
        self.assumed_divergent[cycle] = branch
        control = Control(ControlKind.IRREDUCIBLE_CYCLE, branch, cycle)
        for block in cycle.blocks:
            for number in self.code.in_block[block]:
                if self.verdicts[number].is_terminator:
                    break
                self._mark(number, control)

    def _leave(self, cycle: Cycle, branch: int) -> None:
        if cycle in self.exiting:
            return
        self.exiting[cycle] = branch
        if self._is_assumed_divergent(cycle):
            return
        code = self.code
        for phi in (phi for block in cycle.exits for phi in self._phis(block)):
            for operand in code.instructions[phi].operands[1:]:
                source = code.definition.get(operand.name) if operand.is_virtual else None
                is_inside = source is not None and code.block_of[source] in cycle
                if is_inside and not operand.flags.is_undef:
                    self._mark(phi, Control(ControlKind.LATE_READ, branch, cycle, operand.name))
        dominating = set(joins_of(self.shape).dominating_exits(cycle))
        for block in filter(dominating.__contains__, cycle.blocks):
            for name in (
                name for n in code.in_block[block] for name in code.instructions[n].results
            ):
                control = Control(ControlKind.LATE_READ, branch, cycle, name)
                for user in dict.fromkeys(code.users[name]):
                    if code.block_of[user] not in cycle:
                        self.late_reads.append((user, control))
                        self._mark(user, control)

    def _phis(self, block: int) -> Iterable[int]:
        return takewhile(
            lambda n: self.code.instructions[n].opcode in PHIS, self.code.in_block[block]
        )

    def _has_one_value(self, phi: int) -> bool:
        """A `G_PHI` may also have itself and undefined values as inputs."""
        code = self.code
        instr = code.instructions[phi]
        inputs = set(instr.inputs)
        if instr.opcode == "G_PHI":
            defined = inputs.difference(instr.results) & code.definition.keys()
            inputs = {
                n for n in defined if code.instructions[code.definition[n]].opcode not in _UNDEFINED
            }
        return len(inputs) <= 1

"""Each value's state: LLVM's two, and a third for a scalar that holds one bit for each lane."""

from enum import StrEnum
from functools import cached_property

from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.machine import MachineFunction
from mir_analysis.ir.opcodes import PHIS
from mir_analysis.ir.operands import reads_register
from mir_analysis.syntax.nodes import Instruction, Kind, Successors
from mir_analysis.target.backend import backend_of
from mir_analysis.uniformity.analysis import Divergence, judge_all
from mir_analysis.uniformity.verdicts import InstrUniformity

_SOURCES = (InstrUniformity.NEVER_UNIFORM, InstrUniformity.PRESUMED)


class ValueState(StrEnum):
    UNIFORM = "uniform"
    DIVERGENT = "divergent"
    LANE_MASK = "lane mask"
    UNKNOWN = "unknown"
    """It depends on a line that is broken, or on a register that nothing defines."""


class UniformityInfo:
    """Only for a function to which the analysis applies. `llvm` has LLVM's verdicts."""

    def __init__(self, facts: FunctionFacts, code: MachineFunction) -> None:
        rules = backend_of(facts.function.target).uniformity_rules()
        assert rules, "the analysis does not apply"
        self.code, self.rules = code, rules
        self.llvm = Divergence(code, rules, judge_all(facts, rules), _SOURCES)

    def state(self, name: str) -> ValueState:
        if name in self.llvm.values:
            return ValueState.DIVERGENT
        if name in self._at_worst.values or name not in self.code.definition:
            return ValueState.UNKNOWN
        return ValueState.LANE_MASK if name in self.masks else ValueState.UNIFORM

    def is_uniform_branch(self, block: int) -> bool:
        """Whether all lanes surely go one way at the end of a block."""
        return block not in self._at_worst.branches and not self.switches_lanes

    @cached_property
    def switches_lanes(self) -> bool:
        """Whether lanes are switched off other than by a branch, as in lowered control flow."""
        samples = {sample for chunk in self.code.source.chunks for *_, sample in chunk.sketches}
        return any(self.rules.switches_lanes(sample.instruction) for sample in samples)

    @cached_property
    def has_sure_edges(self) -> bool:
        """Not while a line that may be a branch is broken, or names a block that is missing."""
        function, judged = self.code.source, self.llvm.verdicts
        for numbers in self.code.in_block:
            last = next((n for n in reversed(numbers) if not judged[n].is_terminator), None)
            if last is not None and judged[last].kind is InstrUniformity.UNKNOWN:
                return False
        return all(
            op.value in function.block_numbered
            for chunk in function.chunks
            for _, node in chunk.landmarks
            if isinstance(node, Instruction | Successors)
            for op in node.operands
            if op.kind is Kind.BLOCK
        )

    @cached_property
    def _at_worst(self) -> Divergence:
        """What would be divergent if everything unknown were."""
        code, judged = self.code, list(self.llvm.verdicts)
        undefined = code.users.keys() - code.definition.keys()
        for user in {user for name in undefined for user in code.users[name]}:
            operands = code.instructions[user].operands
            is_read = any(op.name in undefined and reads_register(op) for op in operands)
            if is_read and judged[user].kind is InstrUniformity.DEFAULT:
                judged[user] = judged[user]._replace(kind=InstrUniformity.UNKNOWN)
        if not self.has_sure_edges:
            for number in filter(self._depends_on_edges, range(len(judged))):
                if judged[number].kind is InstrUniformity.DEFAULT:
                    judged[number] = judged[number]._replace(kind=InstrUniformity.UNKNOWN)
        if not any(verdict.kind is InstrUniformity.UNKNOWN for verdict in judged):
            return self.llvm
        return Divergence(code, self.rules, judged, (*_SOURCES, InstrUniformity.UNKNOWN))

    def _depends_on_edges(self, number: int) -> bool:
        """Whether other edges could make an instruction a join, or a read after a loop."""
        code, instr = self.code, self.code.instructions[number]
        homes = {code.block_of[code.definition[n]] for n in instr.inputs if n in code.definition}
        return instr.opcode in PHIS or not homes <= {0, code.block_of[number]}

    @cached_property
    def masks(self) -> set[str]:
        code, divergent = self.code, self.llvm.values
        pending = [
            name for name, number in code.definition.items() if self.makes_mask(name, number)
        ]
        masks = set(pending)
        while pending:
            for user in code.users[pending.pop()]:
                instr = code.instructions[user]
                if self.rules.keeps_mask(instr.opcode):
                    made = [n for n in instr.results if n not in masks and n not in divergent]
                    masks.update(made)
                    pending += made
        return masks

    def makes_mask(self, name: str, number: int) -> bool:
        """Whether the instruction makes a lane mask, whatever its inputs are."""
        return name not in self.llvm.values and self.rules.makes_mask(self, name, number)

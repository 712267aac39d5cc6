"""How LLVM judges an instruction by itself, by the rule that the tables give its opcode."""

from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple, Protocol

from mir_analysis.ir.registers import RegisterInfo
from mir_analysis.problems import Problem
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.syntax.llvm_ir import IrFunction
from mir_analysis.syntax.nodes import Instruction, Kind
from mir_analysis.syntax.shapes import Sample
from mir_analysis.target.records import Uniformity
from mir_analysis.target.tables import Target

if TYPE_CHECKING:
    from mir_analysis.uniformity.states import UniformityInfo

_BY_OPERANDS = (Uniformity.MEMORY, Uniformity.INTRINSIC)


class InstrUniformity(Enum):
    DEFAULT = auto()
    """Divergent if an input is."""
    ALWAYS_UNIFORM = auto()
    NEVER_UNIFORM = auto()
    PRESUMED = auto()
    """Divergent to LLVM whatever flows in, though an input may be the real cause."""
    UNKNOWN = auto()
    """The line does not parse, or its opcode is unknown."""


class InstrVerdict(NamedTuple):
    """`reason` goes on from the instruction's name, as in "reads private memory"."""

    kind: InstrUniformity
    reason: str = ""
    is_terminator: bool = False


class UniformityRules(Protocol):
    """What the analysis asks of a backend whose threads run in lockstep."""

    #: What a sentence calls a scalar register, with its article.
    SCALAR_REGISTER: str
    #: The register that says which lanes are active.
    ACTIVE_LANES: str

    def judge(
        self,
        rule: Uniformity,
        instruction: Instruction,
        target: Target,
        ir: IrFunction | None,
        infos: Mapping[str, RegisterInfo],
    ) -> InstrVerdict:
        """As `getInstructionUniformity` does, by the rule that the tables give the opcode."""

    def is_scalar(self, info: RegisterInfo) -> bool:
        """Whether a register holds one value for all lanes, whatever flows into it."""

    def makes_mask(self, uniformity: "UniformityInfo", name: str, number: int) -> bool:
        """Whether an instruction's uniform result is a lane mask, whatever its inputs are."""

    def keeps_mask(self, opcode: str) -> bool:
        """Whether an opcode's result is a lane mask if an input is."""

    def switches_lanes(self, instruction: Instruction) -> bool:
        """Whether it changes the active lanes other than as a branch that the analysis follows."""

    def check(self, uniformity: "UniformityInfo", target: Target) -> Iterable[Problem]:
        """The warnings for a function that has a cycle."""


@per_chunk
def verdicts(
    chunk: Chunk,
    rules: UniformityRules,
    target: Target,
    ir: IrFunction | None,
    infos: Mapping[str, RegisterInfo],
) -> list[InstrVerdict]:
    """One for each instruction. `infos` has each of the chunk's virtual registers."""
    known: dict[tuple[Sample | RegisterInfo | None, ...], InstrVerdict] = {}
    found = []
    for place, (_, names, sample) in enumerate(chunk.sketches):
        opcode = target.opcode(sample.instruction.opcode)
        if opcode is None or sample.instruction.is_broken:
            found.append(InstrVerdict(InstrUniformity.UNKNOWN))
            continue
        key = (sample, *map(infos.get, names))
        if opcode.uniformity in _BY_OPERANDS or key not in known:
            verdict = rules.judge(opcode.uniformity, chunk.instruction(place), target, ir, infos)
            if opcode.is_terminator and verdict.kind is InstrUniformity.NEVER_UNIFORM:
                verdict = InstrVerdict(InstrUniformity.PRESUMED, "always branches by lane")
            known[key] = verdict._replace(is_terminator=opcode.is_terminator)
        found.append(known[key])
    for bundle in chunk.bundles:
        # LLVM asks only about a bundle's head, which is a terminator if any member is.
        ends = any(verdict.is_terminator for verdict in found[bundle.start : bundle.stop])
        found[bundle.start] = found[bundle.start]._replace(is_terminator=ends)
        for place in bundle[1:]:
            found[place] = found[place]._replace(kind=InstrUniformity.DEFAULT, reason="")
    return found


def intrinsic_of(instruction: Instruction) -> str:
    names = (op.name for op in instruction.operands if op.kind is Kind.INTRINSIC)
    return next(names, "").lstrip("@").strip('"')

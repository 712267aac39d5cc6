"""The order within a block: PHIs first, and terminators last."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from mir_analysis.ir.blocks import Block
from mir_analysis.ir.facts import FunctionFacts, mentions
from mir_analysis.ir.opcodes import PHIS
from mir_analysis.problems import Code, Note, Problem
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.target.caches import target_cache
from mir_analysis.target.tables import Target
from mir_analysis.verify.control.places import Place, broken_rows, bundles_of, chunks_of
from mir_analysis.verify.layout import out_of_order

AFTER_TERMINATOR = Code(
    "after-terminator",
    "An instruction that is no terminator follows one in its block.",
    "bb.0:\n  S_ENDPGM 0\n  S_NOP 0\n",
)
LATE_PHI = Code(
    "late-phi",
    "A PHI follows another kind of instruction in its block.",
    "bb.0:\n  %0:sreg_32 = S_MOV_B32 0\nbb.1:\n  S_NOP 0\n  %1:sreg_32 = PHI %0, %bb.0\n",
)

PHI, PLAIN, TERMINATOR, UNKNOWN = "phi", "plain", "terminator", "unknown"
# The one terminator that anything may follow.
_REGION_START = "G_INVOKE_REGION_START"


class InstructionRun(NamedTuple):
    """Neighbouring bundles of one kind, by their heads."""

    kind: str
    chunk: Chunk
    heads: Sequence[int]

    @property
    def first(self) -> Place:
        return Place(self.chunk, self.heads[0])


def check_order(facts: FunctionFacts, block: Block) -> Iterator[Problem]:
    function = facts.function
    other: Place | None = None
    terminator: Place | None = None
    problems: dict[Code, Problem] = {}
    for chunk in chunks_of(function, block):
        for run in runs(chunk, function.target):
            if run.kind == PHI and other:
                note = Note(other.span, "the first other instruction is here")
                message = "a PHI must stand above all other instructions of its block"
                problems.setdefault(LATE_PHI, LATE_PHI.at(run.first.span, message, notes=[note]))
            elif run.kind == TERMINATOR:
                other, terminator = other or run.first, terminator or run.first
            elif run.kind == PLAIN:
                other = other or run.first
                if terminator and terminator.instruction.opcode != _REGION_START:
                    problems.setdefault(AFTER_TERMINATOR, _after(terminator, run.first))
    # A line that does not parse may be the next block's label.
    if problems and not any(map(broken_rows, chunks_of(function, block))):
        yield from (out_of_order(problem, block) for problem in problems.values())


def _after(terminator: Place, late: Place) -> Problem:
    return AFTER_TERMINATOR.at(
        late.span,
        f"`{late.instruction.opcode}` is no terminator, so it cannot follow "
        f"`{terminator.instruction.opcode}` in one block",
        notes=[Note(terminator.span, "the block's first terminator is here")],
    )


@per_chunk
def runs(chunk: Chunk, target: Target | None) -> list[InstructionRun]:
    kinds = {name: _kind(name, target) for name in mentions(chunk).opcodes}
    if not chunk.bundles and {*kinds.values()} == {PLAIN}:
        return [InstructionRun(PLAIN, chunk, range(len(chunk.sketches)))]
    each = [kinds[sample.instruction.opcode] for _, _, sample in chunk.sketches]
    for bundle in chunk.bundles:
        members = each[bundle.start : bundle.stop]
        each[bundle.start] = next((k for k in (TERMINATOR, UNKNOWN) if k in members), PLAIN)
    heads = [bundle[0] for bundle in bundles_of(chunk)] if chunk.bundles else range(len(each))
    return [
        InstructionRun(kind, chunk, list(group)) for kind, group in groupby(heads, each.__getitem__)
    ]


@target_cache(maxsize=20_000)
def _kind(name: str, target: Target | None) -> str:
    if name in PHIS:
        return PHI
    opcode = target.opcode(name) if target else None
    return UNKNOWN if opcode is None else TERMINATOR if opcode.is_terminator else PLAIN

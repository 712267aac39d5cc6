"""Whether a value reaches every read of one virtual register, by the verifier's reckoning.

As in LLVM 22's MachineVerifier, lanes play no part, a partial definition reads the rest of its
register, and a read before any definition passes if it is in the entry block.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from mir_analysis.ir.facts import FunctionFacts, Occurrence, occurrences_in
from mir_analysis.ir.opcodes import DEBUG, PHIS
from mir_analysis.ir.operands import reads_register
from mir_analysis.problems import Code, Fix, Note, Problem
from mir_analysis.syntax.chunk import Chunk
from mir_analysis.syntax.nodes import Kind
from mir_analysis.verify.kills import use_after_kill
from mir_analysis.verify.unwritten import UNWRITTEN, marking_undef

UNDEFINED_VIRTUAL = Code(
    "undefined-virtual-register",
    "A virtual register is read, but nothing defines it.",
    "bb.0:\n  S_NOP 0, implicit %0:sreg_32\n",
)
NOT_DOMINATED = Code(
    "not-dominated",
    "Some path from the entry reaches a read of a virtual register without defining it.",
    "bb.0:\n  S_CBRANCH_EXECZ %bb.2, implicit $exec\nbb.1:\n  %0:sreg_32 = S_MOV_B32 0\n"
    "bb.2:\n  S_ENDPGM 0, implicit %0\n",
)

_MOST_NOTES = 8
_MOST_BLOCKS_SHOWN = 8


@dataclass
class _BlockLiveness:
    """What one block does to the register. `ends` has the flags since its last live definition."""

    is_live: bool = False
    is_killed: bool = False
    ends: list[Occurrence] = field(default_factory=list)
    from_above: Occurrence | None = None
    after_dead: list[Occurrence] = field(default_factory=list)


def explain(facts: FunctionFacts, name: str, chunks: Sequence[int]) -> Problem | None:
    """The first thing wrong with the register, given the chunks that mention it."""
    function = facts.function
    found = [
        (block.index, occurrence)
        for index in chunks
        if (block := function.block_of_chunk[index])
        for occurrence in occurrences_in(function.chunks[index], name)
        if occurrence.instruction.opcode not in DEBUG
    ]
    everywhere = [occurrence for _, occurrence in found]
    if any(occurrence.instruction.is_broken for occurrence in everywhere):
        return None
    definitions = [occurrence for occurrence in everywhere if occurrence.operand.flags.is_def]
    if not definitions:
        return _undefined(facts, [each for each in everywhere if reads_register(each.operand)])

    summaries: dict[int, _BlockLiveness] = {}
    for block, group in groupby(found, key=lambda pair: pair[0]):
        summary = summaries[block] = _BlockLiveness()
        if problem := _walk(facts, summary, [occurrence for _, occurrence in group]):
            return problem
    if problem := _across_blocks(facts, summaries, list(_needs(facts, summaries, found))):
        notes = [
            Note(each.register_span, f"`{name}` is defined here")
            for each in definitions[:_MOST_NOTES]
        ]
        return problem._replace(notes=problem.notes or tuple(notes))
    entry = summaries.get(0)
    if entry and entry.from_above:
        return _before_definition(facts, entry.from_above, entry.after_dead, definitions[0])
    return None


def _walk(
    facts: FunctionFacts, summary: _BlockLiveness, occurrences: list[Occurrence]
) -> Problem | None:
    for _, group in groupby(occurrences, key=_bundle_of):
        members = list(group)
        reads = [each for each in members if reads_register(each.operand)]
        if reads and not summary.is_live:
            if summary.is_killed:
                return _killed(facts, reads[0], summary.ends)
            if reads[0].instruction.opcode not in PHIS and summary.from_above is None:
                summary.from_above, summary.after_dead = reads[0], list(summary.ends)
        kills = [each for each in reads if each.operand.flags.is_killed]
        results = [each for each in members if each.operand.flags.is_def]
        summary.is_killed |= bool(kills)
        summary.ends = [] if results else summary.ends + kills
        if results:
            summary.is_live = not all(each.operand.flags.is_dead for each in results)
            summary.ends = [] if summary.is_live else results
        elif kills:
            summary.is_live = False
    return None


def _bundle_of(occurrence: Occurrence) -> tuple[Chunk, int]:
    chunk, row = occurrence.chunk, occurrence.row
    for bundle in chunk.bundles:
        if chunk.sketches[bundle.start][0] <= row <= chunk.sketches[bundle.stop - 1][0]:
            return chunk, chunk.sketches[bundle.start][0]
    return chunk, row


def _needs(
    facts: FunctionFacts, summaries: dict[int, _BlockLiveness], found: list[tuple[int, Occurrence]]
) -> Iterator[tuple[int, int, Occurrence]]:
    """The blocks at whose ends the register must be live, each with its successor and the read."""
    function = facts.function
    for index, summary in summaries.items():
        for source in function.blocks[index].predecessors:
            if summary.from_above:
                yield source, index, summary.from_above
    for index, read in found:
        following = read.instruction.operands[read.position + 1 : read.position + 2]
        if read.instruction.opcode not in PHIS or not reads_register(read.operand):
            continue
        for operand in following:
            named = function.block_numbered.get(operand.value or 0)
            if operand.kind is Kind.BLOCK and named in function.blocks[index].predecessors:
                yield named, index, read


def _across_blocks(
    facts: FunctionFacts,
    summaries: dict[int, _BlockLiveness],
    pending: list[tuple[int, int, Occurrence]],
) -> Problem | None:
    blocks = facts.function.blocks
    toward: dict[int, tuple[int, Occurrence]] = {}
    ended = []
    for index, successor, read in pending:
        summary = summaries.get(index)
        if index in toward or (summary and summary.is_live):
            continue
        if blocks[index].has_guessed_exit and successor == index + 1:
            continue
        toward[index] = successor, read
        if summary and summary.ends:
            ended.append((summary, read))
        if not (summary and summary.is_killed):
            pending += [(source, index, read) for source in blocks[index].predecessors]
    if any(summary.is_killed for summary, _ in ended) or (ended and 0 in toward):
        return _killed(facts, ended[0][1], [end for summary, _ in ended for end in summary.ends])
    if 0 not in toward:
        return None
    read = toward[0][1]
    dead = next((p.after_dead for p in summaries.values() if p.from_above is read), None)
    if dead:
        return _killed(facts, read, dead)
    if not facts.properties.tracks_liveness:
        return None
    path = dict.fromkeys([0])
    while (last := next(reversed(path))) in toward and toward[last][0] not in path:
        path[toward[last][0]] = None
    names = [blocks[index].name for index in path]
    if len(names) > _MOST_BLOCKS_SHOWN:
        names[3:-3] = ["…"]
    message = f"{_reading(read)}, but is not defined on the path {' → '.join(names)}"
    fixes = _undef(facts, [read])
    return NOT_DOMINATED.at(read.register_span, message, fixes=fixes, subjects=[read.operand.name])


def _undefined(facts: FunctionFacts, reads: list[Occurrence]) -> Problem | None:
    if not reads:
        return None
    name = reads[0].operand.name
    notes = [Note(read.register_span, "it is also read here") for read in reads[1:_MOST_NOTES]]
    code = UNDEFINED_VIRTUAL if facts.properties.tracks_liveness else UNWRITTEN
    message = f"`{name}` is read, but nothing in this function defines it"
    return code.at(
        reads[0].register_span, message, notes=notes, fixes=_undef(facts, reads), subjects=[name]
    )


def _before_definition(
    facts: FunctionFacts, read: Occurrence, dead: list[Occurrence], definition: Occurrence
) -> Problem:
    message = f"{_reading(read)}, but no path to here writes it"
    notes = (
        [Note(definition.register_span, "it is defined later, here")] if definition != read else []
    )
    if dead:
        message = f"{_reading(read)}, but its definition is marked `dead`"
        problem = _killed(facts, read, dead)
        return UNWRITTEN.at(read.register_span, message, notes=problem.notes, fixes=problem.fixes)
    return UNWRITTEN.at(read.register_span, message, notes=notes, fixes=_undef(facts, [read]))


def _reading(read: Occurrence) -> str:
    name = read.operand.name
    if read.operand.flags.is_def:
        return f"without `undef`, the rest of `{name}` is kept by this write of a part"
    return f"`{name}` is read here"


def _killed(facts: FunctionFacts, read: Occurrence, ends: list[Occurrence]) -> Problem:
    flagged = [(end.operand, end.span) for end in ends]
    is_tracked = facts.properties.tracks_liveness
    return use_after_kill(read.operand.name, read.register_span, flagged, is_tracked=is_tracked)


def _undef(facts: FunctionFacts, reads: list[Occurrence]) -> list[Fix]:
    """A generic register cannot be `undef`."""
    has_class = facts.function.registers[reads[0].operand.name].register_class
    return [marking_undef(reads)] if has_class else []

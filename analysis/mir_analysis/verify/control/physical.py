"""Reads of physical registers that have no value. Each block stands alone, on its `liveins:`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mir_analysis.ir.blocks import Block
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.operands import reads_register
from mir_analysis.problems import Code, Fix, Note, Problem, mark_undef
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.syntax.nodes import Kind, LiveIns, Operand
from mir_analysis.target.records import Register
from mir_analysis.text import Span
from mir_analysis.verify.control.live_ins import may_be_live_in, missing_live_outs, not_live_out
from mir_analysis.verify.control.places import Place, adding, broken_rows, chunks_of
from mir_analysis.verify.control.steps import (
    EVERYTHING,
    PhysicalRegisters,
    after,
    chunk_liveness,
    physical_registers_of,
)
from mir_analysis.verify.edits import with_flag
from mir_analysis.verify.kills import use_after_kill

UNDEFINED_PHYSICAL = Code(
    "undefined-physical-register",
    "A physical register is read, but is not live in, not defined above, or clobbered by a call.",
    "bb.0:\n  $vgpr0 = COPY $vgpr1\n",
)

_MOST_READS = 9

_RegisterAndSpan = tuple[Operand, Span]


class _Loss(NamedTuple):
    """A register, and the bundle that last ended it: None if none above does."""

    register: Register
    cause: tuple[Chunk, Sequence[int]] | None


def check_physical_reads(facts: FunctionFacts, block: Block) -> Iterator[Problem]:
    if physical := physical_registers_of(facts.function.context):
        yield from _check_reads(facts, block, physical)


def explain_reported_reads(facts: FunctionFacts, names: Iterable[str]) -> Iterator[Problem]:
    """For registers, such as `$vgpr5`, that llc's verifier found to be read with no value."""
    context = facts.function.context
    if target := context.target:
        registers = {found for name in names if (found := target.register(name[1:]))}
        physical = PhysicalRegisters(context, target, registers)
        for block in facts.function.blocks if registers else ():
            yield from _check_reads(facts, block, physical)


def _check_reads(
    facts: FunctionFacts, block: Block, physical: PhysicalRegisters
) -> Iterator[Problem]:
    if block.label is None:
        return
    chunks = chunks_of(facts.function, block)
    live = EVERYTHING
    if facts.properties.tracks_liveness and not any(map(_has_broken_list, chunks)):
        live = physical.pristine | physical.ids([operand.name for operand in block.live_ins])
    losses: dict[_Loss, list[_RegisterAndSpan]] = {}
    enders: list[Chunk] = []
    for chunk in chunks:
        summary = chunk_liveness(chunk, physical)
        if summary.read:
            for loss, reads in _failures(chunk, physical, live & summary.read).items():
                cause = loss.cause or _last_end(enders, physical, loss.register)
                losses.setdefault(_Loss(loss.register, cause), []).extend(reads)
        if summary.ended:
            enders.append(chunk)
        live = after(live, summary.ended, summary.defined)
    unlisted = [loss for loss in losses if loss.cause is None]
    if len(unlisted) > 1 and not block.live_ins:
        first_reads = {loss.register: losses.pop(loss)[0] for loss in unlisted}
        yield _no_list(facts, block, physical, first_reads)
    for loss, reads in losses.items():
        yield from _explain(facts, block, physical, loss, reads[:_MOST_READS])
    if facts.properties.tracks_liveness:
        for register, successor in missing_live_outs(facts.function, block, physical, live):
            ends = _ends(physical, _Loss(register, _last_end(enders, physical, register)))
            yield not_live_out(facts, block, successor, register, ends)


@per_chunk
def _has_broken_list(chunk: Chunk) -> bool:
    rows = broken_rows(chunk)
    return bool(rows) and not {sketch[0] for sketch in chunk.sketches}.issuperset(rows)


@per_chunk
def _failures(
    chunk: Chunk, physical: PhysicalRegisters, live: int
) -> dict[_Loss, list[_RegisterAndSpan]]:
    found: dict[_Loss, list[_RegisterAndSpan]] = {}
    bundles = chunk_liveness(chunk, physical).bundles
    for index, (positions, steps, ended, defined) in enumerate(bundles):
        for position, step in zip(positions, steps):
            for number, register in step.reads:
                ids = register.inclusive_ids
                if not live & ids:
                    ends = ((chunk, b[0]) for b in reversed(bundles[:index]) if b[2] & ids)
                    reads = found.setdefault(_Loss(register, next(ends, None)), [])
                    if len(reads) < _MOST_READS:
                        reads.append(Place(chunk, position).operands[number])
        live = after(live, ended, defined)
    return found


def _last_end(
    chunks: Sequence[Chunk], physical: PhysicalRegisters, register: Register
) -> tuple[Chunk, Sequence[int]] | None:
    ids = register.inclusive_ids
    for chunk in reversed(chunks):
        if (summary := chunk_liveness(chunk, physical)).ended & ids:
            return chunk, next(b[0] for b in reversed(summary.bundles) if b[2] & ids)
    return None


def _ends(physical: PhysicalRegisters, loss: _Loss) -> list[_RegisterAndSpan]:
    """The operands whose flags ended the register, or else the mask that did."""
    if loss.cause is None:
        return []
    (chunk, positions), ids = loss.cause, loss.register.inclusive_ids
    operands = [pair for position in positions for pair in Place(chunk, position).operands]
    flagged = [
        (op, span)
        for op, span in operands
        if (op.flags.is_dead or (op.flags.is_killed and reads_register(op)))
        and not op.is_virtual
        and max(physical.ids([op.name]), 0) & ids
    ]
    if results := [pair for pair in flagged if pair[0].flags.is_def]:
        return results
    masks = [pair for pair in operands if pair[0].kind is Kind.REGISTER_MASK]
    return [pair for pair in masks if physical.clobbered(pair[0]) & ids == ids] or flagged or masks


def _narrowed(read: _RegisterAndSpan) -> _RegisterAndSpan:
    """With the span of just the register's name."""
    operand, span = read
    start = span.start + operand.text.index(operand.name)
    return operand, span._replace(start=start, end=start + len(operand.name))


def _no_list(
    facts: FunctionFacts,
    block: Block,
    physical: PhysicalRegisters,
    reads: dict[Register, _RegisterAndSpan],
) -> Problem:
    """A forgotten `liveins:` line is one mistake, however many registers belong on it."""
    (first, span), *others = map(_narrowed, reads.values())
    fixes = []
    if all(may_be_live_in(facts, block, physical, register) for register in reads):
        names = ", ".join(f"${register.name}" for register in reads)
        edit = adding(facts.function, block, LiveIns, names)
        fixes.append(Fix(f"Add the live-ins of {block.name}", (edit,)))
    return UNDEFINED_PHYSICAL.at(
        span,
        f"{block.name} has no live-ins, but reads `{first.name}` and {len(others)} more "
        "before defining them",
        notes=[Note(place, f"`{op.name}` is not live in either") for op, place in others],
        fixes=fixes,
    )


def _explain(
    facts: FunctionFacts,
    block: Block,
    physical: PhysicalRegisters,
    loss: _Loss,
    reads: list[_RegisterAndSpan],
) -> Iterator[Problem]:
    (first, span), is_tracked = _narrowed(reads[0]), facts.properties.tracks_liveness
    name, ends = first.name, _ends(physical, loss)
    others = [Note(place, "it is also read here") for _, place in map(_narrowed, reads[1:])]
    if ends and ends[0][0].kind is Kind.REGISTER:
        problem = use_after_kill(name, span, ends, is_tracked=is_tracked)
        yield problem._replace(notes=(*problem.notes, *others))
        return
    if not is_tracked:
        return
    fixes, notes = [], []
    if ends:
        message = f"`{name}` is read after a call that does not preserve it"
        notes = [Note(ends[0][1], "this mask clobbers it")]
    else:
        message = f"`{name}` is not live into {block.name}, and nothing above defines it there"
        if may_be_live_in(facts, block, physical, loss.register):
            edit = adding(facts.function, block, LiveIns, name)
            fixes.append(Fix(f"Add `{name}` to the live-ins of {block.name}", (edit,)))
    if len(reads) < _MOST_READS:
        edits = tuple(with_flag(*read, "undef") for read in reads)
        fixes.append(mark_undef(name, edits))
    yield UNDEFINED_PHYSICAL.at(span, message, notes=notes + others, fixes=fixes)

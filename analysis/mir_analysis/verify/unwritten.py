"""Reads of lanes that no path has written. llc loads them, and a later pass fails."""

from collections.abc import Iterator

from mir_analysis.flow.effects import PHYSICAL
from mir_analysis.flow.liveness import Liveness, Local
from mir_analysis.ir.facts import Occurrence, occurrences_in
from mir_analysis.ir.operands import operand_lanes, reads_register
from mir_analysis.problems import Code, Fix, Problem, Severity, mark_undef
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.target.tables import Target
from mir_analysis.verify.edits import with_flag

UNWRITTEN = Code(
    "unwritten-lanes",
    "An operand reads only lanes that no path to it has written.",
    "bb.0:\n  undef %0.sub0:vreg_64_align2 = IMPLICIT_DEF\n  S_NOP 0, implicit %0.sub1\n",
    Severity.WARNING,
)


def check_unwritten_lanes(liveness: Liveness) -> Iterator[Problem]:
    target = liveness.function.target
    for chunk, local in zip(liveness.function.chunks, liveness.locals) if target else ():
        yield from _in_chunk(chunk, local, target)


def marking_undef(reads: list[Occurrence]) -> Fix:
    edits = tuple(with_flag(found.operand, found.span, "undef") for found in reads)
    return mark_undef(reads[0].operand.name, edits)


@per_chunk
def _in_chunk(chunk: Chunk, local: Local, target: Target | None) -> list[Problem]:
    """Liveness has cut each read down to the lanes that may be written. One is enough."""
    empty = {
        (row, name)
        for row, names, (reads, _) in local.steps
        for place, lanes in reads
        if not lanes & local.scales[name := names[place]].lanes and name != PHYSICAL
    }
    problems = []
    for row, name in sorted(empty):
        _, names, (reads, _) = next(step for step in local.steps if step[0] == row)
        written = 0
        for place, lanes in reads:
            written |= lanes if names[place] == name else 0
        for found in occurrences_in(chunk, name):
            operand = found.operand
            lanes = (operand_lanes(operand, target) or 0) & local.scales[name].lanes
            is_read = reads_register(operand) and not operand.flags.is_def
            if found.row == row and is_read and lanes and not lanes & written:
                part = f"`{operand.subreg}` of `{name}`" if operand.subreg else f"`{name}`"
                message = f"{part} is read here, but no path to here writes it"
                fixes = [marking_undef([found])]
                problems.append(UNWRITTEN.at(found.register_span, message, fixes=fixes))
    return problems

"""Says how far an instruction can move, and what stops it."""

from mir_analysis.ide.markdown import Linker, paragraphs
from mir_analysis.ide.markdown import code as code_span
from mir_analysis.ide.moving.movable import PlacedInstr, instruction_on, why_not_movable
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.printer import spelt
from mir_analysis.scheduling.block_code import MoveLimit
from mir_analysis.scheduling.dependences import (
    MEMORY,
    SIDE_EFFECTS,
    Dependence,
    DependenceKind,
    resource_of,
)
from mir_analysis.snapshot import Document

_STATE_NAMES = {"$exec": "EXEC", "$exec_lo": "EXEC", "$mode": "MODE"}
_UNCHECKED = "These limits hold if the function has no errors. It is still to be checked."


def describe_limits(document: Document, line: int, link: Linker, *, may_check: bool) -> str:
    """Without `may_check`, this does not wait for the function to be checked for errors."""
    found = instruction_on(document, line)
    if found is None:
        return ""
    if reason := why_not_movable(found.unit, found.code, may_check=may_check):
        return f"No moves are offered in {reason}."
    if reason := found.code.footprint(found.place).boundary:
        return f"Cannot move: it {reason}."
    sentences = (_sentence(found, link, is_upward=is_upward) for is_upward in (True, False))
    return paragraphs(*sentences, "" if may_check else _UNCHECKED)


def instruction_count(count: int) -> str:
    return f"{count:,} instruction{'' if count == 1 else 's'}"


def _sentence(found: PlacedInstr, link: Linker, *, is_upward: bool) -> str:
    unit, code, place = found
    limit = code.limit(place, is_upward=is_upward)
    way, edge = ("up", "top") if is_upward else ("down", "end")
    count = len(limit.crossed)
    reach = f"Can move {way} past {instruction_count(count)}" if count else f"Cannot move {way}"
    if limit.blocker is None:
        return f"{reach}{', to' if count else ': it is at'} the {edge} of the block."
    line = unit.section.body_line + unit.machine.row(limit.blocker) + 1
    blocker = link(limit.blocker.origin.span, f"{code_span(limit.blocker.opcode)} on line {line}")
    return f"{reach}{'. Then' if count else ':'} {blocker} {_reason(found, limit, is_upward)}."


def _reason(found: PlacedInstr, limit: MoveLimit, is_upward: bool) -> str:
    _, code, place = found
    blocker, dependence = limit.blocker, limit.dependence
    assert blocker is not None
    theirs = code.footprint(code.instructions.index(blocker))
    if dependence is None:
        return theirs.boundary or ""
    if dependence.resource not in (MEMORY, SIDE_EFFECTS):
        return _register_reason(blocker, dependence, is_upward)
    if SIDE_EFFECTS in theirs.writes:
        if code.rules.is_barrier(blocker):
            return "is a barrier"
        has_effects = blocker.desc and blocker.desc.has_side_effects
        return "has side effects" if has_effects else "may be a volatile or atomic access"
    if dependence.resource == SIDE_EFFECTS:
        return "may raise a floating-point exception, and this has side effects"
    verb = "write" if MEMORY in theirs.writes else "read"
    if SIDE_EFFECTS in code.footprint(place).writes:
        return f"{verb}s memory, which this orders"
    return f"may {verb} the same memory"


def _register_reason(blocker: MachineInstr, dependence: Dependence, is_upward: bool) -> str:
    reading_kind = DependenceKind.ANTI if is_upward else DependenceKind.DATA
    is_read = dependence.kind is reading_kind
    operand = next(
        op
        for op in blocker.operands
        if resource_of(op) == dependence.resource
        and (op.reads if is_read else op.writes) & dependence.lanes
    )
    name = _STATE_NAMES.get(operand.name) or code_span(spelt(operand.name, operand.subreg))
    if dependence.kind is DependenceKind.OUTPUT:
        return f"also writes {name}"
    return f"reads {name}, which this writes" if is_read else f"writes {name}, which this reads"

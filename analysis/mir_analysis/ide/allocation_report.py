"""A function's allocation as new text and as figures."""

from collections.abc import Iterator

from mir_analysis.ide.diagnostics import TextEdit
from mir_analysis.regalloc.allocate import Allocation, allocate
from mir_analysis.regalloc.events import Action, Refusal
from mir_analysis.regalloc.header import header_edits
from mir_analysis.snapshot import Document
from mir_analysis.text import Position, Range
from mir_analysis.unit import Unit


def allocation_of(unit: Unit, waves: int | None = None) -> Allocation | Refusal:
    if any(problem.is_error for problem in unit.problems):
        return Refusal("it has errors")
    try:
        return allocate(unit.function, waves)
    except Refusal as refusal:
        return refusal


def figures(allocation: Allocation) -> dict[str, int]:
    """Under the keys that the JSON gives them."""
    return {
        "sgprs": allocation.sgprs,
        "vgprs": allocation.usage.vgprs,
        "agprs": allocation.usage.agprs,
        "spills": allocation.count(Action.SAVE),
        "reloads": allocation.count(Action.RELOAD),
        "scratch_bytes": allocation.scratch_bytes,
        "occupancy": allocation.occupancy.waves,
    }


def allocation_edits(document: Document, unit: Unit, allocation: Allocation) -> Iterator[TextEdit]:
    section = unit.section
    old, first = section.body.texts, section.body_line
    if allocation.texts == old:
        return
    for span, text in header_edits(unit.context.header, section.fields, allocation):
        yield TextEdit(document.locate(span, unit), text)
    end = Position(first + len(old) - 1, len(old[-1]))
    yield TextEdit(Range(Position(first, 0), end), "\n".join(allocation.texts))

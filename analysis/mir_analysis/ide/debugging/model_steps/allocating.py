"""A step for the lowering, one for each of the allocator's decisions, and one for the outcome."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from mir_analysis.ide.allocation.explanation import sentence
from mir_analysis.ide.allocation.report import allocation_edits, refusal_for_errors, summary
from mir_analysis.ide.debugging.model_steps.register_file import JournalReplay
from mir_analysis.ide.debugging.model_steps.step import FilesAt, ModelStep, text_of, title
from mir_analysis.ide.diagnostics import TextEdit
from mir_analysis.ide.edits import body_edit, edited_lines
from mir_analysis.ir.printer import spelt
from mir_analysis.regalloc.allocate import Allocation, Allocator
from mir_analysis.regalloc.events import Action, AllocationEvent, Refusal
from mir_analysis.regalloc.header import lowering_edits
from mir_analysis.snapshot import Document
from mir_analysis.unit import Unit

_MOST_MERGES_SHOWN = 4


def allocation_steps(document: Document, unit: Unit, text: str) -> Iterator[ModelStep]:
    """`text` is the document's."""
    if refusal := refusal_for_errors(unit):
        error = next(problem for problem in unit.problems if problem.stops_analysis)
        line = document.locate(error.span, unit).start.line
        yield _stopped(
            f"{refusal}, such as this one: {error.message.removesuffix('?')}", line, text
        )
        return
    try:
        allocator = Allocator(unit.function)
    except Refusal as obstacle:
        yield _stopped(str(obstacle), unit.section.line, text)
        return
    yield from _steps(document, unit, allocator, text)


def _steps(document: Document, unit: Unit, allocator: Allocator, text: str) -> Iterator[ModelStep]:
    top, entry = unit.section.body_line, allocator.program.points[0].row
    replay = JournalReplay(allocator)
    if allocator.lowering:
        text = _edited(document, _lowered(document, unit, allocator.lowering.texts))
        reason, files = _why_lowered(allocator.lowering.merged), partial(replay.files, 0, top)
        yield ModelStep("lower", title("lower"), reason, top + entry, lambda: text, None, 0, files)
    outcome, events = _outcome(allocator), allocator.journal.events
    counts = list(_spills_so_far(events, is_finished=isinstance(outcome, Allocation)))
    for count, event in enumerate(events, 1):
        name, register = event.action.value, event.register
        yield ModelStep(
            name,
            title(name, register),
            f"{sentence(event)}.",
            top + event.row,
            lambda: text,
            register,
            counts[count],
            partial(replay.files, count, top),
        )
    if isinstance(outcome, Refusal):
        row = allocator.refused_row or entry
        files = partial(replay.files, len(events), top)
        yield _stopped(str(outcome), top + row, text, counts[-1], files)
        return
    final = _edited(document, allocation_edits(document, unit, outcome))
    new_top = Document(final).units[document.units.index(unit)].section.body_line
    yield ModelStep(
        "allocated",
        title("allocated"),
        f"The function is allocated: {summary(outcome)}.",
        new_top + entry,
        lambda: final,
        None,
        counts[-1],
        partial(replay.files, len(events), new_top, has_lines=False),
    )


def _outcome(allocator: Allocator) -> Allocation | Refusal:
    try:
        return allocator.finish()
    except Refusal as refusal:
        return refusal


def _stopped(
    why: str, line: int, text: str, spills: int = 0, files: FilesAt | None = None
) -> ModelStep:
    reason = f"The function is not allocated: {why}."
    return ModelStep("stopped", title("stopped"), reason, line, lambda: text, None, spills, files)


def _spills_so_far(events: list[AllocationEvent], *, is_finished: bool) -> Iterator[int]:
    """Before the first event, and after each. A value's saves count from when it is spilled."""
    owed = Counter(event.register for event in events if event.action is Action.SAVE)
    if not is_finished:
        owed = Counter({event.register: 1 for event in events})
    yield (total := 0)
    for event in events:
        if event.action in (Action.SPILL, Action.SAVE):
            total += owed.pop(event.register, 0)
        yield total


def _lowered(document: Document, unit: Unit, texts: list[str]) -> Iterator[TextEdit]:
    for span, new in lowering_edits(unit.context.header):
        yield TextEdit(document.locate(span, unit), new)
    yield body_edit(unit, texts)


def _why_lowered(merged: dict[str, tuple[str, str]]) -> str:
    merges = [f"{name} into {spelt(*holder)}" for name, holder in merged.items()]
    if len(merges) > _MOST_MERGES_SHOWN:
        merges[_MOST_MERGES_SHOWN:] = [f"and {len(merges) - _MOST_MERGES_SHOWN} more"]
    coalesced = f" Coalescing merges {', '.join(merges)}." if merges else ""
    return f"PHIs, REG_SEQUENCEs and tied operands become copies.{coalesced}"


def _edited(document: Document, edits: Iterable[TextEdit]) -> str:
    return text_of(edited_lines(document, edits))

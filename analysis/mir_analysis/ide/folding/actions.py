"""Folds as hints, as actions, and applied to a whole document."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mir_analysis.cancel import with_checkpoints
from mir_analysis.faults import contained
from mir_analysis.folds.draft import Draft
from mir_analysis.folds.engine import (
    DEAD_INSTRUCTION,
    RULES,
    edits_of,
    fold_all,
    folds_at,
)
from mir_analysis.ide.diagnostics import Diagnostic, QuickFix, TextEdit
from mir_analysis.ide.folding.foldable import draft_of, trusted_rules, why_not_foldable
from mir_analysis.ide.pressure.what_if import function_peaks, peak_changes, pressure_after
from mir_analysis.ir.text_edits import line_after
from mir_analysis.problems import Severity
from mir_analysis.queries import Query
from mir_analysis.snapshot import Document
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.text import Span
from mir_analysis.unit import Unit

#: The code of a hint is this and its rule. `diagnostics.disabled` takes either form.
HINT_CODE = "fold"

_MOST_HINTS = 500
# Past this, replacing the whole body is cheaper than replacing each line.
_MOST_SINGLE_EDITS = 500


class Folded(NamedTuple):
    """`skipped` says why nothing was tried, if so."""

    name: str | None
    count_: int
    edits: list[TextEdit]
    skipped: str | None = None


def fold_function(document: Document, unit: Unit, rules: Sequence[str] = (*RULES,)) -> Folded:
    draft = draft_of(unit)
    if draft is None:
        return Folded(unit.name, 0, [], why_not_foldable(unit))
    count = fold_all(draft, trusted_rules(unit, rules))
    return Folded(unit.name, count, _placed(document, unit, draft))


def fold_hints(document: Document) -> Iterator[Diagnostic]:
    """One on each instruction that has a fold, up to a limit for each function."""
    disabled = document.options.disabled
    shown = [rule for rule in RULES if disabled.isdisjoint([HINT_CODE, f"{HINT_CODE}-{rule}"])]
    for unit in with_checkpoints(document.units) if shown and document.is_mir else ():
        with contained():
            for span, rule, title in _hints(unit):
                if rule in shown:
                    place, code = document.locate(span, unit), f"{HINT_CODE}-{rule}"
                    yield Diagnostic(place, Severity.HINT, code, title, unit.name)


def folds_on_line(document: Document, line: int) -> Iterator[QuickFix]:
    unit = document.unit_at(line)
    draft = draft_of(unit) if unit else None
    if unit is None or draft is None:
        return
    for index in unit.chunks_between(line, line):
        for number in draft.function.on_row(index, line - unit.chunk_line(index)):
            for _, fold in folds_at(draft, number, trusted_rules(unit, RULES)):
                if trial := draft_of(unit):
                    trial.apply(fold)
                    yield _action(document, unit, trial, fold.title)


def has_folds(unit: Unit) -> bool:
    with contained():
        return bool(_hints(unit))
    return False


def all_in_function(document: Document, unit: Unit) -> QuickFix | None:
    draft = draft_of(unit)
    count = fold_all(draft, trusted_rules(unit, RULES)) if draft else 0
    title = (
        f"Apply all {count} folds in this function" if count > 1 else "Apply this function's fold"
    )
    return _action(document, unit, draft, title) if draft and count else None


def all_in_file(document: Document) -> QuickFix | None:
    folded = [fold_function(document, unit) for unit in document.units]
    count = sum(each.count_ for each in folded)
    title = f"Apply all {count} folds in this file" if count > 1 else "Apply this file's fold"
    return QuickFix(title, tuple(edit for each in folded for edit in each.edits)) if count else None


def _hints(unit: Unit) -> list[tuple[Span, str, str]]:
    # The function stays the same when only the `|` of `body: |` is edited.
    return _find_hints(unit) if unit.section.has_literal_body else []


@Query
def _find_hints(unit: Unit) -> list[tuple[Span, str, str]]:
    is_ssa = unit.facts.properties.is_ssa
    # Outside SSA form, only a copy of a register to itself gets a hint.
    may_fold = is_ssa or any(map(_may_copy_to_itself, unit.function.chunks))
    draft = draft_of(unit) if may_fold else None
    if draft is None:
        return []
    hints = []
    rules = trusted_rules(unit, RULES)
    for number, instr in enumerate(draft.function.instructions):
        is_candidate = is_ssa or (instr.opcode == "COPY" and instr.results == instr.inputs)
        if is_candidate and (found := dict(folds_at(draft, number, rules))):
            # That an instruction is unused is the first thing to know about it.
            rule = DEAD_INSTRUCTION if DEAD_INSTRUCTION in found else next(iter(found))
            hints.append((instr.origin.span, rule, found[rule].title))
            if len(hints) == _MOST_HINTS:
                break
    return hints


@per_chunk
def _may_copy_to_itself(chunk: Chunk) -> bool:
    # A sketch has the virtual registers, padded with "", and its sample the physical ones.
    return any(
        len({("" if op.is_virtual else op.name, op.subreg) for op in node.operands}) == 1
        for _, names, sample in chunk.sketches
        if names[0] == names[1] and (node := sample.instruction).opcode == "COPY"
    )


def _placed(document: Document, unit: Unit, draft: Draft) -> list[TextEdit]:
    return [TextEdit(document.locate(span, unit), text) for span, text in edits_of(draft)]


def _action(document: Document, unit: Unit, draft: Draft, title: str) -> QuickFix:
    rows = {
        draft.function.row(old): [line_after(old.origin, new) or ""]
        for old, new in draft.rewriter.replaced.items()
    }
    after = pressure_after(unit, rows, _MOST_SINGLE_EDITS)
    if changes := peak_changes(function_peaks(unit.pressure), function_peaks(after)):
        title += f" (peak {', peak '.join(changes)})"
    return QuickFix(title, tuple(_placed(document, unit, draft)))

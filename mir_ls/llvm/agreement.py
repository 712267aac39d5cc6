"""An error that both we and llc report is shown once: in our words, with llc's as a note.

Guarded by tests/lsp/test_llc_on_save.py.
"""

from collections.abc import Iterable
from dataclasses import replace

from mir_analysis.ide.diagnostics import Diagnostic, Related
from mir_analysis.problems import Severity
from mir_analysis.verify.fields.calls import BAD_CALL_SITE, CALL_SITES_NEED_FLAG
from mir_ls.llvm.errors import CODE

# llc reports this error without a line.
_UNUSED_CALL_SITES = "call site info provided but not used"


def merged(
    ours: Iterable[Diagnostic], theirs: Iterable[Diagnostic], llc: str
) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """Our diagnostics with notes on what llc says of them, and those that only llc reports."""
    noted, rest = list(ours), []
    for refusal in theirs:
        index = _index_of_same(noted, refusal)
        if index is None:
            rest.append(refusal)
            continue
        own = noted[index]
        place = own.range if _is_unplaced(refusal) else refusal.range
        related = dict.fromkeys([*own.related, Related(place, f"{llc}: {refusal.message}")])
        noted[index] = replace(own, severity=Severity.ERROR, related=tuple(related))
    return noted, rest


def _index_of_same(ours: list[Diagnostic], refusal: Diagnostic) -> int | None:
    if refusal.code != CODE or refusal.severity is not Severity.ERROR:
        return None
    if _is_unplaced(refusal):
        codes = (BAD_CALL_SITE.name, CALL_SITES_NEED_FLAG.name)
        return next((n for n, own in enumerate(ours) if own.code in codes), None)
    line, column = refusal.range.start
    on_the_line = [
        (abs(own.range.start.column - column), index)
        for index, own in enumerate(ours)
        if own.range.start.line == line and _may_be_refused(own)
    ]
    return min(on_the_line)[1] if on_the_line else None


def _is_unplaced(refusal: Diagnostic) -> bool:
    return refusal.message.lower().startswith(_UNUSED_CALL_SITES)


def _may_be_refused(own: Diagnostic) -> bool:
    """Where the tables may not be the file's, an error that rests on them is a warning."""
    is_doubted = own.severity is Severity.WARNING and own.rests_on_tables
    return own.severity is Severity.ERROR or is_doubted

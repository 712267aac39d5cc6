"""Folds applied to a text, for the tests in folds/."""

from mir_analysis.folds.engine import RULES
from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.folding.actions import fold_function
from mir_analysis.snapshot import Document
from mir_ls.cli.rewriting import edited


def folded(text, *rules):
    """The new text and the number of folds. Folding must add no kind of diagnostic."""
    document = Document(text)
    results = [fold_function(document, unit, rules or [*RULES]) for unit in document.units]
    assert not any(result.skipped for result in results), diagnostics(document)
    new = edited(text, [edit for result in results for edit in result.edits])
    known = {entry.code for entry in diagnostics(document)}
    added = [entry for entry in diagnostics(Document(new)) if entry.code not in known]
    assert not added, f"{added}\n{new}"
    return new, sum(result.count_ for result in results)

"""Makes what LLVM printed into text that it loads, as Triton's `TRITON_SWAP_MIR` needs.

Guarded by tests/dump/test_triton.py.
"""

from mir_analysis.ide.diagnostics import QuickFix, TextEdit, dag_removal
from mir_analysis.snapshot import Document
from mir_analysis.target.backend import backend_of


def repair(document: Document) -> QuickFix | None:
    """One change for the whole file. None if it has neither a DAG nor a misprint."""
    respelt = [
        TextEdit(document.locate(span, unit), text)
        for unit in document.units
        if not unit.section.is_dump
        for problem in unit.problems
        if problem.is_misprint
        for span, text in problem.fixes[0].edits
    ]
    cuts = [dag_removal(document, heading) for heading in document.dag_headings]
    steps = ["remove the scheduling DAG"] if cuts else []
    if respelt:
        narrowed = narrowed_implicits(document).items()
        steps += [f"change each implicit `{part}` to `{whole}`" for whole, part in narrowed]
    if not steps:
        return None
    return QuickFix(f"Repair for LLVM: {' and '.join(steps)}", (*respelt, *cuts))


def narrowed_implicits(document: Document) -> dict[str, str]:
    """The registers of which LLVM prints only a part, on any of the document's targets."""
    narrowed: dict[str, str] = {}
    for unit in document.units:
        if target := unit.context.target:
            narrowed.update(backend_of(target).narrowed_implicits(target))
    return narrowed

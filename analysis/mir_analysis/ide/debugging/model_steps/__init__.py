"""A function's way through mir-ls's own folds and allocator, as steps for a debugger.

Invariant: each step's text loads if the input does, and the last is what folding the function
and then allocating it gives. Guarded by tests/ide/test_model_steps.py.
"""

from collections.abc import Sequence

from mir_analysis.ide.debugging.model_steps.allocating import allocation_steps
from mir_analysis.ide.debugging.model_steps.folding import fold_steps
from mir_analysis.ide.debugging.model_steps.register_file import Holding, Occupant, RegisterFile
from mir_analysis.ide.debugging.model_steps.step import ModelStep, text_of, title
from mir_analysis.ide.folding.foldable import why_not_foldable
from mir_analysis.snapshot import Document
from mir_analysis.unit import Unit

__all__ = ["Holding", "ModelStep", "Occupant", "RegisterFile", "model_steps"]


def model_steps(document: Document, unit: Unit) -> Sequence[ModelStep]:
    """From `input` to `allocated`, or to `stopped`. Later edits to the document change nothing."""
    text, obstacle = text_of(document.lines), why_not_foldable(unit)
    reason = "The function as written."
    if obstacle:
        reason += f" It is not folded: {obstacle}."
    line = unit.section.body_line if unit.function.blocks else unit.section.line
    steps = [ModelStep("input", title("input"), reason, line, lambda: text)]
    steps += fold_steps(document, unit)
    folded = steps[-1].text
    if len(steps) > 1:
        index, document = document.units.index(unit), Document(folded, document.options)
        unit = document.units[index]
    return [*steps, *allocation_steps(document, unit, folded)]

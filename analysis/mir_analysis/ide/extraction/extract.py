"""One function as a file of its own, with a RUN line and only what the function needs.

The text is cut down and never printed afresh, so it stays in the syntax of its release.

Guarded by tests/ide/test_extraction.py, and measured against llc by conformance/extraction.py.
"""

from typing import NamedTuple

from mir_analysis.ide.diagnostics import TextEdit
from mir_analysis.ide.dumps.conversion import convert
from mir_analysis.ide.edits import edited_lines
from mir_analysis.ide.extraction.body import cut_body, without_checks
from mir_analysis.ide.extraction.command import run_line_for
from mir_analysis.ide.extraction.fields import needed_fields
from mir_analysis.ide.extraction.module import needed_ir
from mir_analysis.ide.strip_defaults import strip_defaults
from mir_analysis.snapshot import Document
from mir_analysis.syntax.outline import Section, outline
from mir_analysis.text import Unreadable
from mir_analysis.unit import Unit


class Extracted(NamedTuple):
    """`notes` say what was dropped that some pass may read."""

    text: str
    notes: tuple[str, ...] = ()


def extract(document: Document, unit: Unit, *, keep_ir: bool = False) -> Extracted:
    """With `keep_ir`, the function keeps its IR body, debug info and all that refers to them.

    Raises `Unreadable` if the function's fields are too broken to tell what it needs.
    """
    if unit.section.is_dump:
        text, dump_notes = convert(document, [unit])
        converted = Document(text, document.options)
        text, notes = extract(converted, converted.units[0], keep_ir=keep_ir)
        return Extracted(text, (*dump_notes, *notes))
    if not unit.name:
        raise Unreadable("this function has no `name:`")
    if error := next((p for p in unit.context.header.problems if p.is_error), None):
        line = document.locate(error.span, unit).start.line + 1
        raise Unreadable(f"`{unit.name}` has an error on line {line}: {error.message}")
    section = _tidied(document, unit)
    body, notes = without_checks(section.body.texts), ()
    reason = None if keep_ir else _why_ir_is_needed(unit, body)
    if reason:
        notes = (f"the IR is kept, since {reason}",)
    elif not keep_ir:
        body, notes = cut_body(body, unit.context.ir)
    keeps_ir = keep_ir or reason is not None
    fields = needed_fields(section, body, keeps_ir=keeps_ir)
    ir = needed_ir(unit.context, "\n".join([*fields, *body]), keeps_ir=keeps_ir)
    lines = [run_line_for(document, unit)]
    if ir:
        lines += ["--- |", *(f"  {line}".rstrip() for line in ir), "..."]
    lines += ["---", *fields]
    if body:
        lines += ["body: |", *body]
    return Extracted("\n".join([*lines, "...", ""]), notes)


def _tidied(document: Document, unit: Unit) -> Section:
    """The function without its default fields, and with what LLVM misprints put right."""
    edits = strip_defaults(document, unit)
    edits += (
        TextEdit(document.locate(span, unit), text)
        for problem in unit.problems
        if problem.is_misprint
        for span, text in problem.fixes[0].edits
    )
    return outline(edited_lines(document, edits)).sections[document.units.index(unit)]


def _why_ir_is_needed(unit: Unit, body: list[str]) -> str | None:
    if any("ir-block-address-taken" in line or "blockaddress(" in line for line in body):
        return "a block's address is taken"
    if any("EH_LABEL" in line or "landing-pad" in line for line in body):
        return "the function handles exceptions"
    if unit.context.header.field("calledGlobals").items:
        return "`calledGlobals` counts instructions, those for debugging too"
    return None

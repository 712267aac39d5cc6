"""Hover: a register's lanes, an index, a block, an opcode, a modifier, or the pressure there."""

from collections.abc import Callable
from typing import NamedTuple

from mir_analysis.ide.divergence.marks import describe_branch, describe_control, describe_value
from mir_analysis.ide.dumps.hover import dump_hover
from mir_analysis.ide.hovering.operands import describe_operand
from mir_analysis.ide.hovering.registers import describe_index, describe_register
from mir_analysis.ide.markdown import Linker, paragraphs
from mir_analysis.ide.moving.hover import describe_limits
from mir_analysis.ide.opcodes import describe_opcode
from mir_analysis.ide.pressure.tooltips import describe_block, hint_tooltip
from mir_analysis.ide.source.locations import source_hover
from mir_analysis.ide.waits.hover import describe_coverage
from mir_analysis.snapshot import Document
from mir_analysis.syntax.nodes import Instruction, LiveIns, Statement, Token
from mir_analysis.text import Position, Range, Span
from mir_analysis.unit import Unit

# In a longer function, hover on an opcode starts no analysis of the whole of it.
_MOST_LINES_TO_READ = 3_000


class Hover(NamedTuple):
    range: Range
    markdown: str


def hover(
    document: Document, position: Position, address: Callable[[Position], str] | None = None
) -> Hover | None:
    """`address` gives the URI of a place in the document. Without it there are no links."""
    if in_source := source_hover(document, position):
        return Hover(*in_source)
    if document.is_dump and (found := dump_hover(document, position, address)):
        return Hover(*found)
    line, column = position
    unit = document.unit_at(line)
    indices = unit.chunks_between(line, line) if unit else None
    if unit is None or not indices:
        return None

    def link(span: Span, text: str) -> str:
        return f"[{text}]({address(document.locate(span, unit).start)})" if address else text

    row = line - unit.chunk_line(indices[0])
    statements = unit.function.chunks[indices[0]].line(row).statements
    coverage = describe_coverage(document, unit, indices[0], row, link)
    for statement in statements:
        for token in statement.layout.tokens:
            if token.start <= column < token.end and (
                text := _describe(unit, indices[0], row, statement, token, link)
            ):
                place = Range(Position(line, token.start), Position(line, token.end))
                return Hover(place, paragraphs(text, coverage))
    if not statements or column < statements[0].layout.start:
        return None
    # Anywhere else on the line explains its hint, for editors whose hints have no tooltips.
    branch = describe_branch(unit, indices[0], row, link)
    for _, first, last in (each.layout.head for each in statements):
        name = document.lines[line][first:last]
        if first <= column < last and (opcode := unit.context.opcode(name)):
            is_short = len(unit.section.body.texts) <= _MOST_LINES_TO_READ
            limits = describe_limits(document, line, link, may_check=is_short or unit.is_checked)
            hint = hint_tooltip(document, line, by_source=is_short) or ""
            text = paragraphs(describe_opcode(opcode), limits, branch, coverage, hint)
            return Hover(Range(Position(line, first), Position(line, last)), text)
    text = paragraphs(branch, coverage, hint_tooltip(document, line) or "")
    start, end = statements[0].layout.start, statements[-1].layout.end
    return Hover(Range(Position(line, start), Position(line, end)), text) if text else None


def _describe(
    unit: Unit, index: int, row: int, statement: Statement, token: Token, link: Linker
) -> str | None:
    function = unit.function
    word = statement.line[token.start : token.end]
    if token.role in ("LABEL", "BLOCK"):
        found = function.block_numbered.get(int(word.split(".")[1]))
        if found is None:
            return None
        block = function.blocks[found]
        return paragraphs(describe_block(unit, block), describe_control(unit, block, link))
    if not isinstance(statement, Instruction | LiveIns):
        return None
    parts = enumerate(statement.layout.operands)
    position = next((i for i, part in parts if part.start <= token.start < part.end), None)
    if position is None:
        return None
    operand, meaning = statement.operands[position], ""
    if isinstance(statement, Instruction):
        meaning = describe_operand(unit.context, statement, position) or ""
    if token.role == "SUBREG_OPERAND":
        return describe_index(function, word.removeprefix("%subreg."), None)
    if token.role == "SUBREG":
        return describe_index(function, word, operand.name)
    if token.role in ("VIRTUAL", "PHYSICAL", "CLASS", "TYPE") and operand.token(
        "VIRTUAL", "PHYSICAL"
    ):
        lanes = describe_register(unit.liveness, index, row, statement, operand) or ""
        cause = describe_value(unit, operand.name, link) if operand.is_virtual else ""
        return paragraphs(lanes, cause, meaning)
    return meaning

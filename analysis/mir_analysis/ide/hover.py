"""Hover: a register's lanes, a subregister index, a block, or the pressure at an instruction."""

from typing import NamedTuple

from mir_analysis.ide.hints import describe_block, hint_tooltip
from mir_analysis.ide.register_hover import describe_index, describe_register
from mir_analysis.snapshot import Document
from mir_analysis.syntax.nodes import Instruction, LiveIns, Statement, Token
from mir_analysis.text import Position, Range
from mir_analysis.unit import Unit


class Hover(NamedTuple):
    range: Range
    markdown: str


def hover(document: Document, position: Position) -> Hover | None:
    line, column = position
    unit = document.unit_at(line)
    indices = unit.chunks_between(line, line) if unit else None
    if unit is None or not indices:
        return None
    row = line - unit.chunk_line(indices[0])
    statements = unit.function.chunks[indices[0]].line(row).statements
    for statement in statements:
        for token in statement.layout.tokens:
            if token.start <= column < token.end and (
                text := _describe(unit, indices[0], row, statement, token)
            ):
                return Hover(Range(Position(line, token.start), Position(line, token.end)), text)
    if not statements or column < statements[0].layout.start:
        return None
    # Anywhere else on the line explains its hint, for editors whose hints have no tooltips.
    text = hint_tooltip(document, line)
    start, end = statements[0].layout.start, statements[-1].layout.end
    return Hover(Range(Position(line, start), Position(line, end)), text) if text else None


def _describe(unit: Unit, index: int, row: int, statement: Statement, token: Token) -> str | None:
    function = unit.function
    word = statement.line[token.start : token.end]
    if token.role in ("LABEL", "BLOCK"):
        found = function.block_numbered.get(int(word.split(".")[1]))
        return None if found is None else describe_block(unit, function.blocks[found])
    if not isinstance(statement, Instruction | LiveIns):
        return None
    parts = zip(statement.layout.operands, statement.operands, strict=True)
    operand = next((op for part, op in parts if part.start <= token.start < part.end), None)
    if operand is None:
        return None
    if token.role == "SUBREG_OPERAND":
        return describe_index(function, word.removeprefix("%subreg."), None)
    if token.role == "SUBREG":
        return describe_index(function, word, operand.name)
    if token.role in ("VIRTUAL", "PHYSICAL", "CLASS", "TYPE") and operand.token(
        "VIRTUAL", "PHYSICAL"
    ):
        return describe_register(unit.liveness, index, row, statement, operand)
    return None

"""Semantic tokens for bodies. Their modifiers mark divergent registers and lane masks."""

from lsprotocol import types

from mir_analysis.ide.divergence.marks import register_marks
from mir_analysis.ide.highlighting import KINDS, Coloured, coloured_lines
from mir_analysis.text import Position
from mir_analysis.uniformity.states import ValueState
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.server import Server

LEGEND = types.SemanticTokensLegend(list(KINDS), ["divergent", "laneMask"])

_MODIFIERS = {ValueState.DIVERGENT: 1, ValueState.LANE_MASK: 2}
# Uniformity reads a whole function after each edit. Editors ask for a range to paint the screen at
# once, so past this many lines the modifiers come only with the whole document's tokens.
_LONG = 5000


def in_document(_: Server, buffer: Buffer, __: types.SemanticTokensParams) -> Json:
    return _encoded(buffer, 0, len(buffer.document.lines), with_marks=True)


def in_range(_: Server, buffer: Buffer, params: types.SemanticTokensRangeParams) -> Json:
    lines = params.range.start.line, params.range.end.line
    shown = (unit for unit in buffer.document.units_between(*lines) if unit.chunks_between(*lines))
    is_short = all(len(unit.section.body.texts) <= _LONG for unit in shown)
    return _encoded(buffer, *lines, with_marks=is_short)


def _encoded(buffer: Buffer, first_line: int, last_line: int, *, with_marks: bool) -> Json:
    document = buffer.document
    marks = register_marks(document, first_line, last_line) if with_marks else ()
    modifiers: dict[tuple[int, int], int] = {p.start: _MODIFIERS[state] for p, state in marks}
    data: list[int] = []
    last = 0
    for line, tokens in coloured_lines(document, first_line, last_line):
        sent = tokens if document.lines[line].isascii() else _in_units(buffer, line, tokens)
        column = 0
        for (place, _, _), (start, end, kind) in zip(tokens, sent, strict=True):
            modifier = 0 if kind else modifiers.get((line, place), 0)
            data += (line - last, start - column, end - start, kind, modifier)
            last, column = line, start
    return {"data": data}


def _in_units(buffer: Buffer, line: int, tokens: list[Coloured]) -> list[Coloured]:
    def units(column: int) -> int:
        return int(buffer.write_position(Position(line, column))["character"])

    return [(units(start), units(end), kind) for start, end, kind in tokens]

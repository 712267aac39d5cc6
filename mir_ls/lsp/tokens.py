"""Semantic tokens, which mark divergent registers and lane masks."""

from lsprotocol import types

from mir_analysis.ide.uniformity import register_marks
from mir_analysis.uniformity.states import State
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.server import Server

LEGEND = types.SemanticTokensLegend(["variable"], ["divergent", "laneMask"])

_MODIFIERS = {State.DIVERGENT: 1, State.LANE_MASK: 2}


def in_document(_: Server, buffer: Buffer, __: types.SemanticTokensParams) -> Json:
    return _encoded(buffer, 0, len(buffer.document.lines))


def in_range(_: Server, buffer: Buffer, params: types.SemanticTokensRangeParams) -> Json:
    return _encoded(buffer, params.range.start.line, params.range.end.line)


def _encoded(buffer: Buffer, first_line: int, last_line: int) -> Json:
    data: list[int] = []
    line = column = 0
    for (start, end), state in register_marks(buffer.document, first_line, last_line):
        character = buffer.write_position(start)["character"]
        step = character - column if start.line == line else character
        # A register's name is ASCII, so its length is the same in every encoding.
        data += (start.line - line, step, end.column - start.column, 0, _MODIFIERS[state])
        line, column = start.line, character
    return {"data": data}

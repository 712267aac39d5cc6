import pytest
from lsprotocol import types
from pygls.workspace import PositionCodec

from mir_analysis.snapshot import Options
from mir_analysis.text import Position, Range
from mir_ls.lsp.buffer import Buffer


def opened(text, encoding="utf-16"):
    item = types.TextDocumentItem("untitled:a", "mir", 0, text)
    return Buffer(item, Options(), PositionCodec(encoding))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
@pytest.mark.parametrize(("line", "nearest"), [(0, (0, 3)), (1, (1, 2)), (9, (1, 2))])
def test_a_position_past_the_end_is_the_end(encoding, line, nearest):
    assert opened("é😀x\nab", encoding).read_position(types.Position(line, 99)) == nearest


def test_only_the_protocols_line_ends_break_a_line():
    buffer = opened("a\f\u2028\x85b\nc")
    where = types.Range(types.Position(1, 0), types.Position(1, 1))
    buffer.change(types.TextDocumentContentChangePartial(where, "d"))
    assert buffer.document.lines == ["a\f\u2028\x85b", "d"]


def test_new_text_takes_the_documents_line_ends():
    start = Range(Position(0, 0), Position(0, 0))
    buffer = opened("a\r\nb")
    assert buffer.write_edit(start, "x\n")["newText"] == "x\r\n"
    buffer.change(types.TextDocumentContentChangeWholeDocument("a\nb"))
    assert buffer.write_edit(start, "x\n")["newText"] == "x\n"

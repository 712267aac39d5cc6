import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lsprotocol import types
from pygls.workspace import PositionCodec

from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.ide.pressure.hints import pressure_hints
from mir_analysis.snapshot import Options
from mir_analysis.text import Position, Range
from mir_ls.lsp.buffer import Buffer
from support import wrap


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


TEXT = wrap("""
    bb.0: ; é😀
      %0:vreg_64_align2 = /* 😀é€ */ IMPLICIT_DEF
      INLINEASM &"😀 é", 1, implicit %0.sub1, implicit $exce
      S_ENDPGM 0, /* €😀 */ implicit %0.sub0 ; 😀
""")
PLACES = st.integers(TEXT.index("bb.0"), len(TEXT))
INSERTS = st.sampled_from(["", "é", "😀", "\n", "/* 😀€ */", "\n    S_NOP 0, implicit %0\n"])


def as_the_editor_counts(text, encoding):
    """Where the text ends, by Python's codecs and not by the server's."""
    codec, width = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2)}[encoding]
    return types.Position(text.count("\n"), len(text.rpartition("\n")[2].encode(codec)) // width)


def shown(buffer):
    document = buffer.document
    hints = pressure_hints(document, 0, len(document.lines))
    return (
        list(document.lines),
        [(buffer.write_range(entry.range), entry.message) for entry in diagnostics(document)],
        [(buffer.write_position(hint.position), hint.label) for hint in hints],
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@settings(max_examples=60, derandomize=True, deadline=None)
@given(series=st.lists(st.tuples(PLACES, st.integers(0, 12), INSERTS), min_size=1, max_size=6))
def test_any_series_of_edits_gives_what_a_fresh_open_gives(encoding, series):
    text, buffer = TEXT, opened(TEXT, encoding)
    for start, length, insert in series:
        shown(buffer)
        ends = [as_the_editor_counts(text[:end], encoding) for end in (start, start + length)]
        written = buffer.write_position(buffer.read_position(ends[0]))
        assert types.Position(**written) == ends[0]
        buffer.change(types.TextDocumentContentChangePartial(types.Range(*ends), insert))
        text = text[:start] + insert + text[start + length :]
    assert shown(buffer) == shown(opened(text, encoding))

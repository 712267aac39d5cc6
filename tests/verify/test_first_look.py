"""Errors that are shown while a long function is still being verified."""

import sys
from unittest.mock import Mock

import pytest
from lsprotocol import types
from pygls.workspace import PositionCodec
from raw_client import client_of

from codes import all_codes, example_file
from mir_analysis.cancel import Cancelled, interruptible
from mir_analysis.ide.diagnostics import LONG_FUNCTION_LINES, diagnostics, early_errors
from mir_analysis.snapshot import Document, Options
from mir_analysis.verify.first_look import first_errors
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.diagnostics import diagnostics_of
from mir_ls.lsp.server import Server
from support import wrap

WRONG_CLASS = "%wrong:sreg_32 = S_MOV_B32 %0"


def long_function(*last, count=LONG_FUNCTION_LINES):
    adds = [f"%{n + 1}:vgpr_32 = V_ADD_U32_e32 {n}, %{n}, implicit $exec" for n in range(count)]
    lines = ["%0:vgpr_32 = IMPLICIT_DEF", *adds, *last, "S_ENDPGM 0"]
    return Document(wrap("bb.0:\n" + "".join(f"  {line}\n" for line in lines)))


def test_an_error_is_found_before_the_function_is_verified():
    document = long_function(WRONG_CLASS)
    early = early_errors(document)
    assert [entry.code for entry in early] == ["register-class"]
    assert not document.units[0].is_checked
    assert diagnostics(document) == early


def test_a_register_of_the_wrong_class_is_found_among_many_such_instructions():
    document = long_function(
        "%s:sreg_32 = IMPLICIT_DEF", "%9000:sreg_32 = COPY %s",
        "%9001:vgpr_32 = V_ADD_U32_e32 1, %9000, implicit $exec",
    )  # fmt: skip
    early = early_errors(document)
    assert len(early) == 1
    assert diagnostics(document) == early


@pytest.mark.parametrize("unfinished", ["%0:vgp", "%1:sreg_32 = IMPLICIT_DEF", "S_NO 0"])
def test_nothing_is_early_beside_a_line_that_llc_cannot_parse(unfinished):
    assert early_errors(long_function(unfinished, WRONG_CLASS)) == []


def test_nothing_is_early_beside_a_register_with_two_types():
    """The sizes in the last copy are right, by the type that was meant."""
    document = long_function(
        "%a:_(s32) = G_IMPLICIT_DEF", "%b:_(s64) = G_IMPLICIT_DEF", "S_NOP 0, implicit %a(s32)",
        "S_NOP 0, implicit %b(s32)", "$vgpr0 = COPY %b",
    )  # fmt: skip
    assert early_errors(document) == []
    assert [entry.code for entry in diagnostics(document)] == ["type-conflict"]


def test_a_short_function_is_simply_verified():
    assert early_errors(long_function(WRONG_CLASS, count=10)) == []


def test_the_whole_verification_confirms_every_early_error():
    confirmed = 0
    for code in all_codes():
        for unit in Document(example_file(code)).units:
            early = first_errors(unit.facts)
            places = {p.span for p in unit.problems}
            places |= {note.span for p in unit.problems for note in p.notes}
            assert {problem.span for problem in early} <= places, code.name
            confirmed += len(early)
    assert confirmed > 30


def test_the_whole_list_is_the_last_word_after_an_interruption():
    """It equals the early list here, and the server publishes no list twice."""
    text = "\n".join(long_function(WRONG_CLASS).lines)
    text += text[text.index("---") :].replace("name: f", "name: g")
    buffer = Buffer(
        types.TextDocumentItem("untitled:a", "mir", 0, text), Options(), PositionCodec()
    )
    server, published, sent = Mock(), [], []
    server._diagnose, server._publish = diagnostics_of, lambda _, found: published.append(found)
    with pytest.raises(Cancelled), interruptible(lambda: buffer.document.units[0].is_checked):
        Server._diagnose_now(server, buffer, sent)
    Server._diagnose_now(server, buffer, sent)
    assert [len(found) for found in published] == [2]


def test_the_server_sends_the_early_error_on_opening_only():
    """Only the whole verification finds the undefined register."""
    text = "\n".join(long_function(WRONG_CLASS, "S_NOP 0, implicit %missing:sreg_32").lines)
    with client_of([sys.executable, "-m", "mir_ls.cli", "serve"]) as client:
        client.start(text, options={"llc": {"enabled": False}})
        assert client.published() == (0, 1)
        assert client.published() == (0, 2)
        client.change(1, text.replace("name: f", "name: g"))
        while (found := client.published())[0] == 0:
            pass
        assert found == (1, 2)

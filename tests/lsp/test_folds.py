"""Fold hints and actions, over the protocol."""

import pytest
from lsprotocol import types

from mir_analysis.snapshot import Document
from mir_analysis.text import Position, Range
from support import wrap

BODY = "bb.0:\n  %k:sreg_32 = S_MOV_B32 5\n  %h:vgpr_32 = COPY %k\n  S_ENDPGM 0, implicit %h"
TEXT = wrap(BODY)
TWO = TEXT + TEXT.replace("name: f", "name: g")
COPY = 7


def applied(text, action):
    [change] = action.edit.document_changes
    document = Document(text)
    for edit in sorted(change.edits, key=lambda edit: edit.range.start, reverse=True):
        ends = (Position(end.line, end.character) for end in (edit.range.start, edit.range.end))
        document.edit(Range(*ends), edit.new_text)
    return "\n".join(document.lines)


async def start(editor, text, **options):
    """Visual Studio Code takes versioned edits, and resolves actions."""
    await editor.start(text, name="visual-studio-code", **options)
    return editor.find(COPY, "COPY", text)


async def test_a_fold_shows_as_a_hint_on_the_opcode(editor):
    place = await start(editor, TEXT)
    [hint] = await editor.diagnostics()
    assert (hint.range, hint.severity) == (place, types.DiagnosticSeverity.Hint)
    assert (hint.code, hint.message) == ("fold-immediate", "Set %h to 5 directly")


@pytest.mark.parametrize("code", ["fold", "fold-immediate"])
async def test_hints_can_be_turned_off_and_the_actions_stay(editor, code):
    place = await start(editor, TEXT, options={"diagnostics": {"disabled": [code]}})
    assert await editor.diagnostics() == []
    assert await editor.actions(place)


async def test_actions_at_the_cursor_in_the_function_and_in_the_file(editor):
    place = await start(editor, TEXT)
    editor.replace(None, TWO)
    actions = await editor.actions(place)
    assert [action.title for action in actions] == [
        "Set %h to 5 directly",
        "Apply all 2 folds in this function (peak SGPR 1 → 0)",
        "Apply all 4 folds in this file",
    ]
    assert {action.kind for action in actions} == {"refactor.rewrite"}
    assert {action.edit.document_changes[0].text_document.version for action in actions} == {1}
    texts = [applied(TWO, action) for action in actions]
    assert [(t.count("V_MOV_B32_e32 5"), t.count("S_MOV")) for t in texts] == [
        (1, 2),
        (1, 1),
        (2, 0),
    ]


async def test_nothing_is_folded_on_save_unless_asked_for_by_name(editor):
    place = await start(editor, TEXT)
    for kind in ("source", "source.fixAll", "quickfix"):
        assert await editor.actions(place, [kind]) == []
    [action] = await editor.actions(place, ["source.fold"])
    assert action.kind == "source.fold"
    assert "%k" not in applied(TEXT, action)


async def test_a_large_function_waits_for_resolve_which_refuses_a_stale_action(editor):
    text = TEXT.replace("    S_ENDPGM", "    S_NOP 0\n" * 1000 + "    S_ENDPGM")
    _, whole = await editor.actions(await start(editor, text), ["refactor.rewrite"])
    assert (whole.title, whole.edit) == ("Apply all folds in this function", None)
    assert "%k" not in applied(text, await editor.client.code_action_resolve_async(whole))
    editor.replace(None, "\n" + text)
    assert (await editor.client.code_action_resolve_async(whole)).edit is None

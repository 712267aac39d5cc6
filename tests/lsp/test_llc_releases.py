"""The user's llc has the last word in the editor, and tells the release."""

from lsprotocol import types

from stand_ins import LOADS_ANYTHING, stand_in
from support import wrap

FORKED = wrap("bb.0:\n  S_NOP 0, 1\n  S_ENDPGM 0")
ERROR, WARNING, _, HINT = types.DiagnosticSeverity


async def severities(editor):
    return [found.severity for found in await editor.diagnostics()]


async def test_an_overruled_error_stays_a_hint_while_the_user_types(editor, tmp_path):
    await editor.start(FORKED, options={"llc": {"path": stand_in(tmp_path, LOADS_ANYTHING)}})
    assert await severities(editor) == [ERROR]
    editor.client.text_document_did_save(types.DidSaveTextDocumentParams(editor.document))
    assert await severities(editor) == [HINT]
    editor.replace(None, "\n" + FORKED.replace("S_ENDPGM 0", "S_ENDPGM 0, 1"))
    assert await severities(editor) == [HINT, ERROR]
    editor.configure({"llc": {"enabled": False}})
    assert await severities(editor) == [ERROR, ERROR]


async def test_the_named_llc_gives_the_release_unless_it_is_switched_off(editor, tmp_path):
    llc = {"path": stand_in(tmp_path, "", version="24.0.0git")}
    await editor.start(FORKED, options={"llc": llc})
    # The tables are not those of 24, so what rests on them is only a warning.
    while await severities(editor) != [WARNING]:
        pass
    editor.configure({"llc": {"enabled": False}})
    assert await severities(editor) == [ERROR]

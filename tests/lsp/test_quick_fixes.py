"""The order of quick fixes."""

from lsprotocol import types

from navigating import opened


async def test_marking_undef_comes_after_every_other_fix(editor):
    body = "bb.0:\n  liveins: $vgpr0\n  ‸S_NOP 0, implicit $vgpr1\n  S_NOP 0, implicit $vgpr2"
    _, cursor, _ = await opened(editor, body)
    both = types.Range(cursor, types.Position(cursor.line + 1, 0))
    actions = await editor.actions(both, ["quickfix"])
    assert ["hides a lost value" in action.title for action in actions] == [False] * 2 + [True] * 2
    assert actions[-1].is_preferred is False

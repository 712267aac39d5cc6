"""Moves as code actions, over the protocol."""

from support import wrap

REORDER = "Reorder bb.0 for the least pressure, ignoring latency"


def block(count):
    made = [f"  %{n}:vgpr_32 = V_MOV_B32_e32 {n}, implicit $exec" for n in range(count)]
    return wrap("\n".join(["bb.0:", *made, *(f"  S_NOP 0, implicit %{n}" for n in range(count))]))


def new_texts(action):
    [change] = action.edit.document_changes
    return [edit.new_text for edit in change.edits]


async def moves(editor, text):
    await editor.start(text, name="visual-studio-code")
    return await editor.actions(editor.find(7, "V_MOV", text), ["refactor.move"])


async def test_a_small_block_has_every_effect_in_its_title(editor):
    actions = await moves(editor, block(2))
    assert [action.title for action in actions] == [
        "Move up past 1 instruction (peak unchanged)",
        "Sink to its first use, past 1 instruction (peak VGPR 2 → 1)",
        f"{REORDER} (peak VGPR 2 → 1)",
    ]
    assert "implicit %0\n    %1:vgpr_32 =" in new_texts(actions[1])[0]


async def test_a_large_block_is_reordered_only_when_the_action_is_resolved(editor):
    action = (await moves(editor, block(60)))[-1]
    assert (action.title, action.edit) == (REORDER, None)
    resolved = await editor.client.code_action_resolve_async(action)
    assert resolved.title == REORDER
    assert "implicit %30\n    %31:vgpr_32 =" in "\n".join(new_texts(resolved))

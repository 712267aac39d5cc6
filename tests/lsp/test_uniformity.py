"""Uniformity through the protocol."""

import re
from pathlib import Path

from lsprotocol import types

from editor import URI

TEXT = (Path(__file__).parents[1] / "uniformity/loop.mir").read_text()
LINES = TEXT.splitlines()


async def test_the_links_of_a_chain_lead_from_an_exit_phi_back_to_the_workitem_id(editor):
    await editor.start(TEXT)
    position, passed = editor.find(20, "%trips", TEXT).start, []
    while True:
        passed.append(re.match(r"[%\w]+", LINES[position.line][position.character :])[0])
        shown = (await editor.hover(position)).contents.value
        links = re.findall(rf"^- \[.*?\]\({URI}#L(\d+),(\d+)\)", shown, re.MULTILINE)
        if len(links) == 1:
            break
        position = types.Position(*(int(number) - 1 for number in links[-2]))
    assert passed == ["%trips", "G_BRCOND", "%more", "%limit", "%address", "%offset", "%id"]
    assert "llvm.amdgcn.workitem.id.x" in shown


async def test_divergent_registers_are_marked_and_follow_an_edit(editor):
    async def marked():
        params = types.SemanticTokensParams(editor.document)
        data = (await editor.client.text_document_semantic_tokens_full_async(params)).data
        line, column, words = 0, 0, set()
        for down, right, length, modifiers in zip(data[::5], data[1::5], data[2::5], data[4::5]):
            line, column = line + down, right if down else column + right
            assert modifiers in (0, 1)
            if modifiers:
                words.add(LINES[line][column : column + length])
        return words

    await editor.start(TEXT)
    assert await marked() == {"%id", "%offset", "%address", "%limit", "%more", "%trips"}
    assert (await editor.hints())[18].label == "divergent exit"
    editor.replace(editor.find(9, "workitem", TEXT), "workgroup")
    assert await marked() == set()

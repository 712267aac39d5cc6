"""Steps that the tests of the user's llc in an editor share."""

import asyncio


async def start(editor, text, program, **settings):
    options = {"llc": {"path": program, **settings}}
    await editor.start(text, options=options, name="visual_studio_code")
    await editor.diagnostics()


async def until(answer):
    async with asyncio.timeout(60):
        while not (found := answer()):
            await asyncio.sleep(0.01)
    return found


async def message(editor):
    await until(lambda: editor.client.messages)
    return editor.client.messages.pop(0).message


async def from_llc(editor):
    while not (found := [d for d in await editor.diagnostics() if d.source != "mir-ls"]):
        pass
    return found

"""The real server, as pytest-lsp's client sees it with the capabilities of real editors."""

import asyncio
import sysconfig
from pathlib import Path

import pytest
import pytest_lsp
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities

SERVE = [str(Path(sysconfig.get_path("scripts"), "mir-ls")), "serve", "--stdio"]
URI = "untitled:kernel"
KERNEL = Path(__file__).with_name("pair.mir").read_text(encoding="utf-8")
MOVE, END = 7, 9
UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Editor:
    def __init__(self, client):
        self.client = client
        self.document = types.TextDocumentIdentifier(URI)
        self.version = 0
        self.published = asyncio.Queue()
        self.refreshed = asyncio.Event()
        features = client.protocol.fm.features
        features[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS] = self.published.put_nowait
        features[types.WORKSPACE_INLAY_HINT_REFRESH] = lambda _: self.refreshed.set()
        features[types.WORKSPACE_CODE_LENS_REFRESH] = lambda _: None
        features[types.CLIENT_REGISTER_CAPABILITY] = lambda _: None

    async def start(self, text=KERNEL, encoding="utf-16", options=None, name="neovim@v0.11.0"):
        self.encoding = encoding
        capabilities = client_capabilities(name)
        capabilities.general = types.GeneralClientCapabilities(position_encodings=[encoding])
        result = await self.client.initialize_session(
            types.InitializeParams(capabilities, initialization_options=options)
        )
        assert result.capabilities.position_encoding == encoding
        item = types.TextDocumentItem(URI, "mir", self.version, text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def width(self, text):
        codec, size = UNITS[self.encoding]
        return len(text.encode(codec)) // size

    def find(self, line, word, text=KERNEL):
        start = self.width(text.splitlines()[line].partition(word)[0])
        end = start + self.width(word)
        return types.Range(types.Position(line, start), types.Position(line, end))

    def replace(self, where, text):
        self.version += 1
        change = (
            types.TextDocumentContentChangePartial(where, text)
            if where
            else types.TextDocumentContentChangeWholeDocument(text)
        )
        document = types.VersionedTextDocumentIdentifier(self.version, URI)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def configure(self, section):
        self.client.set_configuration(section, section="mir-ls")
        self.client.workspace_did_change_configuration(types.DidChangeConfigurationParams(None))

    async def diagnostics(self):
        async with asyncio.timeout(60):
            while (published := await self.published.get()).version != self.version:
                pass
        return list(published.diagnostics)

    async def hints(self, first=0, last=1000):
        lines = types.Range(types.Position(first, 0), types.Position(last, 0))
        params = types.InlayHintParams(self.document, lines)
        found = await self.client.text_document_inlay_hint_async(params)
        return {hint.position.line: hint for hint in found}

    async def hover(self, position):
        params = types.HoverParams(self.document, position)
        return await self.client.text_document_hover_async(params)

    async def lenses(self):
        found = await self.client.text_document_code_lens_async(types.CodeLensParams(self.document))
        return {lens.command.title: lens.command for lens in found}

    async def execute(self, command):
        params = types.ExecuteCommandParams(command.command, command.arguments)
        await self.client.workspace_execute_command_async(params)

    async def actions(self, where, only=None):
        params = types.CodeActionParams(self.document, where, types.CodeActionContext([], only))
        return list(await self.client.text_document_code_action_async(params))


@pytest_lsp.fixture(config=ClientServerConfig(server_command=SERVE))
async def client(lsp_client: LanguageClient):
    yield
    await lsp_client.shutdown_session()


@pytest.fixture
async def editor(client):
    return Editor(client)


@pytest.mark.parametrize("encoding", UNITS)
async def test_columns_after_wide_characters(editor, encoding):
    await editor.start(encoding=encoding)
    assert await editor.diagnostics() == []
    before = (await editor.hints())[MOVE]
    assert before.position.character == editor.width(KERNEL.splitlines()[MOVE])

    register = editor.find(END, "%0")
    hover = await editor.hover(register.start)
    assert hover.range.start == register.start
    assert "vreg_64" in hover.contents.value

    editor.replace(editor.find(END, "sub1"), "sub0_sub1")
    assert "2" in before.label
    assert "3" in (await editor.hints())[MOVE].label

    editor.replace(editor.find(END, "sub1"), "oops")
    [error] = await editor.diagnostics()
    assert error.severity == types.DiagnosticSeverity.Error
    assert error.range.end == editor.find(END, "oops_sub1", KERNEL.replace("sub1", "oops_sub1")).end


@pytest.mark.parametrize("name", ["neovim@v0.11.0", "visual-studio-code", "emacs"])
async def test_a_quick_fix_mends_a_misspelt_opcode(editor, name):
    await editor.start(name=name)
    opcode = editor.find(MOVE, "V_MOV_B32_e32")
    editor.replace(opcode, "V_MOV_B32_e23")
    [error] = await editor.diagnostics()
    assert error.range == opcode
    assert await editor.actions(editor.find(END, "%0")) == []
    assert await editor.actions(opcode, only=["refactor"]) == []

    fix, *_ = await editor.actions(opcode)
    assert list(fix.diagnostics) == [error]
    if editor.client.capabilities.workspace.workspace_edit.document_changes:
        [change] = fix.edit.document_changes
        assert change.text_document.version == editor.version
        [edit] = change.edits
    else:
        [edit] = fix.edit.changes[URI]
    editor.replace(edit.range, edit.new_text)
    assert await editor.diagnostics() == []


async def test_hints_cover_the_lines_asked_for(editor):
    await editor.start()
    assert set(await editor.hints(MOVE, MOVE + 1)) == {MOVE, MOVE + 1}


async def test_a_tooltip_is_resolved_unless_the_text_has_changed(editor):
    await editor.start()
    hint = (await editor.hints())[MOVE]
    assert hint.tooltip is None
    assert "%1" in (await editor.client.inlay_hint_resolve_async(hint)).tooltip.value
    editor.replace(editor.find(1, "---"), "\n---")
    assert (await editor.client.inlay_hint_resolve_async(hint)).tooltip is None


async def test_replacing_the_whole_text_and_closing(editor):
    await editor.start()
    editor.replace(None, KERNEL.replace("S_NOP", "S_NOPE").replace("\n", "\r\n"))
    assert [error.range.start.line for error in await editor.diagnostics()] == [MOVE + 1]
    editor.client.text_document_did_close(types.DidCloseTextDocumentParams(editor.document))
    editor.version = None
    assert await editor.diagnostics() == []
    assert await editor.hover(editor.find(END, "%0").start) is None


async def test_a_file_of_rust_gets_nothing(editor):
    await editor.start("// MIR for `main` after built\n\nfn main() -> () {\n    bb0: {\n    }\n}\n")
    assert await editor.diagnostics() == []
    assert await editor.hints() == {}


async def test_changed_settings_refresh_the_hints(editor):
    await editor.start(options={"hints": {"pressure": False}, "llc": {"enabled": False}})
    assert await editor.hints() == {}
    editor.configure({"hints": {"pressure": True}})
    await asyncio.wait_for(editor.refreshed.wait(), 60)
    assert MOVE in await editor.hints()
    assert editor.client.messages == []


async def test_a_wrong_setting_is_reported_once_and_the_others_hold(editor):
    text = KERNEL.replace("amdgcn-amd-amdhsa", "nonesuch")
    await editor.start(text, options={"target": {"triple": "amdgcn", "cpu": 900}})
    assert await editor.diagnostics() == []
    assert MOVE in await editor.hints()
    assert [shown.message for shown in editor.client.messages] == [
        "mir-ls.target.cpu is ignored: it must be a string, not 900."
    ]


@pytest.mark.parametrize("name", ["neovim@v0.11.0", "visual-studio-code"])
async def test_a_lens_switches_the_target(editor, name):
    await editor.start(KERNEL + "# RUN: llc -mtriple=x86_64 %s\n", name=name)
    assert await editor.diagnostics() == []
    await editor.execute((await editor.lenses())["View as x86_64"])
    assert "Target: x86_64 (RUN line)" in await editor.lenses()
    while not await editor.diagnostics():
        pass


async def test_a_lens_beats_the_settings_and_another_returns_to_them(editor):
    await editor.start(options={"target": {"cpu": "gfx90a"}})
    before = await editor.lenses()
    await editor.execute(before["View as amdgcn-amd-amdhsa gfx900"])
    lenses = await editor.lenses()
    assert "Target: amdgcn-amd-amdhsa gfx900 (RUN line)" in lenses
    await editor.execute(lenses["View as in your settings"])
    assert await editor.lenses() == before


async def test_wrong_arguments_to_the_command_are_refused(editor):
    await editor.start()
    for arguments in None, ["untitled:other", 1], [URI, 0], [URI, "1"]:
        with pytest.raises(JsonRpcException, match="takes an open document"):
            await editor.execute(types.Command("", "mir-ls.selectRun", arguments=arguments))
    assert editor.client.messages == []


async def test_disabling_a_code_takes_its_diagnostics_away(editor):
    await editor.start(KERNEL.replace("S_NOP", "S_NOPE"))
    [error] = await editor.diagnostics()
    editor.configure({"diagnostics": {"disabled": [error.code]}})
    while await editor.diagnostics():
        pass

"""A client of the real server, with the capabilities of real editors."""

import asyncio
import sysconfig
from pathlib import Path

from lsprotocol import types
from pytest_lsp import client_capabilities

SERVE = [str(Path(sysconfig.get_path("scripts"), "mir-ls")), "serve", "--stdio"]
URI = "untitled:kernel"
KERNEL = (Path(__file__).parent / "lsp/pair.mir").read_text(encoding="utf-8")
UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Editor:
    def __init__(self, client):
        self.client = client
        self.document = types.TextDocumentIdentifier(URI)
        self.version = 0
        self.published = asyncio.Queue()
        self.refreshed = asyncio.Event()
        self.lenses_changed = asyncio.Event()
        features = client.protocol.fm.features
        features[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS] = self.published.put_nowait
        features[types.WORKSPACE_INLAY_HINT_REFRESH] = lambda _: self.refreshed.set()
        features[types.WORKSPACE_CODE_LENS_REFRESH] = lambda _: self.lenses_changed.set()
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

    async def lenses(self, command="mir-ls.selectRun"):
        found = await self.client.text_document_code_lens_async(types.CodeLensParams(self.document))
        return {
            lens.command.title: lens.command for lens in found if lens.command.command == command
        }

    async def execute(self, command):
        params = types.ExecuteCommandParams(command.command, command.arguments)
        await self.client.workspace_execute_command_async(params)

    async def actions(self, where, only=None):
        params = types.CodeActionParams(self.document, where, types.CodeActionContext([], only))
        return list(await self.client.text_document_code_action_async(params))

"""A client that asks for every feature, and notes all that a server must never do."""

from collections.abc import Iterator

from benchmarks.editor import Editor, Json, whole_lines

Question = tuple[str, Json]

_CAPABILITIES = {
    "textDocument": {
        "inlayHint": {"resolveSupport": {"properties": ["tooltip"]}},
        "hover": {"contentFormat": ["markdown"]},
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}},
        "completion": {"completionItem": {"snippetSupport": True}},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "publishDiagnostics": {"versionSupport": True},
    }
}
_CANCELLED, _REFUSED = -32800, -32803
_ERROR = 1
_AT_A_POSITION = ("hover", "definition", "documentHighlight", "prepareRename")


class Client(Editor):
    def __init__(self) -> None:
        self.faults: list[str] = []
        self.cancelled = 0
        self._waiting: set[int] = set()
        self._latest: dict[str, Json] = {}
        super().__init__(_CAPABILITIES)

    def post(self, method: str, params: Json) -> int:
        self._waiting.add(number := super().post(method, params))
        return number

    def receive(self) -> Json:
        message = super().receive()
        if message.get("method") == "window/showMessage" and message["params"]["type"] == _ERROR:
            self._note(message["params"]["message"])
        elif message.get("method") == "textDocument/publishDiagnostics":
            self._latest[self.published["uri"]] = self.published
        elif "method" not in message:
            if message["id"] not in self._waiting:
                self._note(f"a reply to no request: {message}")
            self._waiting.discard(message["id"])
            code = message.get("error", {}).get("code")
            self.cancelled += code == _CANCELLED
            if code not in (None, _CANCELLED, _REFUSED):
                self._note(message["error"]["message"])
        return message

    def _note(self, fault: str) -> None:
        self.faults.append(f"{self.uri}, version {self.version}: {fault}")

    def await_replies(self) -> None:
        while self._waiting:
            self.receive()

    def diagnostics(self) -> list[Json]:
        """The diagnostics of the document's current version."""
        while self._latest.get(self.uri, {}).get("version") != self.version:
            self.receive()
        return list(self._latest[self.uri]["diagnostics"])

    def close(self) -> None:
        self.send(method="textDocument/didClose", params={"textDocument": {"uri": self.uri}})
        self.await_replies()
        self.version += 1

    def about_lines(self, first: int, last: int) -> Iterator[Question]:
        """The requests whose answer depends on the text alone."""
        for method in ("documentSymbol", "foldingRange", "semanticTokens/full"):
            yield self._question(method)
        for method in ("inlayHint", "semanticTokens/range"):
            yield self._question(method, range=whole_lines(first, last))

    def about_position(self, line: int, character: int) -> Iterator[Question]:
        at = {"line": line, "character": character}
        for method in (*_AT_A_POSITION, "completion", "signatureHelp"):
            yield self._question(method, position=at)
        yield self._question("references", position=at, context={"includeDeclaration": True})
        yield self._question("rename", position=at, newName="renamed")
        yield self._question("selectionRange", positions=[at])
        yield self._question(
            "codeAction", range={"start": at, "end": at}, context={"diagnostics": []}
        )
        data = {"uri": self.uri, "version": self.version}
        yield "inlayHint/resolve", {"position": at, "label": "", "data": data}

    def about_function(self, line: int) -> Iterator[Question]:
        yield self._question("codeLens")
        only = {"diagnostics": [], "only": ["source", "source.fold"]}
        yield self._question("codeAction", range=whole_lines(line, line), context=only)
        picture = {"command": "mir-ls.picture", "arguments": [self.uri, line]}
        yield "workspace/executeCommand", picture
        yield "workspace/symbol", {"query": "a"}

    def _question(self, method: str, **params: object) -> Question:
        return f"textDocument/{method}", {"textDocument": {"uri": self.uri}, **params}

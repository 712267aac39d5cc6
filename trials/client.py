"""A client that asks for every feature, and notes all that a server must never do."""

import time
from collections import Counter
from collections.abc import Iterator

from benchmarks.editor import Editor, Json, whole_lines
from trials.interpreter import TRIPPED

Question = tuple[str, Json]

_CAPABILITIES = {
    "textDocument": {
        "inlayHint": {"resolveSupport": {"properties": ["tooltip"]}},
        "hover": {"contentFormat": ["markdown"]},
        "codeAction": {
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}},
            "resolveSupport": {"properties": ["edit"]},
        },
        "completion": {"completionItem": {"snippetSupport": True}},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "publishDiagnostics": {"versionSupport": True},
    },
    "workspace": {"applyEdit": True},
    "experimental": {"mir-ls/showText": True},
}
_SETTINGS = {"mir-ls": {"hints": {"values": True, "operands": True}}}
RUN, SHOW_RUN, COMPARE = "mir-ls.runFunction", "mir-ls.showRun", "mir-ls.compareEdit"
#: The commands that need no llc, and leave the server's view of the text as it is.
_FOLLOWED = (
    *(RUN, SHOW_RUN, "mir-ls.showAllocation", "mir-ls.debugDifference"),
    *("mir-ls.extractFunction", "mir-ls.convertDump", "mir-ls.startTest"),
)
_SECONDS_BETWEEN_LOOKS = 0.05
_CANCELLED, _REFUSED = -32800, -32803
_ERROR = 1
_EXECUTE = "workspace/executeCommand"
_OFFERING = ("textDocument/codeAction", "textDocument/codeLens")
_AT_A_POSITION = ("hover", "definition", "documentHighlight", "prepareRename")


class Client(Editor):
    """While it `clicks`, it also resolves the actions and runs the commands that it is offered."""

    def __init__(self) -> None:
        self.faults: list[str] = []
        self.cancelled = 0
        self.clicks = True
        #: How often each request and command was sent.
        self.sent: Counter[str] = Counter()
        self._waiting: dict[int, str] = {}
        self._latest: dict[str, Json] = {}
        super().__init__(_CAPABILITIES)
        self.send(method="workspace/didChangeConfiguration", params={"settings": _SETTINGS})

    def send(self, **message: object) -> None:
        """`Editor` declines each of the server's requests. Here `receive` answers them."""
        if "result" not in message:
            super().send(**message)

    def post(self, method: str, params: Json) -> int:
        number = super().post(method, params)
        self._waiting[number] = method
        self.sent[params["command"] if method == _EXECUTE else method] += 1
        return number

    def receive(self) -> Json:
        message = super().receive()
        if "method" in message and "id" in message:
            super().send(id=message["id"], result=_answer(message))
        elif message.get("method") == "window/showMessage":
            text = message["params"]["message"]
            if message["params"]["type"] == _ERROR or TRIPPED.search(text):
                self._note(text)
        elif message.get("method") == "textDocument/publishDiagnostics":
            self._latest[self.published["uri"]] = self.published
        elif "method" not in message:
            if message["id"] not in self._waiting:
                self._note(f"a reply to no request: {message}")
            if self._waiting.pop(message["id"], None) in _OFFERING and self.clicks:
                self._click(message.get("result") or [])
            code = message.get("error", {}).get("code")
            self.cancelled += code == _CANCELLED
            if code not in (None, _CANCELLED, _REFUSED):
                self._note(message["error"]["message"])
        return message

    def _click(self, offers: list[Json]) -> None:
        """The first of each kind."""
        commands = {each["command"]["command"]: each for each in offers[::-1] if "command" in each}
        for name in filter(commands.__contains__, _FOLLOWED):
            self.post(*execute(name, *commands[name]["command"]["arguments"]))
        for action in {each["kind"]: each for each in offers[::-1] if "data" in each}.values():
            self.post("codeAction/resolve", action)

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

    def finished_runs(self) -> list[Json]:
        """Waits for the document's sample runs, and gives the lens of each."""
        self.await_replies()
        clicked, self.clicks = self.clicks, False
        while True:
            lenses = self.request(*self._question("codeLens")) or []
            runs = [lens for lens in lenses if lens["command"]["command"] == SHOW_RUN]
            if all(lens["command"]["title"] != "Running…" for lens in runs):
                self.clicks = clicked
                return runs
            time.sleep(_SECONDS_BETWEEN_LOOKS)

    def compare_with_saved(self, line: int) -> None:
        """Waits for the verdict. It is the next message, once no run can send one."""
        self.finished_runs()
        self.post(*execute(COMPARE, self.uri, line, "saved"))
        while True:
            message = self.receive()
            is_told = message.get("method") == "window/showMessage"
            if is_told and not message["params"]["message"].startswith("Comparing "):
                return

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
        for name in ("mir-ls.picture", RUN):
            yield execute(name, self.uri, line)
        yield "workspace/symbol", {"query": "a"}

    def _question(self, method: str, **params: object) -> Question:
        return f"textDocument/{method}", {"textDocument": {"uri": self.uri}, **params}


def execute(name: str, *arguments: object) -> Question:
    return _EXECUTE, {"command": name, "arguments": arguments}


def _answer(request: Json) -> Json | None:
    """Takes the first choice that is offered, and says that an edit was made."""
    if request["method"] == "window/showMessageRequest":
        return dict(request["params"]["actions"][0])
    return {"applied": True} if request["method"] == "workspace/applyEdit" else None

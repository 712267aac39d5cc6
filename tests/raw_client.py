"""A client that speaks plain JSON, and so can send what no library would."""

import json
import signal
import subprocess
from contextlib import contextmanager

DOCUMENT = {"uri": "untitled:a"}


class Client:
    def __init__(self, server):
        self.server = server
        self.notifications = []

    def write(self, body):
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.server.stdin.flush()

    def send(self, method, params=None, **more):
        self.write(
            json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        )

    def answer(self, request, result):
        self.write(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}).encode())

    def receive(self):
        length = int(self.server.stdout.readline().split()[1])
        self.server.stdout.readline()
        message = json.loads(self.server.stdout.read(length))
        if "method" in message:
            self.notifications.append(message)
        return message

    def reply(self):
        while "method" in (message := self.receive()):
            pass
        return message

    def ask(self, method, params=None):
        self.send(method, params, id="asked")
        reply = self.reply()
        assert reply["id"] == "asked"
        return reply["error"]["code"] if "error" in reply else reply["result"]

    def start(self, text="", process_id=None, capabilities=None, options=None):
        params = {"capabilities": capabilities or {}, "initializationOptions": options}
        assert self.ask("initialize", params | {"processId": process_id})["capabilities"]
        item = {**DOCUMENT, "languageId": "mir", "version": 0, "text": text}
        self.send("textDocument/didOpen", {"textDocument": item})

    def change(self, version, text):
        params = {
            "textDocument": {**DOCUMENT, "version": version},
            "contentChanges": [{"text": text}],
        }
        self.send("textDocument/didChange", params)

    def published(self):
        params = self.sent("textDocument/publishDiagnostics")["params"]
        return params["version"], len(params["diagnostics"])

    def sent(self, method):
        while (message := self.receive()).get("method") != method:
            pass
        return message

    def shown(self):
        return [
            n["params"]["message"]
            for n in self.notifications
            if n["method"] == "window/showMessage"
        ]

    def await_hang(self):
        assert self.server.stderr.readline() == b"hanging\n"


@contextmanager
def client_of(command):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as server:
        # A reply that never comes ends the server, and with it the test.
        signal.signal(signal.SIGALRM, lambda *_: server.kill())
        signal.alarm(120)
        yield Client(server)
        signal.alarm(0)
        server.kill()

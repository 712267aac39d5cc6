"""Drives the real `mir-ls dap` as an editor does."""

import json
import subprocess
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

PATIENCE = 120


class Refused(Exception):
    pass


class Debugger:
    def __init__(self, mir_ls, env=None):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen([mir_ls, "dap"], env=env, **pipes)
        self.seen, self.stop = [], None
        self._unclaimed, self._inbox, self._numbers = [], SimpleQueue(), count(1)
        self._reader = Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        while header := self.process.stdout.readline():
            self.process.stdout.readline()
            self._inbox.put(json.loads(self.process.stdout.read(int(header.split()[1]))))
        self._inbox.put(None)

    def close(self):
        """Returns the exit status, and what was printed on standard error."""
        self.process.stdin.close()
        status = self.process.wait(PATIENCE)
        self._reader.join()
        with self.process.stdout, self.process.stderr:
            return status, self.process.stderr.read().decode()

    def write(self, body, header=None):
        self.process.stdin.write((header or b"Content-Length: %d\r\n\r\n" % len(body)) + body)
        self.process.stdin.flush()

    def send(self, command, /, **arguments):
        number = next(self._numbers)
        request = {"seq": number, "type": "request", "command": command, "arguments": arguments}
        self.write(json.dumps(request).encode())
        return number

    def _claim(self, is_wanted):
        while not (found := next(filter(is_wanted, self._unclaimed), None)):
            message = self._inbox.get(timeout=PATIENCE)
            assert message, "the adapter has ended"
            self.seen.append(message)
            self._unclaimed.append(message)
        self._unclaimed.remove(found)
        return found

    def response(self, number):
        response = self._claim(lambda message: message.get("request_seq") == number)
        if not response["success"]:
            raise Refused(response["message"])
        return response["body"]

    def ask(self, command, /, **arguments):
        return self.response(self.send(command, **arguments))

    def event(self, *names):
        return self._claim(lambda message: message.get("event") in names)

    @property
    def output(self):
        return "".join(m["body"]["output"] for m in self.seen if m.get("event") == "output")

    def launch(self, program, **arguments):
        self.ask("initialize", adapterID="mir-ls", supportsProgressReporting=True)
        self.event("initialized")
        self.ask("launch", program=str(program), **arguments)
        return self

    def break_on(self, *names, condition=None):
        points = [{"name": name, "condition": condition} for name in names]
        return self.ask("setFunctionBreakpoints", breakpoints=points)["breakpoints"]

    def break_at(self, path, text, **more):
        """On the first line that has this text."""
        lines = enumerate(Path(path).read_text("utf-8").split("\n"), 1)
        points = [{"line": next(number for number, line in lines if text in line), **more}]
        answer = self.ask("setBreakpoints", source={"path": str(path)}, breakpoints=points)
        return answer["breakpoints"][0]

    def go(self, command="configurationDone"):
        """Returns the name of the frame where it stops, or None at the end."""
        self.ask(command, threadId=1)
        event = self.event("stopped", "terminated")
        self.stop = event["body"]
        return self.frame["name"] if event["event"] == "stopped" else None

    def stops(self, command):
        """Until the session ends."""
        return list(iter(lambda: self.go(command), None))

    @property
    def frame(self):
        thread = (self.stop or {}).get("threadId", 1)
        return self.ask("stackTrace", threadId=thread)["stackFrames"][0]

    @property
    def path(self):
        return Path(self.frame["source"]["path"])

    @property
    def text(self):
        return self.path.read_text("utf-8")

    @property
    def line(self):
        return self.text.split("\n")[self.frame["line"] - 1].strip()

    def variables(self, *names):
        """The values under a scope, or under one of its variables."""
        found = self.ask("scopes", frameId=self.frame["id"])["scopes"]
        for name in names:
            reference = next(one["variablesReference"] for one in found if one["name"] == name)
            found = self.ask("variables", variablesReference=reference)["variables"]
        return {one["name"]: one["value"] for one in found}

    def evaluate(self, expression):
        return self.ask("evaluate", expression=expression)["result"]

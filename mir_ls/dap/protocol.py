"""The Debug Adapter Protocol's messages. Every request gets exactly one response.

One thread reads, and the main thread answers in order. The reader interrupts the work in hand,
at its next `cancel.checkpoint`, for `cancel`, `pause`, `terminate`, `disconnect` and the end of
the input.

Guarded by tests/dap/test_failures.py.
"""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http.client import HTTPException, parse_headers
from itertools import count
from queue import SimpleQueue
from threading import Thread
from typing import Any, BinaryIO

from mir_analysis.cancel import Cancelled, interruptible
from mir_analysis.faults import internal_error
from mir_analysis.ide.debugging.timeline.conditions import BadCondition
from mir_analysis.text import Unreadable
from mir_ls.dap.arguments import BadRequest, DapJson, optional
from mir_ls.llvm.process import Failure

Handler = Callable[[DapJson], DapJson | None]

MESSAGE_BYTES = 16 * 1024**2

_ENDINGS = ("disconnect", "terminate")
_SECONDS_BETWEEN_UPDATES = 0.25


class Connection:
    def __init__(self, stdin: BinaryIO, stdout: BinaryIO) -> None:
        self.shows_progress = False
        self._stdin, self._stdout = stdin, stdout
        self._numbers = count(1)
        # Holds requests, an error text for each malformed message, and None when the input ends.
        self._inbox: SimpleQueue[DapJson | str | None] = SimpleQueue()
        self._after_response: list[Callable[[], object]] = []
        self._current = 0
        self._is_resuming = False
        # The reader's thread writes these fields.
        self._cancelled: set[int] = set()
        self._last_pause = -1
        self._is_ending = False

    def serve(self, handlers: Mapping[str, Handler]) -> None:
        """Answers requests until `disconnect`, or the end of the input."""
        Thread(target=self._read, name="reader", daemon=True).start()
        with interruptible(self._should_stop):
            while (request := self._inbox.get()) is not None:
                if isinstance(request, str):
                    self.say(request, "stderr")
                    continue
                self._answer(request, handlers)
                if request["command"] == "disconnect":
                    return

    @property
    def is_ending(self) -> bool:
        return self._is_ending

    def afterwards(self, action: Callable[[], object]) -> None:
        """Runs `action` after the current response, for events that must follow it."""
        self._after_response.append(action)

    def event(self, name: str, **body: Any) -> None:
        self._send({"type": "event", "event": name, "body": body})

    def say(self, text: str, category: str = "console") -> None:
        self.event("output", category=category, output=text + "\n")

    @contextmanager
    def progress(self, title: str) -> Iterator[Callable[[str], None]]:
        """Yields a function that shows how far the work has come."""
        number, shown_at = str(self._current), time.monotonic()

        def report(event: str, **body: Any) -> None:
            if self.shows_progress:
                self.event(event, progressId=number, **body)

        def update(message: str) -> None:
            nonlocal shown_at
            if time.monotonic() - shown_at > _SECONDS_BETWEEN_UPDATES:
                shown_at = time.monotonic()
                report("progressUpdate", message=message)

        report("progressStart", title=title, cancellable=True)
        try:
            yield update
        finally:
            report("progressEnd")

    def _should_stop(self) -> bool:
        is_paused = self._is_resuming and self._last_pause > self._current
        return self._is_ending or is_paused or self._current in self._cancelled

    def _answer(self, request: DapJson, handlers: Mapping[str, Handler]) -> None:
        command, self._current = request["command"], request["seq"]
        response = {"type": "response", "request_seq": self._current, "command": command}
        try:
            if command not in handlers:
                raise BadRequest(f"mir-ls does not know the request {command!r}")
            body = handlers[command](optional(request, "arguments", dict) or {})
        except Cancelled:
            self._send(response | {"success": False, "message": "cancelled", "body": {}})
        except Exception as error:
            text = explained(error)
            # An editor reads `{name}` in a format as a variable.
            details = {"id": 1, "format": "{text}", "variables": {"text": text}}
            details["showUser"] = command in ("launch", "restart")
            self._send(response | {"success": False, "message": text, "body": {"error": details}})
        else:
            self._send(response | {"success": True, "body": body or {}})
        self._is_resuming = True
        while self._after_response:
            try:
                self._after_response.pop(0)()
            except Cancelled:
                pass
            except Exception as error:
                self.say(explained(error), "stderr")
        self._is_resuming = False

    def _send(self, message: DapJson) -> None:
        body = json.dumps({"seq": next(self._numbers), **message}).encode()
        # If the editor is gone, the reader will see that too.
        with suppress(OSError):
            self._stdout.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            self._stdout.flush()

    # On the reader's thread.

    def _read(self) -> None:
        try:
            while headers := parse_headers(self._stdin):
                size = int(headers.get("Content-Length", ""))
                if not 0 <= size <= MESSAGE_BYTES:
                    raise ValueError(size)
                self._receive(self._stdin.read(size))
        except (ValueError, HTTPException, OSError):
            self._inbox.put(f"A message needs a Content-Length of at most {MESSAGE_BYTES:,}.")
        finally:
            self._is_ending = True
            self._inbox.put(None)

    def _receive(self, body: bytes) -> None:
        try:
            message = json.loads(body)
        except (ValueError, RecursionError) as error:
            self._inbox.put(f"A message is not JSON: {error}")
            return
        match message:
            case {"command": str(command), "seq": int(number), "type": "request"}:
                self._is_ending |= command in _ENDINGS
                if command == "pause":
                    self._last_pause = number
                if command == "cancel":
                    self._cancel(message.get("arguments"))
                self._inbox.put(message)
            case _:
                self._inbox.put("A message is no request: it needs `type`, `seq` and `command`.")

    def _cancel(self, arguments: object) -> None:
        match arguments:
            case {"requestId": int(number)}:
                self._cancelled.add(number)
            case {"progressId": name} if name == str(number := self._current):
                self._cancelled.add(number)


def explained(error: Exception) -> str:
    if isinstance(error, BadRequest | Failure | BadCondition | Unreadable):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory"
    return internal_error(error)

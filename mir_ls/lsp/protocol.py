"""JSON-RPC through pygls, on our scheduler. Every request gets exactly one reply.

pygls alone leaves a request unanswered if its parameters are invalid, if its result cannot be
serialized, or after `shutdown`, and it cannot cancel a handler that has started. Its asyncio
reader is not used either: that changes thread three times for each message.

Guarded by tests/lsp/test_reliability.py.
"""

import json
import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Event, Thread
from typing import Any, BinaryIO
from uuid import uuid4

from cattrs import Converter
from lsprotocol import types
from pygls import exceptions, io_
from pygls.lsp.server import LanguageServer

from mir_analysis.cancel import Cancelled, checkpoint, interruptible
from mir_ls.lsp.pygls_internals import OpenedProtocol
from mir_ls.lsp.scheduler import Scheduler

Json = dict[str, Any]

_SECONDS_TO_FINISH = 5

_log = logging.getLogger(__name__)


class Protocol(OpenedProtocol):
    def __init__(self, server: LanguageServer, converter: Converter) -> None:
        super().__init__(server, converter)
        self.server, self.converter = server, converter
        self.scheduler = Scheduler()
        self._cancellations: dict[int | str, Event] = {}
        self._awaited: dict[str, Callable[[object], None]] = {}
        # We own the buffers. pygls would split the whole text again on each change.
        for method in (
            types.TEXT_DOCUMENT_DID_OPEN,
            types.TEXT_DOCUMENT_DID_CHANGE,
            types.TEXT_DOCUMENT_DID_CLOSE,
        ):
            del self.fm.builtin_features[method]
        # pygls would take a command's refusal of its arguments for a bug of ours.
        del self.fm.builtin_features[types.WORKSPACE_EXECUTE_COMMAND]
        self.fm.features[types.WORKSPACE_EXECUTE_COMMAND] = self._run_command

    def serve(self, stdin: BinaryIO, stdout: BinaryIO) -> int:
        """Serves until `exit` or the editor's end. The status is 0 only after a `shutdown`."""
        self._stdout = stdout
        # cattrs compiles its converters on first use, which would delay the first answers.
        for method in self.fm.features:
            self.converter.get_structure_hook(self.get_message_type(method))
        Thread(target=self._read, args=(stdin,), name="reader", daemon=True).start()
        with suppress(SystemExit, KeyboardInterrupt):
            self.scheduler.run()
        return 0 if self.is_shut_down else 1

    def stop_with(self, process_id: int) -> None:
        """Stop when that process ends, even if a child of it keeps our input open."""

        def watch() -> None:
            while _is_running(process_id):
                time.sleep(1)
            self._leave()

        # From inside a container, the editor's process cannot be seen at all.
        if os.name == "posix" and _is_running(process_id):
            Thread(target=watch, name="watcher", daemon=True).start()

    # On the reader's thread.

    def _read(self, stdin: BinaryIO) -> None:
        def unreadable(error: Exception, _: object) -> None:
            self.scheduler.submit(
                partial(self._refuse, None, exceptions.JsonRpcParseError.of(error))
            )

        try:
            io_.run(Event(), stdin, self, error_handler=unreadable)
        finally:
            self._leave()

    def _leave(self) -> None:
        """The editor is gone. A main thread that is stuck must not keep the process alive."""
        self.scheduler.stop()
        time.sleep(_SECONDS_TO_FINISH)
        os._exit(1)

    def structure_message(self, data: Json) -> Json:
        """Does nothing here. The main thread converts the message, and can answer if that fails."""
        return data

    def handle_message(self, message: Any) -> None:
        task: partial[None]
        keeps_text = False
        match message:
            case {"method": types.CANCEL_REQUEST, "params": {"id": int() | str() as request_id}}:
                if cancellation := self._cancellations.get(request_id):
                    cancellation.set()
                return
            case {"jsonrpc": "2.0", "method": str(method), "id": int() | str() as request_id}:
                keeps_text = method.startswith("textDocument/") or method.endswith("/resolve")
                cancellation = self._cancellations[request_id] = Event()
                task = partial(self._answer, message, cancellation)
            case {"jsonrpc": "2.0", "method": str()} if "id" not in message:
                task = partial(self._take_notice, message)
            case {"jsonrpc": "2.0", "id": int() | str() | None} if "method" not in message:
                task = partial(self._take_notice, message)
            case {"id": int() | str() as request_id}:
                task = partial(self._refuse, request_id, exceptions.JsonRpcInvalidRequest())
            case _:
                task = partial(self._refuse, None, exceptions.JsonRpcInvalidRequest())
        self.scheduler.submit(task, keeps_text=keeps_text)

    # On the main thread.

    def _answer(self, request: Json, cancellation: Event) -> None:
        try:
            with interruptible(cancellation.is_set):
                checkpoint()
                self._dispatch(request)
        except Cancelled:
            self._refuse(request["id"], exceptions.JsonRpcRequestCancelled())
        except exceptions.JsonRpcException as error:
            self._refuse(request["id"], error)
        except Exception as error:
            self.server.report_server_error(error, exceptions.FeatureRequestError)
            self._refuse(request["id"], exceptions.JsonRpcInternalError(repr(error)))
        finally:
            self._cancellations.pop(request["id"], None)

    def _take_notice(self, message: Json) -> None:
        """Handles a notification or a response, to which there is no reply."""
        try:
            self._dispatch(message)
        except exceptions.JsonRpcException as error:
            _log.debug("Ignored a message: %s", error)
        except Exception as error:
            self.server.report_server_error(error, exceptions.FeatureNotificationError)

    def _dispatch(self, message: Json) -> None:
        method = message.get("method")
        if method is not None:
            self._admit(method, is_request="id" in message)
        elif use := self._awaited.pop(message["id"], None):
            use(message.get("result"))
            return
        typed = super().structure_message(message)
        if method is None or method in self.fm.builtin_features:
            super().handle_message(typed)
            return
        # Our handlers are plain functions. pygls's futures would add 0.15 ms to each call.
        result = self.fm.features[method](typed.params)
        if "id" in message:
            self.send_reply(message["id"], result)

    def _run_command(self, params: types.ExecuteCommandParams) -> object:
        if params.command not in self.fm.commands:
            raise exceptions.JsonRpcInvalidParams(f"There is no command {params.command!r}")
        return self.fm.commands[params.command](*params.arguments or ())

    def _admit(self, method: str, is_request: bool) -> None:
        if method != types.EXIT:
            if self.is_shut_down:
                raise exceptions.JsonRpcInvalidRequest("The server has been shut down")
            if not self.is_initialized and method != types.INITIALIZE:
                raise exceptions.JsonRpcServerNotInitialized
        if method not in self.fm.features and method not in self.fm.builtin_features:
            raise exceptions.JsonRpcMethodNotFound.of(method)
        if is_request != (self.get_result_type(method) is not None):
            raise exceptions.JsonRpcInvalidRequest(f"{method} is another kind of message")

    def _refuse(self, request_id: int | str | None, error: exceptions.JsonRpcException) -> None:
        self.send_reply(request_id, None, error.to_response_error())

    def send_notification(self, method: str, params: Json) -> None:
        """Like `notify`, for parameters that are JSON already."""
        self.send_message({"jsonrpc": self.VERSION, "method": method, "params": params})

    def send_plain_request(
        self, method: str, params: Json, use: Callable[[object], None] = lambda _: None
    ) -> None:
        """Like `send_request`, with JSON both ways. `use` is given None if the client refuses."""
        request_id = str(uuid4())
        self._awaited[request_id] = use
        request = {"jsonrpc": self.VERSION, "id": request_id, "method": method, "params": params}
        self.send_message(request)

    def send_message(self, message: Any) -> None:
        """Raises on what cannot be serialized, so that the request gets an error as its reply."""
        body = json.dumps(message, default=self.as_json, check_circular=False).encode()
        try:
            self._stdout.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            self._stdout.flush()
        except OSError:
            self.scheduler.stop()


def _is_running(process_id: int) -> bool:
    try:
        os.kill(process_id, 0)
    except OSError:
        return False
    return True

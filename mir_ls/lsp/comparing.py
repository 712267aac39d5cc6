"""Compares a buffer with an earlier version on request, and debugs an input that tells them apart.

Invariant: a result is shown only for the text that it was computed from, and the user's file is
never written. Guarded by tests/lsp/test_comparing.py.
"""

from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.uris import to_fs_path

from mir_analysis.ide.comparing.editor_view import CODE
from mir_analysis.ide.running.sample_view import is_runnable
from mir_analysis.text import Unreadable
from mir_ls.comparison_job import ComparedEdit, EarlierVersion, compare_edit, has_text
from mir_ls.launches import NumpyMissing
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.commands import action, buffer_and_line, heading_at
from mir_ls.lsp.diagnostics import as_json
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.running import NEEDS_NUMPY
from mir_ls.lsp.server import Server
from mir_ls.lsp.showing import read_only_file, show_text
from mir_ls.reading import read_file, reason
from mir_ls.worker import Job, JobFailed

COMPARE = "mir-ls.compareEdit"
DEBUG = "mir-ls.debugDifference"
KIND = "mir-ls.compare"
#: A client that takes this notification starts the debugger with the launch configuration in it.
START_DEBUGGING = "mir-ls/startDebugging"

_Outcome = ComparedEdit | Unreadable | JobFailed


def register(server: Server) -> None:
    server.command(COMPARE)(_compare)
    server.command(DEBUG)(_debug)


def actions(buffer: Buffer, line: int) -> list[Json]:
    unit = heading_at(buffer, line)
    if not (unit and is_runnable(unit) and _path_of(buffer)):
        return []
    title = "Compare this function's results with the saved or committed version"
    return [action(title, KIND, COMPARE, buffer.uri, line)]


def debug_actions(buffer: Buffer, line: int, kind: str) -> list[Json]:
    _, differences = buffer.findings.get(CODE, ("", []))
    debug = action("Debug the input that shows this difference", kind, DEBUG, buffer.uri, line)
    return [
        debug | {"diagnostics": [as_json(buffer, found)]}
        for found in differences
        if found.range.start.line == line
    ]


def _path_of(buffer: Buffer) -> Path | None:
    path = to_fs_path(buffer.uri) if buffer.uri.startswith("file:") else None
    return Path(path) if path else None


def _compare(server: Server, *arguments: Any) -> None:
    buffer, line = buffer_and_line(server, COMPARE, arguments[:2])
    version, path, document = _version(arguments[2:]), _path_of(buffer), buffer.document
    if path is None:
        server.tell(types.MessageType.Info, "This text has no saved version to compare with.")
        return
    if not any(unit.name for unit in document.units):
        server.tell(types.MessageType.Info, "This text has no machine function to compare.")
        return
    unit, is_over = document.unit_at(line), Event()
    function = unit.name if unit else None

    def stop() -> None:
        if not is_over.is_set() and buffer.uri in server.buffers:
            server.tell(types.MessageType.Info, "The comparison stopped: the text has changed.")
        is_over.set()

    def receive(outcome: _Outcome) -> None:
        if not (is_over.is_set() or server.protocol.is_shut_down):
            is_over.set()
            _show(server, buffer, outcome, arguments)

    def done(outcome: _Outcome) -> None:
        server.protocol.scheduler.submit(partial(receive, outcome))

    buffer.at_next_change.append(stop)
    server.until_shutdown.callback(is_over.set)
    server.tell(types.MessageType.Info, f"Comparing {function or 'all functions'}…")
    compute = partial(compare_edit, path, version, function)
    server.worker.submit(Job(document.snapshot(), compute, done, cancelled=is_over))


def _version(rest: tuple[Any, ...]) -> EarlierVersion | None:
    match rest:
        case () | (None,):
            return None
        case (EarlierVersion.SAVED | EarlierVersion.GIT as name,):
            return EarlierVersion(name)
    raise JsonRpcInvalidParams("the version to compare with must be `saved` or `git`")


def _show(server: Server, buffer: Buffer, outcome: _Outcome, arguments: tuple[Any, ...]) -> None:
    if isinstance(outcome, JobFailed):
        server.report(outcome)
    elif isinstance(outcome, NumpyMissing) and server.client_takes(NEEDS_NUMPY):
        server.protocol.send_notification(NEEDS_NUMPY, {"command": COMPARE, "arguments": arguments})
    elif isinstance(outcome, Unreadable):
        server.tell(types.MessageType.Error, f"mir-ls: {outcome}")
    else:
        found = [difference.diagnostic for difference in outcome.differences]
        buffer.differing_inputs = {
            each.diagnostic.range.start.line: (each.diagnostic.function or "", each.launch)
            for each in outcome.differences
        }
        server.add_findings(buffer, CODE, "mir-ls", found)
        kind = types.MessageType.Info if outcome.is_same else types.MessageType.Warning
        server.tell(kind, outcome.message)


def _debug(server: Server, *arguments: Any) -> None:
    buffer, line = buffer_and_line(server, DEBUG, arguments)
    path, options = _path_of(buffer), buffer.document.options
    if path is None or line not in buffer.differing_inputs:
        server.tell(types.MessageType.Info, "No difference is known on this line: compare again.")
        return
    function, launch = buffer.differing_inputs[line]
    if not server.client_takes(START_DEBUGGING):
        show_text(server, f"{path.name}.launch.json", launch)
        return
    try:
        program = _file_with_text(server, buffer, path)
        # A launch has 64-bit numbers, which JavaScript would round if they were in the message.
        launch_file = read_only_file(server, "input.launch.json", launch.encode())
    except OSError as error:
        server.tell(types.MessageType.Error, f"mir-ls cannot write the input: {reason(error)}")
        return
    configuration = {
        "name": "Step through the difference",
        "mode": "values",
        "program": str(program),
        "function": function,
        "input": str(launch_file),
        "stopOnEntry": True,
        "target": {key: value or "" for key, value in asdict(options.target).items()},
        "run": options.run,
        "tables": options.tables and str(options.tables),
        "llvmRelease": buffer.document.release.number,
    }
    given = {key: value for key, value in configuration.items() if value is not None}
    server.protocol.send_notification(START_DEBUGGING, given)


def _file_with_text(server: Server, buffer: Buffer, path: Path) -> Path:
    """The debugger reads a file, and saving would destroy the version that was compared with."""
    with suppress(Unreadable):
        if has_text(buffer.document, read_file(path)):
            return path
    text = "\n".join(buffer.document.lines)
    return read_only_file(server, path.name, text.encode(errors="replace"))

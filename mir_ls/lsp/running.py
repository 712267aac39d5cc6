"""Sample runs as lenses, hover, hints and commands. None of them waits for a run."""

from functools import partial
from typing import Any

from lsprotocol import types

from mir_analysis.ide.pressure.hints import Hint
from mir_analysis.ide.running import sample_view
from mir_analysis.ide.running.results import SampleRun
from mir_analysis.text import Range, Unreadable
from mir_analysis.unit import Unit
from mir_ls.launches import NumpyMissing
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.commands import buffer_and_line, command, lens
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.samples import SampleOutcome
from mir_ls.lsp.server import Server
from mir_ls.lsp.showing import show_text

RUN = "mir-ls.runFunction"
SHOW = "mir-ls.showRun"
CLEAR = "mir-ls.clearRun"
#: A client that takes this notification offers to install NumPy, and then runs the command again.
NEEDS_NUMPY = "mir-ls/needsNumpy"


def register(server: Server) -> None:
    server.command(RUN)(_run)
    server.command(SHOW)(_show)
    server.command(CLEAR)(_clear)


def lenses(server: Server, buffer: Buffer) -> list[Json]:
    """The lenses stand on the `body:` line, as the name may be far above the code."""
    found = []
    for unit in filter(sample_view.is_runnable, buffer.document.units):
        titles = {RUN: "Run"}
        if server.samples.follows(buffer, unit):
            title = _title(server.samples.of(buffer, unit))
            titles = {SHOW: title, RUN: "Run again", CLEAR: "Clear"}
        line = max(unit.section.body_line - 1, unit.section.name_line)
        found += [
            lens(line, command(text, name, buffer.uri, line)) for name, text in titles.items()
        ]
    return found


def describe(server: Server, buffer: Buffer, at: Range) -> str:
    unit = buffer.document.unit_at(at.start.line)
    if unit and isinstance(sample := server.samples.of(buffer, unit), SampleRun):
        return sample_view.describe_values(unit, sample, at)
    return ""


def hints(server: Server, buffer: Buffer, first_line: int, last_line: int) -> list[Hint]:
    return [
        hint
        for unit in buffer.document.units_between(first_line, last_line)
        if isinstance(sample := server.samples.of(buffer, unit), SampleRun)
        for hint in sample_view.value_hints(buffer.document, unit, sample, first_line, last_line)
    ]


def _run(server: Server, *arguments: Any) -> None:
    buffer, line = buffer_and_line(server, RUN, arguments)
    if unit := buffer.document.unit_at(line):
        server.samples.start(buffer, unit, partial(_first_outcome, server, buffer, unit))
    else:
        server.tell(types.MessageType.Info, "The cursor is in no machine function.")


def _first_outcome(server: Server, buffer: Buffer, unit: Unit, outcome: SampleOutcome) -> None:
    if isinstance(outcome, NumpyMissing):
        server.samples.stop(buffer, unit)
        if server.client_takes(NEEDS_NUMPY):
            again = {"command": RUN, "arguments": [buffer.uri, unit.section.name_line]}
            server.protocol.send_notification(NEEDS_NUMPY, again)
            return
    if isinstance(outcome, Unreadable):
        server.tell(types.MessageType.Error, f"mir-ls: {outcome}")
    elif isinstance(outcome, SampleRun) and outcome.result.line is not None:
        server.tell(types.MessageType.Warning, sample_view.sample_text(outcome).partition("\n")[0])


def _show(server: Server, *arguments: Any) -> None:
    buffer, line = buffer_and_line(server, SHOW, arguments)
    unit = buffer.document.unit_at(line)
    if not unit or not server.samples.follows(buffer, unit):
        server.tell(types.MessageType.Info, "This function has not been run.")
    elif isinstance(outcome := server.samples.of(buffer, unit), SampleRun):
        show_text(server, f"{unit.name or 'function'}.run.txt", sample_view.sample_text(outcome))
    else:
        server.tell(types.MessageType.Info, _title(outcome))


def _clear(server: Server, *arguments: Any) -> None:
    buffer, line = buffer_and_line(server, CLEAR, arguments)
    if unit := buffer.document.unit_at(line):
        server.samples.stop(buffer, unit)


def _title(outcome: SampleOutcome | None) -> str:
    if isinstance(outcome, SampleRun):
        return sample_view.sample_title(outcome)
    return "Running…" if outcome is None else f"Not run: {outcome}"

"""The lenses that run a RUN line, and their command."""

from pathlib import PurePosixPath
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from mir_ls.llvm import lit
from mir_ls.llvm.llc import Llc
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.commands import command, lens
from mir_ls.lsp.llc.runs import Run, Runs
from mir_ls.lsp.llc.views import function_at
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.server import Server

RUN = "mir-ls.runTest"


def lenses(server: Server, buffer: Buffer) -> list[Json]:
    document = buffer.document
    if not server.settings.llc or not document.run_lines:
        return []
    tests = lit.runnable_lines(document)
    found = [lens(line, command("Run", RUN, buffer.uri, line)) for line in tests]
    active = document.run_line.line if document.run_line else -1
    first = max((line for line in tests if line <= active), default=None)
    if first is not None and len(document.units) > 1:
        title = f"Run line {first + 1} on this function"
        lines = (unit.section.name_line for unit in document.units)
        found += (lens(line, command(title, RUN, buffer.uri, first, line)) for line in lines)
    return found


def run(runs: Runs, *arguments: Any) -> None:
    server = runs.server
    match arguments:
        case (str(uri), int(line)) if uri in server.buffers:
            unit = None
        case (str(uri), int(line), int(inside)) if uri in server.buffers:
            unit = function_at(server.buffers[uri], inside)
        case _:
            raise JsonRpcInvalidParams(
                f"{RUN} takes an open document's URI, a RUN line's line and, optionally, "
                "a line of a function"
            )
    buffer = server.buffers[uri]
    plan = lit.plan(buffer.document, line, PurePosixPath(uri).name, unit)
    what = f"RUN line {line + 1}" + (f" on {unit.name}" if unit else "")

    def use(llc: Llc, outcome: lit.Outcome) -> None:
        found = plan.diagnostics(llc, outcome, buffer.document)
        server.add_findings(buffer, RUN, str(llc), found)
        if found:
            place, why = found[0].range.start.line + 1, found[0].message.partition("\n")[0]
            message = f"mir-ls: {what} fails with {llc}, at line {place}: {why}"
            server.tell(types.MessageType.Warning, message)
        else:
            server.tell(types.MessageType.Info, f"mir-ls: {what} passes with {llc}.")

    release = buffer.document.release
    runs.start((uri, RUN), Run(what, release, plan.run, use, is_wanted=buffer.stays_the_same()))

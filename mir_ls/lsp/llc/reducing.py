"""The actions that reduce a failure, and their command.

`mir-ls reduce` does the work in a process of its own, so the server goes on answering.

Guarded by tests/lsp/test_reducing_actions.py.
"""

import json
import math
import os
import sys
from collections.abc import Sequence
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from mir_analysis.ide.running.sample_view import is_runnable
from mir_analysis.snapshot import Options
from mir_analysis.words import counted
from mir_ls.llvm import process
from mir_ls.llvm.llc import Llc
from mir_ls.llvm.process import Failure
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.commands import action
from mir_ls.lsp.llc.runs import Run, Runs
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.server import Server
from mir_ls.lsp.showing import show_text

REDUCE = "mir-ls.reduce"
KIND = "mir-ls.reduce"

_TITLES = {
    "crash": "Reduce while llc crashes",
    "verifier": "Reduce while the verifier complains",
    "differs": "Reduce while these passes change a value",
}
_FAILURES = (types.DiagnosticSeverity.Error, types.DiagnosticSeverity.Warning)


def actions(
    server: Server, buffer: Buffer, line: int, shown: Sequence[types.Diagnostic]
) -> list[Json]:
    """On a diagnostic, and on the RUN line, since a crash has no line of its own."""
    document = buffer.document
    if not (server.settings.llc and document.units) or document.is_dump:
        return []
    offers: dict[str, int | None] = {}
    if document.run_line and document.run_line.line == line:
        can_run = any(map(is_runnable, document.units))
        offers = {name: None for name in _TITLES if can_run or name != "differs"}
    of_other_programs = {entry.code for _, found in buffer.findings.values() for entry in found}
    for entry in shown:
        at = entry.range.start.line
        if str(entry.message).startswith("Bad machine code"):
            offers["verifier"] = at
        elif entry.severity in _FAILURES and entry.code not in (None, *of_other_programs):
            offers[str(entry.code)] = at
    return [
        action(_title(name), KIND, REDUCE, buffer.uri, name, *([] if at is None else [at]))
        for name, at in offers.items()
    ]


def reduce(runs: Runs, *arguments: Any) -> None:
    server = runs.server
    match arguments:
        case (str(uri), str(condition)) if uri in server.buffers:
            place = []
        case (str(uri), str(condition), int(line)) if uri in server.buffers and line >= 0:
            place = [f"--line={line + 1}"]
        case _:
            raise JsonRpcInvalidParams(
                f"{REDUCE} takes an open document's URI, a condition and, optionally, a line"
            )
    if not condition.replace("-", "").isalnum():
        raise Failure("only `mir-ls reduce` on the command line runs a script")
    document = server.buffers[uri].document
    text = "\n".join(document.lines)
    flags = [f"--while={condition}", *place, *_flags(document.options)]

    def work(llc: Llc, seconds: float) -> Json:
        limits = [f"--llc-path={llc.path}", f"--time-limit={math.ceil(seconds)}"]
        return _reduced(text, [*flags, *limits])

    def use(_: Llc, result: Json) -> None:
        show_text(server, "reduced.mir", result["text"])
        was = counted(result["instructions_before"], "instruction")
        sizes = f"reduced from {was} to {result['instructions']}"
        server.tell(types.MessageType.Info, f"mir-ls: {sizes}, while {result['failure']}.")

    runs.start((uri, REDUCE), Run(_title(condition), document.release, work, use))


def _title(condition: str) -> str:
    return _TITLES.get(condition, f"Reduce while mir-ls reports {condition}")


def _flags(options: Options) -> list[str]:
    values = {
        "mtriple": options.target.triple,
        "mcpu": options.target.cpu,
        "mattr": options.target.features,
        "run": options.run,
        "tables": options.tables,
        "llvm-release": options.release,
    }
    return [f"--{name}={value}" for name, value in values.items() if value is not None]


def _reduced(text: str, flags: Sequence[str]) -> Json:
    command = [sys.executable, "-P", "-m", "mir_ls.cli", "reduce", "-", "--format=json", *flags]
    # A cancelled reduction is killed, and cannot remove its own temporary files.
    with process.scratch_folder() as folder:
        variables = {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": str(folder)}
        finished = process.run(command, text, seconds=math.inf, variables=variables)
    if finished.status:
        said = finished.stderr.strip().rpartition("\n")[2].removeprefix("mir-ls: -: ")
        raise Failure(f"cannot reduce: {said or finished.crash}")
    result: Json = json.loads(finished.stdout)
    return result

"""The lenses that run a RUN line or the user's llvm-lit, and their commands."""

from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.uris import to_fs_path

from mir_analysis.text import BOM, Unreadable, split_lines
from mir_ls.llvm import lit, llvm_lit
from mir_ls.llvm.directives import read_directives
from mir_ls.llvm.llc import Llc
from mir_ls.llvm.process import Failure
from mir_ls.llvm.results import Result, result_of
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.commands import command, lens
from mir_ls.lsp.llc.runs import Run, Runs
from mir_ls.lsp.llc.views import function_at
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.server import Server
from mir_ls.reading import read_file

RUN = "mir-ls.runTest"
RUN_LIT = "mir-ls.runLit"


def lenses(server: Server, buffer: Buffer) -> list[Json]:
    document = buffer.document
    if not server.settings.llc or not document.is_mir or document.is_dump:
        return []
    try:
        directives = read_directives(document.lines)
    except Failure:
        return []
    tests = lit.runnable_lines(directives)
    found = [lens(line, command("Run", RUN, buffer.uri, line)) for line in tests]
    is_test_file = directives.scripts and buffer.uri.startswith("file:")
    if is_test_file and llvm_lit.find_lit(server.settings.llc_path):
        whole = command(f"Run with {llvm_lit.NAME}", RUN_LIT, buffer.uri)
        found.append(lens(directives.scripts[0].lines[0], whole))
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
    plan = lit.plan(buffer.document, line, Path(unquote(urlsplit(uri).path)).name, unit)
    whole = f"RUN line {plan.test.line + 1}"
    what = f"{whole} on {unit.name}" if unit else whole

    def use(llc: Llc, outcome: lit.LitOutcome) -> None:
        result = result_of(plan, llc, outcome, buffer.document)
        _forget_what_ran_again(buffer, whole, plan)
        _tell(server, buffer, what, str(llc), result)

    release = buffer.document.release
    runs.start((uri, what), Run(what, release, plan.run, use, is_wanted=buffer.stays_the_same()))


def _forget_what_ran_again(buffer: Buffer, whole: str, plan: lit.LitPlan) -> None:
    """llc may have been built anew. Other functions and other RUN lines keep their failures."""
    findings = buffer.findings
    if plan.part is None:
        for kind in [kind for kind in findings if kind.startswith(f"{whole} on ")]:
            del findings[kind]
    elif whole in findings:
        source, found = findings[whole]
        own = set[int]().union(*plan.part.lines)
        findings[whole] = source, [entry for entry in found if entry.range.start.line not in own]


def run_lit(runs: Runs, *arguments: Any) -> None:
    server = runs.server
    match arguments:
        case (str(uri),) if uri in server.buffers:
            buffer = server.buffers[uri]
        case _:
            raise JsonRpcInvalidParams(f"{RUN_LIT} takes an open document's URI")
    program = llvm_lit.find_lit(server.settings.llc_path)
    if program is None:
        raise Failure(f"there is no {llvm_lit.NAME} beside llc")
    path = _saved_file(buffer)

    def work(_: Llc, seconds: float) -> llvm_lit.LitReport:
        return llvm_lit.run_lit(program, path, seconds)

    def use(_: Llc, report: llvm_lit.LitReport) -> None:
        result = llvm_lit.result_of(report, path, buffer.document)
        _tell(server, buffer, "the test", llvm_lit.NAME, result)

    release = buffer.document.release
    started = Run(llvm_lit.NAME, release, work, use, is_wanted=buffer.stays_the_same())
    runs.start((uri, RUN_LIT), started)


def _saved_file(buffer: Buffer) -> Path:
    """The commands that run must be those that the user sees."""
    name = to_fs_path(buffer.uri)
    with suppress(Unreadable):
        if name and _lines(read_file(Path(name))) == _lines("\n".join(buffer.document.lines)):
            return Path(name)
    raise Failure(f"{llvm_lit.NAME} reads the file from the disk, so save it first")


def _lines(text: str) -> list[str]:
    return split_lines(text.removeprefix(BOM).rstrip())


def _tell(server: Server, buffer: Buffer, what: str, source: str, result: Result) -> None:
    server.add_findings(buffer, what, source, result.diagnostics)
    kind = types.MessageType.Info if result.is_good else types.MessageType.Warning
    server.tell(kind, f"mir-ls: {what} {result.words.removesuffix('.')}.")

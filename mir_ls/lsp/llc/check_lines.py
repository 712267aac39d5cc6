"""The command that updates a test's CHECK lines, and the actions that call it."""

from pathlib import Path
from typing import Any

from lsprotocol import types

from mir_analysis.ide.check_lines import function_around, has_filecheck, with_function_of
from mir_analysis.snapshot import Document
from mir_analysis.text import BOM, split_lines
from mir_analysis.unit import Unit
from mir_ls.llvm import lit, results
from mir_ls.llvm.llc import Llc
from mir_ls.llvm.process import Failure
from mir_ls.llvm.update_checks import SCRIPT, UpdatedTest, find_script, update_checks
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.commands import action, buffer_and_line, heading_at
from mir_ls.lsp.diagnostics import as_json
from mir_ls.lsp.llc.runs import Run, Runs
from mir_ls.lsp.llc.views import KIND, function_at
from mir_ls.lsp.previews import propose
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.server import Server

UPDATE = "mir-ls.updateChecks"


def actions(server: Server, buffer: Buffer, line: int) -> list[Json]:
    """On a RUN line, and above a function's body."""
    document, unit = buffer.document, heading_at(buffer, line)
    is_offered = unit or "RUN:" in document.lines[line]
    if server.settings.llc and is_offered and has_filecheck(document):
        return _offers(buffer, unit, KIND)
    return []


def fixes(buffer: Buffer, first_line: int, last_line: int, kind: str) -> list[Json]:
    """For a CHECK on these lines that failed in the last run of the test."""
    for source, findings in buffer.findings.values():
        for found in findings:
            line = found.range.start.line
            if found.code not in (lit.CODE, results.CODE) or not first_line <= line <= last_line:
                continue
            unit = function_around(buffer.document, line)
            # Outside a function, what llvm-lit reports need not be about a CHECK.
            if unit or found.code == lit.CODE:
                fixed = {"diagnostics": [as_json(buffer, found) | {"source": source}]}
                return [offer | fixed for offer in _offers(buffer, unit, kind)]
    return []


def _offers(buffer: Buffer, unit: Unit | None, kind: str) -> list[Json]:
    whole = action(_title(None), kind, UPDATE, buffer.uri)
    if unit is None or len(buffer.document.units) == 1:
        return [whole]
    return [action(_title(unit), kind, UPDATE, buffer.uri, unit.section.name_line), whole]


def _title(unit: Unit | None) -> str:
    return f"Update the CHECK lines of this {'function' if unit else 'file'}"


def update(runs: Runs, *arguments: Any) -> None:
    """Takes a URI and, to update only one function, a line of it."""
    server = runs.server
    is_whole = len(arguments) == 1
    buffer, line = buffer_and_line(server, UPDATE, (*arguments, 0) if is_whole else arguments)
    document = buffer.document
    unit = None if is_whole else function_at(buffer, line)
    if not has_filecheck(document):
        raise Failure("CHECK lines need a RUN line of the form `llc … -o - %s | FileCheck %s`")
    text = "\n".join(document.lines).removeprefix(BOM)
    named, root = server.settings.update_script, server.workspace.root_path
    # An untitled document has no folder.
    folder = document.folder or (Path(root) if root else None)

    def work(llc: Llc, seconds: float) -> UpdatedTest:
        return update_checks(find_script(named, folder, llc), llc, text, seconds)

    def use(_: Llc, updated: UpdatedTest) -> None:
        new = _new_lines(document, unit, updated.text)
        if updated.warnings:
            said = "; ".join(updated.warnings[:3])
            server.tell(types.MessageType.Warning, f"mir-ls: {SCRIPT} warns: {said}")
        if new != document.lines:
            propose(server, buffer, _title(unit), new)
        elif not updated.warnings:
            server.tell(types.MessageType.Info, f"mir-ls: {SCRIPT} changes nothing.")

    started = Run(SCRIPT, document.release, work, use, is_wanted=buffer.stays_the_same())
    runs.start((buffer.uri, UPDATE), started)


def _new_lines(document: Document, unit: Unit | None, updated: str) -> list[str]:
    # With its only function, a file also gets the script's note on the first line.
    if unit is None or len(document.units) == 1:
        return split_lines(BOM + updated if document.lines[0].startswith(BOM) else updated)
    lines = with_function_of(document, unit, Document(updated, document.options))
    if lines is None:
        raise Failure(f"{SCRIPT} has changed which functions the file has")
    return lines

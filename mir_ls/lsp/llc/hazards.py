"""What llc's hazard passes would add to a buffer, on request.

Guarded by tests/lsp/test_hazards.py.
"""

from typing import Any

from lsprotocol import types

from mir_analysis.words import counted
from mir_ls.llvm.hazards import CODE, NEEDS, has_hazard_passes, hazard_calls, hazards, lacks_cpu
from mir_ls.llvm.llc import Llc
from mir_ls.llvm.process import Failure
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.commands import action, buffer_and_line, heading_at
from mir_ls.lsp.llc.runs import Run, Runs
from mir_ls.lsp.llc.views import KIND
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.server import Server

FIND = "mir-ls.findHazards"


def actions(server: Server, buffer: Buffer, line: int) -> list[Json]:
    unit = heading_at(buffer, line)
    if not (server.settings.llc and unit and has_hazard_passes(unit)):
        return []
    return [action("Find this file's hazards with llc", KIND, FIND, buffer.uri, line)]


def find(runs: Runs, *arguments: Any) -> None:
    server = runs.server
    buffer, _ = buffer_and_line(server, FIND, arguments)
    calls = hazard_calls(buffer.document)
    if not calls:
        raise Failure(NEEDS)

    def work(llc: Llc, seconds: float) -> list[tuple[str, str]]:
        return [call.prints(llc, seconds) for call in calls]

    def use(llc: Llc, prints: list[tuple[str, str]]) -> None:
        found = hazards(buffer.document, calls, prints)
        server.add_findings(buffer, CODE, str(llc), found)
        count = sum(len(call.functions) for call in calls)
        hazards_found = counted(len(found), "hazard") if found else "no hazard"
        message = f"{llc} finds {hazards_found} in {counted(count, 'function')}."
        if lacks_cpu(buffer.document):
            message += " Most hazards depend on the CPU: name one in mir-ls.target.cpu."
        server.tell(types.MessageType.Info, message)

    release = buffer.document.release
    run = Run("Finding hazards with llc", release, work, use, is_wanted=buffer.stays_the_same())
    runs.start((buffer.uri, CODE), run)

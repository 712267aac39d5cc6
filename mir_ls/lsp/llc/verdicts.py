"""llc's verdict on a file that was saved."""

from lsprotocol import types

from mir_ls.llvm.errors import CODE
from mir_ls.llvm.llc import Llc
from mir_ls.llvm.process import Finished
from mir_ls.llvm.verdict import verdict, verdict_calls
from mir_ls.lsp.llc.figures import measure
from mir_ls.lsp.llc.runs import Run, Runs


def saved(runs: Runs, params: types.DidSaveTextDocumentParams) -> None:
    server = runs.server
    buffer = server.buffers.get(params.text_document.uri)
    calls = verdict_calls(buffer.document) if buffer and server.settings.llc else []
    if buffer is None or not calls:
        return

    def work(llc: Llc, seconds: float) -> list[Finished]:
        return [llc.run(*call, seconds=seconds) for call in calls]

    def use(llc: Llc, finished: list[Finished]) -> None:
        loads, found, buffer.overruled = verdict(llc, finished, buffer.document, buffer.overruled)
        server.add_findings(buffer, CODE, str(llc), found)
        if loads:
            measure(runs, buffer)

    release, is_wanted = buffer.document.release, buffer.stays_the_same()
    run = Run("Checking with llc", release, work, use, is_asked=False, is_wanted=is_wanted)
    runs.start((buffer.uri, CODE), run)

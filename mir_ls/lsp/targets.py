"""Code lenses that show the active target and release, and the command that switches it."""

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from mir_analysis.ide.targets import TargetLabel, release_label, target_labels
from mir_analysis.target.choice import TargetOverride
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.commands import command, lens
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.server import Server

SELECT_RUN = "mir-ls.selectRun"


def lenses(server: Server, buffer: Buffer, _: types.CodeLensParams) -> list[Json]:
    labels = target_labels(buffer.document)
    is_displaced = (
        buffer.document.options.run and server.settings.analysis.target != TargetOverride()
    )
    if labels and is_displaced:
        labels.append(TargetLabel(labels[0].line, "View as in your settings", None))
    if labels:
        labels.insert(1, labels[0]._replace(title=release_label(buffer.document)))
    return [
        lens(line, command(title, SELECT_RUN, buffer.uri, *([run] if run else [])))
        for line, title, run in labels
    ]


def select_run(server: Server, *arguments: Any) -> None:
    match arguments:
        case (str(uri),) if uri in server.buffers:
            server.select_run(server.buffers[uri], None)
        case (str(uri), int(run)) if uri in server.buffers and run > 0:
            server.select_run(server.buffers[uri], run)
        case _:
            raise JsonRpcInvalidParams(
                f"{SELECT_RUN} takes an open document's URI and, optionally, a RUN line's number"
            )

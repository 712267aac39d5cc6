"""An edit in the protocol's terms: with the document's version, where the client takes that."""

from mir_analysis.ide.diagnostics import QuickFix
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.server import Server


def workspace_edit(server: Server, buffer: Buffer, fix: QuickFix) -> Json:
    edits = [buffer.write_edit(edit.range, edit.text) for edit in fix.edits]
    if not server.client_can("workspace.workspace_edit.document_changes"):
        return {"changes": {buffer.uri: edits}}
    document = {"uri": buffer.uri, "version": buffer.version}
    return {"documentChanges": [{"textDocument": document, "edits": edits}]}

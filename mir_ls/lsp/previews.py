"""Shows an edit as a diff, and makes it if the user agrees and the text is still the same.

Guarded by tests/lsp/test_update_checks.py.
"""

from difflib import unified_diff

from lsprotocol import types

from mir_analysis.ide.check_lines import edit_between
from mir_analysis.ide.diagnostics import QuickFix
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.edits import workspace_edit
from mir_ls.lsp.server import Server
from mir_ls.lsp.showing import show_text

PREVIEW_EDIT = "mir-ls/previewEdit"

_APPLY, _DISCARD = "Apply", "Discard"


def propose(server: Server, buffer: Buffer, title: str, new: list[str]) -> None:
    """`new` has all the lines that the buffer would have."""
    old, is_current = buffer.document.lines, buffer.stays_the_same()
    edit = edit_between(old, new)

    def answered(is_accepted: object) -> None:
        if is_accepted is not True:
            return
        if is_current():
            apply_fix(server, buffer, QuickFix(title, (edit,)))
        else:
            message = "mir-ls: the text has changed since the preview, so ask for it again."
            server.tell(types.MessageType.Warning, message)

    question = f"{title}?"
    if server.client_takes(PREVIEW_EDIT):
        texts = {"before": "\n".join(old), "text": "\n".join(new)}
        params = {"prompt": question, "line": edit.range.start.line, **texts}
        server.protocol.send_plain_request(PREVIEW_EDIT, params, answered)
        return
    diff = unified_diff(old, new, "now", "proposed", lineterm="")
    show_text(server, "preview.diff", "\n".join(diff) + "\n")
    items = [types.MessageActionItem(_APPLY), types.MessageActionItem(_DISCARD)]
    server.window_show_message_request(
        types.ShowMessageRequestParams(types.MessageType.Info, question, items),
        lambda item: answered(item is not None and item.title == _APPLY),
    )


def apply_fix(server: Server, buffer: Buffer, fix: QuickFix) -> None:
    """Has the editor make the edit, as one step to undo."""

    def answered(reply: object) -> None:
        if not (isinstance(reply, dict) and reply.get("applied")):
            server.tell(types.MessageType.Warning, "mir-ls: the editor did not apply the edit.")

    params = {"label": fix.title, "edit": workspace_edit(server, buffer, fix)}
    server.protocol.send_plain_request(types.WORKSPACE_APPLY_EDIT, params, answered)

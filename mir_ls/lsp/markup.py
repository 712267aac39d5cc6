"""Markdown, or plain text for a client that does not ask for Markdown."""

from lsprotocol import types

from mir_analysis.ide.markdown import plain
from mir_ls.lsp.server import Server


def markup(server: Server, markdown: str) -> tuple[types.MarkupKind, str]:
    """In the format that the client prefers for hover. Tooltips have no capability of their own."""
    formats = server.client_can("text_document.hover.content_format") or ()
    preferred = next((each for each in formats if isinstance(each, types.MarkupKind)), None)
    if preferred is types.MarkupKind.Markdown:
        return preferred, markdown
    return types.MarkupKind.PlainText, plain(markdown)

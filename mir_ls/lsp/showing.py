"""Opens a text that the server made, so that no edit of the user's can be lost with it.

A client that takes `mir-ls/showText` gets the text itself. Any other gets a read-only file.

Guarded by tests/lsp/test_clients.py.
"""

import re
import shutil
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from lsprotocol import types

from mir_ls.lsp.server import Server

SHOW_TEXT = "mir-ls/showText"

_NAME_CHARACTERS = 100


def show_text(
    server: Server, file_name: str, text: str, line: int = 0, before: str | None = None
) -> None:
    """With the cursor on `line`, and as a diff from `before` where the client can.

    The name may come from a user's file: it is made harmless.
    """
    name = re.sub(r"[^\w.-]", "_", file_name, flags=re.ASCII)[-_NAME_CHARACTERS:]
    if server.client_takes(SHOW_TEXT):
        params = {"name": name, "text": text, "line": line, "before": before}
        server.protocol.send_notification(SHOW_TEXT, params)
        return
    try:
        path = read_only_file(server, name, text.encode(errors="replace"))
    except OSError as error:
        server.tell(types.MessageType.Error, f"mir-ls cannot write {name}: {error}")
        return
    if not server.client_can("window.show_document.support"):
        server.tell(types.MessageType.Info, f"The result is in {path}")
        return
    top = types.Position(line, 0)
    server.window_show_document(
        types.ShowDocumentParams(path.as_uri(), take_focus=True, selection=types.Range(top, top))
    )


def read_only_file(server: Server, name: str, content: bytes) -> Path:
    # A new folder each time, since an editor may still show the last file.
    path = Path(tempfile.mkdtemp(prefix="mir-ls-"), name)
    try:
        path.write_bytes(content)
        path.chmod(stat.S_IRUSR)
    except OSError:
        shutil.rmtree(path.parent, ignore_errors=True)
        raise
    server.until_shutdown.callback(_remove_if_untouched, path, content)
    return path


def _remove_if_untouched(path: Path, content: bytes) -> None:
    """The user may have forced a save, or saved a copy beside the file. Those stay."""
    with suppress(OSError):
        if path.read_bytes() == content:
            # Windows removes no read-only file.
            path.chmod(stat.S_IRUSR | stat.S_IWUSR)
            path.unlink()
            path.parent.rmdir()

"""Code actions as bare commands, for a client that takes no `CodeAction` literals."""

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.commands import command
from mir_ls.lsp.edits import stamp, stamped
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.server import Server

APPLY_EDIT = "mir-ls.applyEdit"


def for_client(server: Server, buffer: Buffer, actions: list[Json]) -> list[Json]:
    """An edit is left out if the client has no way to apply it."""
    if server.client_can("text_document.code_action.code_action_literal_support"):
        return actions
    commands = []
    for action in actions:
        if "edit" in action and server.client_can("workspace.apply_edit"):
            argument = stamp(buffer, label=action["title"], edit=action["edit"])
            commands.append(command(action["title"], APPLY_EDIT, argument))
        elif "command" in action:
            commands.append(action["command"])
    return commands


def apply_edit(server: Server, *arguments: Any) -> None:
    match arguments:
        case ({"label": str(label), "edit": dict(edit)} as argument,):
            buffer, _ = stamped(server, argument)
        case _:
            raise JsonRpcInvalidParams(f"{APPLY_EDIT} takes the argument that an action came with")
    if buffer is None:
        server.tell(types.MessageType.Info, "mir-ls: the text has changed, so ask for it again.")
        return
    server.protocol.send_plain_request(types.WORKSPACE_APPLY_EDIT, {"label": label, "edit": edit})

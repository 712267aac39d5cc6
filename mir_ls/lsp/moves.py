"""Moving instructions, as code actions."""

from lsprotocol import types

from mir_analysis.faults import contained
from mir_analysis.ide.moving.actions import movable_on, moves_of, reordering, reordering_title
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.edits import can_resolve, edit_action, stamp, stamped
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.server import Server

KIND = "refactor.move"

# Editors ask for actions at every move of the cursor. A block with more instructions than this
# is reordered only in `codeAction/resolve`.
_MOST_AT_ONCE = 100


def actions(server: Server, buffer: Buffer, line: int) -> list[Json]:
    offered: list[Json] = []
    with contained():
        if found := movable_on(buffer.document, line):
            unit, code, _ = found
            offered += [edit_action(server, buffer, fix, KIND) for fix in moves_of(found)]
            if len(code.instructions) > _MOST_AT_ONCE and can_resolve(
                server, "code_action", "edit"
            ):
                data = stamp(buffer, line=line)
                offered.append({"title": reordering_title(code), "kind": KIND, "data": data})
            elif fix := reordering(unit, code):
                offered.append(edit_action(server, buffer, fix, KIND))
    return offered


def resolve(server: Server, action: types.CodeAction) -> Json | types.CodeAction:
    """A title may not change here, so a message gives the effect on the peak."""
    buffer, data = stamped(server, action.data)
    line = data.get("line")
    if buffer is None or not isinstance(line, int):
        return action
    with contained():
        found = movable_on(buffer.document, line)
        if fix := reordering(found.unit, found.code) if found else None:
            server.tell(types.MessageType.Info, f"mir-ls: {fix.title}.")
            return edit_action(server, buffer, fix._replace(title=action.title), KIND)
        server.tell(types.MessageType.Info, "mir-ls: found no order with a lower peak.")
    return action

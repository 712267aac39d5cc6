"""Folds as code actions."""

from lsprotocol import types

from mir_analysis.faults import contained
from mir_analysis.ide.diagnostics import QuickFix
from mir_analysis.ide.folding.actions import all_in_file, all_in_function, folds_on_line, has_folds
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.edits import can_resolve, edit_action, stamp, stamped
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.server import Server

REWRITE = "refactor.rewrite"
#: Offered only when asked for by name, so that no editor folds on save unless it is told to.
ON_SAVE = "source.fold"

# Editors ask for actions at every move of the cursor. Past this many instructions, the edits of
# "all folds" wait for `codeAction/resolve`.
_MOST_AT_ONCE = 1000


def actions(server: Server, buffer: Buffer, line: int) -> list[Json]:
    document = buffer.document
    found = [edit_action(server, buffer, fix, REWRITE) for fix in folds_on_line(document, line)]
    unit = document.unit_at(line)
    foldable = [each for each in document.units if has_folds(each)]
    scopes = ["function"] if unit in foldable else []
    if foldable not in ([], [unit]):
        scopes.append("file")
    can_wait = can_resolve(server, "code_action", "edit")
    is_large = sum(len(each.machine.instructions) for each in foldable) > _MOST_AT_ONCE
    for scope in scopes:
        if can_wait and is_large:
            data = stamp(buffer, scope=scope, line=line)
            found.append(
                {"title": f"Apply all folds in this {scope}", "kind": REWRITE, "data": data}
            )
        elif fix := _all(buffer, scope, line):
            found.append(edit_action(server, buffer, fix, REWRITE))
    return found


def on_save(server: Server, buffer: Buffer) -> list[Json]:
    fix = all_in_file(buffer.document)
    return [edit_action(server, buffer, fix, ON_SAVE)] if fix else []


def resolve(server: Server, action: types.CodeAction) -> Json | types.CodeAction:
    buffer, data = stamped(server, action.data)
    line = data.get("line")
    if buffer and isinstance(line, int):
        with contained():
            if fix := _all(buffer, str(data.get("scope")), line):
                return edit_action(server, buffer, fix._replace(title=action.title), REWRITE)
    return action


def _all(buffer: Buffer, scope: str, line: int) -> QuickFix | None:
    if scope == "file":
        return all_in_file(buffer.document)
    unit = buffer.document.unit_at(line)
    return all_in_function(buffer.document, unit) if unit else None

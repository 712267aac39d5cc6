"""The lens, action and command that fill an empty file with the skeleton of a test."""

import re
from collections.abc import Callable
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from mir_analysis.ide.check_lines import edit_between
from mir_analysis.ide.diagnostics import QuickFix
from mir_analysis.ide.skeletons import (
    USUAL_PASSES,
    is_empty,
    pass_names,
    skeleton,
    skeleton_targets,
)
from mir_analysis.releases.passes import name_in_release
from mir_analysis.target.backend import Backend, SkeletonTarget
from mir_analysis.text import split_lines
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.commands import action, command, lens
from mir_ls.lsp.llc.views import PICK_PASS
from mir_ls.lsp.previews import apply_fix
from mir_ls.lsp.protocol import Json
from mir_ls.lsp.server import Server

START = "mir-ls.startTest"

_TITLE = "Start a test…"
_PASSES = re.compile(r"\w[\w,-]*")


def lenses(buffer: Buffer) -> list[Json]:
    return [lens(0, command(_TITLE, START, buffer.uri))] if is_empty(buffer.document) else []


def actions(buffer: Buffer, kind: str) -> list[Json]:
    return [action(_TITLE, kind, START, buffer.uri)] if is_empty(buffer.document) else []


def start(server: Server, *arguments: Any) -> None:
    match arguments:
        case (str(uri),) if uri in server.buffers:
            buffer = server.buffers[uri]
        case _:
            raise JsonRpcInvalidParams(f"{START} takes an open document's URI")
    if _refuses(server, buffer):
        return
    targets = skeleton_targets()
    # VS Code shows these as a row of buttons, and cuts off long titles.
    by_title = {target.cpu or target.triple.partition("-")[0]: target for target in targets}

    def chosen(title: str) -> None:
        if target := by_title.get(title):
            _ask_for_pass(server, buffer, target, targets[target])

    _ask(server, "For which target?", list(by_title), chosen)


def _ask_for_pass(server: Server, buffer: Buffer, target: SkeletonTarget, backend: Backend) -> None:
    release = buffer.document.release.number
    usual = [name_in_release(name, release) for name in (*backend.ssa_passes, *USUAL_PASSES)]

    def chosen(passes: object) -> None:
        if not isinstance(passes, str) or not passes.strip() or _refuses(server, buffer):
            return
        # The name goes onto a line that a shell will run.
        if not _PASSES.fullmatch(passes.strip()):
            server.tell(types.MessageType.Error, f"mir-ls: {passes!r} is not the name of a pass.")
            return
        edit = edit_between(buffer.document.lines, split_lines(skeleton(target, passes.strip())))
        apply_fix(server, buffer, QuickFix("Start a test", (edit,)))

    question = "For which pass?"
    if server.client_takes(PICK_PASS):
        others = [name for name in pass_names(backend, release) if name not in usual]
        offer = {"prompt": question, "choices": usual, "passes": others}
        server.protocol.send_plain_request(PICK_PASS, offer, chosen)
    else:
        _ask(server, question, usual, chosen)


def _refuses(server: Server, buffer: Buffer) -> bool:
    if is_empty(buffer.document):
        return False
    server.tell(types.MessageType.Warning, "mir-ls: a test is started only in an empty file.")
    return True


def _ask(server: Server, question: str, choices: list[str], use: Callable[[str], None]) -> None:
    items = list(map(types.MessageActionItem, choices))
    params = types.ShowMessageRequestParams(types.MessageType.Info, question, items)
    server.window_show_message_request(params, lambda item: use(item.title if item else ""))

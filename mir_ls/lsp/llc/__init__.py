"""The user's llc in the editor: its verdict on saving, RUN lines, and views of what it makes."""

from functools import partial

from lsprotocol import types

from mir_ls.lsp.llc import check_lines, hazards, reducing, tests, verdicts, views
from mir_ls.lsp.llc.runs import Runs
from mir_ls.lsp.server import Server


def register(server: Server) -> None:
    runs = Runs(server)
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(partial(verdicts.saved, runs))
    commands = {
        check_lines.UPDATE: check_lines.update,
        hazards.FIND: hazards.find,
        reducing.REDUCE: reducing.reduce,
        tests.RUN: tests.run,
        tests.RUN_LIT: tests.run_lit,
        views.RUN_PASS: views.run_pass,
        views.COMPARE: views.compare_allocation,
        views.SHOW_MIR: views.show_mir,
    }
    for name, command in commands.items():
        server.command(name)(partial(runs.command, command))

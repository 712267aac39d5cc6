"""The language server. It converts what `mir_analysis.ide` finds, and knows no MIR itself."""

import logging
import sys

from mir_analysis.faults import reported_to
from mir_analysis.snapshot.warm_up import warm_up
from mir_ls.lsp import features
from mir_ls.lsp.diagnostics import diagnostics_of
from mir_ls.lsp.server import Server
from mir_ls.stdio import editor_streams

__all__ = ["serve"]


def serve() -> int:
    """Serve one editor on standard input and output, and return the exit status."""
    logging.basicConfig(level=logging.ERROR, format="mir-ls: %(message)s")
    # The reader must take the GIL from a busy main thread to interrupt it. By default that takes
    # 5 ms, which is all the time that an edit has.
    sys.setswitchinterval(0.0001)
    warm_up()
    server = Server(diagnostics_of)
    features.register(server)
    with server.until_shutdown, reported_to(server.report):
        return server.protocol.serve(*editor_streams())

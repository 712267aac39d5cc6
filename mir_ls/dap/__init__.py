"""The debug adapter. It converts what `mir_analysis.ide.debugging` finds, and knows no MIR."""

from contextlib import closing, suppress

from mir_ls.dap.adapter import Adapter
from mir_ls.dap.protocol import Connection
from mir_ls.stdio import editor_streams

__all__ = ["serve"]


def serve() -> int:
    """Serve one session on standard input and output, and return the exit status."""
    connection = Connection(*editor_streams())
    with closing(Adapter(connection)) as adapter, suppress(KeyboardInterrupt):
        connection.serve(adapter.handlers)
    return 0

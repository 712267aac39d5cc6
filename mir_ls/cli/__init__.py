"""The `mir-ls` command. Each subcommand imports what it needs only when it runs."""

import atexit
import errno
import gc
import sys
from collections.abc import Sequence
from importlib import import_module

from mir_ls.cli.arguments import parser
from mir_ls.cli.streams import finish, is_closed_pipe, prepare_output

#: A load makes millions of objects and few cycles; frequent collections would double its time.
COLLECTOR_THRESHOLDS = (200_000, 20, 100)
_WRITE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF)


def main(arguments: Sequence[str] | None = None) -> int:
    prepare_output()
    try:
        try:
            return _run(arguments)
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except MemoryError:
        why = "out of memory"
    except OSError as error:
        if is_closed_pipe(error):
            # The reader, such as `head`, has had enough.
            finish(sys.stdout)
            return 0
        why = f"cannot write: {error.strerror}" if error.errno in _WRITE_ERRORS else str(error)
    finish(sys.stdout)
    finish(sys.stderr, f"mir-ls: {why}\n")
    return 2


def _run(arguments: Sequence[str] | None) -> int:
    options = parser().parse_args(arguments)
    if options.command == "serve":
        from mir_ls.lsp import serve

        return serve()
    gc.set_threshold(*COLLECTOR_THRESHOLDS)
    # Python would collect once more as it exits, for a tenth of a small check's time.
    atexit.register(gc.freeze)
    status: int = import_module(f"mir_ls.cli.{options.command}").run(options)
    return status

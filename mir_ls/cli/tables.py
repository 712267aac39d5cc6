"""`mir-ls tables`"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryFile

from mir_ls.cli.quoting import as_typed
from mir_ls.llvm.tables.install import fresh_tables, install, say
from mir_ls.llvm.tables.program import GeneratorError, llvm_version


def run(options: argparse.Namespace) -> int:
    """Prints the folder, and nothing else, on standard output."""
    try:
        version = llvm_version(options.llvm_config)
        folder = (options.output or _data_folder() / f"llvm-{version}").absolute()
        _prepare(folder)
        with fresh_tables(options.llvm_config, options.backend or [], folder) as fresh:
            install(fresh, folder)
    except (GeneratorError, OSError) as error:
        say(f"mir-ls: {error}")
        return 2
    say(f"To use them, pass --tables {as_typed(str(folder))}, or set `tables` in your editor.")
    print(folder)
    return 0


def _data_folder() -> Path:
    base = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share"
    return Path(base, "mir-ls", "tables")


def _prepare(folder: Path) -> None:
    """Fails now, not after minutes of work."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        reason = "it is a file" if folder.is_file() else error.strerror
        raise GeneratorError(f"cannot write tables to {folder}: {reason}") from error

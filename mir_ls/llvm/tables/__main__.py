"""Regenerates the target tables from an installed LLVM, or checks that they are what it gives."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from mir_analysis.target.storage import SHIPPED_FOLDER, BadTable
from mir_ls.llvm.tables.install import fresh_tables, install, say
from mir_ls.llvm.tables.program import GeneratorError
from mir_ls.llvm.tables.writer import differences


def main(arguments: Sequence[str] | None = None) -> int:
    """Gives 0 on success, 1 if --check finds a difference, and 2 if the tables cannot be made."""
    options = _parser().parse_args(arguments)
    try:
        with fresh_tables(options.llvm_config, options.backend or [], options.output) as fresh:
            if options.check:
                return _check(fresh, options.output)
            install(fresh, options.output)
    except (GeneratorError, BadTable, OSError) as error:
        say(f"error: {error}")
        return 2
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m mir_ls.llvm.tables", description=__doc__)
    add = parser.add_argument
    add("--llvm-config", metavar="PATH", default="llvm-config-22", help="default: %(default)s")
    add("--output", metavar="DIR", type=Path, default=SHIPPED_FOLDER, help="default: the package")
    add(
        "--backend",
        metavar="NAME",
        action="append",
        help="repeatable, or 'all'; default: those already in DIR, or all if it has none",
    )
    add("--check", action="store_true", help="compare with the tables in DIR and write nothing")
    return parser


def _check(fresh: list[Path], folder: Path) -> int:
    status = 0
    for path in fresh:
        old = folder / path.name
        if not old.exists():
            say(f"{old} is missing")
            status = 1
        elif changed := differences(old, path):
            say(f"{old} differs from a fresh table in: {', '.join(changed)}")
            status = 1
    say("Run again without --check to regenerate." if status else "The tables are up to date.")
    return status


if __name__ == "__main__":
    sys.exit(main())

"""Regenerates the target tables from an installed LLVM, or checks that they are what it gives."""

import argparse
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from mir_analysis.target.storage import SHIPPED_FOLDER, BadTable
from mir_analysis.target.tables import backends
from mir_ls.llvm.tables.generate import generate_tables
from mir_ls.llvm.tables.program import GeneratorError, build_generator
from mir_ls.llvm.tables.writer import differences


def main(arguments: Sequence[str] | None = None) -> int:
    """Gives 0 on success, 1 if --check finds a difference, and 2 if the tables cannot be made."""
    options = _parser().parse_args(arguments)
    try:
        with TemporaryDirectory() as scratch:
            fresh = _generate(
                options.llvm_config, options.backend or backends(options.output), scratch
            )
            if options.check:
                return _check(fresh, options.output)
            _install(fresh, options.output)
    except (GeneratorError, BadTable, OSError) as error:
        _say(f"error: {error}")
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


def _generate(llvm_config: str, names: list[str], scratch: str) -> list[Path]:
    _say(f"Building the generator with {llvm_config}")
    generator = build_generator(llvm_config, Path(scratch))
    fresh = []
    for path in generate_tables(generator, [] if "all" in names else names, Path(scratch)):
        _say(f"Made {path.name} from LLVM {generator.llvm_version}")
        fresh.append(path)
    return fresh


def _check(fresh: list[Path], folder: Path) -> int:
    status = 0
    for path in fresh:
        old = folder / path.name
        if not old.exists():
            _say(f"{old} is missing")
            status = 1
        elif changed := differences(old, path):
            _say(f"{old} differs from a fresh table in: {', '.join(changed)}")
            status = 1
    _say("Run again without --check to regenerate." if status else "The tables are up to date.")
    return status


def _install(fresh: list[Path], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for path in fresh:
        # Renaming leaves the old file whole for a server that has it open.
        partial = folder / f"{path.name}.partial"
        shutil.copyfile(path, partial)
        partial.replace(folder / path.name)


def _say(message: str) -> None:
    print(message, file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())

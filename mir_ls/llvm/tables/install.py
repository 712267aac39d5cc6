"""Makes tables in a scratch folder, so that a failure leaves the old ones as they were."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from mir_analysis.target.tables import backends
from mir_ls.llvm.tables.generate import generate_tables
from mir_ls.llvm.tables.program import build_generator, llvm_version, release_of

_NEWEST_TESTED_RELEASE = 22


@contextmanager
def fresh_tables(llvm_config: str, names: Sequence[str], folder: Path) -> Iterator[list[Path]]:
    """With no names, the backends that `folder` has, or all if it has none."""
    names = [] if "all" in names else names or backends(folder)
    version = llvm_version(llvm_config)
    if release_of(version) > _NEWEST_TESTED_RELEASE:
        say(
            f"Making tables from LLVM {version} is untested. After {_NEWEST_TESTED_RELEASE}, the"
            " generator follows a reading of main's headers, and may fail to build or omit facts."
        )
    with TemporaryDirectory() as scratch:
        say(f"Building the generator with {llvm_config}")
        generator = build_generator(llvm_config, Path(scratch))
        fresh = []
        for path in generate_tables(generator, names, Path(scratch)):
            say(f"Made {path.name} from LLVM {generator.llvm_version}")
            fresh.append(path)
        yield fresh


def install(fresh: list[Path], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for path in fresh:
        # Renaming leaves the old file whole for a server that has it open.
        partial = folder / f"{path.name}.partial"
        shutil.copyfile(path, partial)
        partial.replace(folder / path.name)


def say(message: str) -> None:
    print(message, file=sys.stderr)

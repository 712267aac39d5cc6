"""Makes LLVM 24's amdgcn table from Triton 3.9.0's libtriton.so."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from mir_analysis.target.storage import SHIPPED_FOLDER
from mir_analysis.target.subtarget import Architecture
from mir_ls.llvm.tables.amdgpu import NAME
from mir_ls.llvm.tables.from_triton.answers import TritonGenerator
from mir_ls.llvm.tables.from_triton.library import VERSION
from mir_ls.llvm.tables.generate import generate_backend, generate_intrinsics
from mir_ls.llvm.tables.install import install, say
from mir_ls.llvm.tables.plan import BackendPlan
from mir_ls.llvm.tables.program import GeneratorError

_ARCHITECTURE = Architecture(NAME, 0)
_AMDGCN = BackendPlan(NAME, {NAME: _ARCHITECTURE}, {_ARCHITECTURE: NAME})


def main(arguments: Sequence[str] | None = None) -> int:
    """Gives 0 on success, and 2 if the tables cannot be made."""
    options = _parser().parse_args(arguments)
    generator = TritonGenerator(options.library.absolute(), VERSION)
    try:
        with TemporaryDirectory() as scratch:
            intrinsics = generate_intrinsics(generator, Path(scratch))
            amdgcn = generate_backend(generator, _AMDGCN, Path(scratch))
            install([intrinsics, amdgcn], options.output)
    except (GeneratorError, OSError) as error:
        say(f"error: {error}")
        return 2
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("library", type=Path, help="the path of triton/_C/libtriton.so")
    parser.add_argument(
        "--output",
        metavar="DIR",
        type=Path,
        default=SHIPPED_FOLDER / "llvm24",
        help="default: the package's own llvm24",
    )
    return parser


if __name__ == "__main__":
    sys.exit(main())

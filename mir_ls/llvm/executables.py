"""Finds a program, such as llc or git, by its name or its path.

Guarded by tests/test_platforms.py.
"""

import os
import shutil
import sys
from pathlib import Path


def find_executable(name: str, folder: Path | None = None) -> Path | None:
    """The program's absolute path. A bare name is looked for in `folder`, or else on the PATH."""
    # Path.expanduser raises on a user that does not exist.
    name = os.path.expanduser(name)  # noqa: PTH111
    found = _find_exe(name, folder) if sys.platform == "win32" else shutil.which(name, path=folder)
    return Path(found).absolute() if found else None


def _find_exe(name: str, folder: Path | None) -> Path | None:
    """On Windows, `shutil.which` would let a user's files run code in two ways.

    It looks in the current folder first. And it finds batch files, whose arguments cmd.exe reads
    as commands, while llc's arguments come from RUN lines.
    """
    file = Path(name if name.lower().endswith(".exe") else f"{name}.exe")
    if Path(name).name != name:
        paths = [file]
    elif folder:
        paths = [folder / file]
    else:
        paths = [Path(each, file) for each in os.get_exec_path() if each]
    return next(filter(os.path.isfile, paths), None)

"""A file as git's HEAD has it.

Invariant: git runs no program that a repository's configuration names. `cat-file blob` applies no
filter and no hook, and a partial clone may not fetch what it lacks.

Guarded by tests/test_versions.py.
"""

from pathlib import Path

from mir_analysis.text import Unreadable
from mir_ls.llvm import process
from mir_ls.llvm.errors import quoted
from mir_ls.llvm.executables import find_executable

_SECONDS = 20
# Older releases of git know only the second, which overrules the configuration's `protocol.*`.
_NO_FETCHING = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}


def committed_text(path: Path) -> str:
    """Raises `Unreadable`, with git's own reason if it gives one."""
    git = find_executable("git")
    if git is None:
        raise Unreadable("there is no git on the PATH")
    # For a symbolic link, git has only the name that it points to.
    path = path.resolve()
    options = ["--no-pager", "-c", "core.fsmonitor=", "-C", str(path.parent)]
    command = [str(git), *options, "cat-file", "blob", f"HEAD:./{path.name}"]
    try:
        finished = process.run(command, seconds=_SECONDS, variables=_NO_FETCHING)
    except process.Failure as failure:
        raise Unreadable(str(failure)) from None
    if finished.stopped:
        raise Unreadable(finished.stopped)
    if finished.status:
        raise Unreadable(f"git says: {quoted(finished.stderr.removeprefix('fatal: '))}")
    return finished.stdout

"""Finds LLVM's `update_mir_test_checks.py` in the user's checkout, and runs it on a copy.

The script gives the file's RUN lines to a shell, so it must only ever run when the user asks.

Guarded by tests/lsp/test_update_checks.py.
"""

import os
import re
import shlex
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mir_ls.llvm import process
from mir_ls.llvm.errors import quoted
from mir_ls.llvm.llc import Llc
from mir_ls.llvm.process import Failure, Finished
from mir_ls.reading import reason

SCRIPT = "update_mir_test_checks.py"

_SETTING = "mir-ls.llc.updateScript"
_SOURCE_FOLDER = re.compile(r"^LLVM_SOURCE_DIR:\w+=(.+)$", re.MULTILINE)
_LLC_ERROR = re.compile(r"error:|LLVM ERROR|Bad machine code|Unknown command line|Assertion")


class UpdatedTest(NamedTuple):
    text: str
    #: What the script warned of, such as a RUN line that it skipped.
    warnings: list[str]


def find_script(named: str | None, folder: Path | None, llc: Llc) -> Path:
    """The script that is named, or else the nearest above `folder`, or else that of llc's build."""
    if named:
        if not os.path.isfile(named):  # noqa: PTH113 - Path.is_file raises on some names
            raise Failure(f"{_SETTING} names {named}, which is not a file")
        return Path(named)
    for place in _places(folder, Path(llc.path)):
        with suppress(OSError):
            # Anyone may have left a script in a folder such as the system's temporary one.
            if place.stat().st_mode & stat.S_ISVTX:
                continue
            for script in place / "utils" / SCRIPT, place / "llvm" / "utils" / SCRIPT:
                if script.is_file():
                    return script
    raise Failure(
        f"updating CHECK lines needs llvm/utils/{SCRIPT} from a checkout of llvm-project, and "
        f"there is none above this file or above {llc.path}; name it in the setting {_SETTING}"
    )


def _places(folder: Path | None, llc: Path) -> Iterator[Path]:
    if folder:
        yield from (folder, *folder.parents)
    program = llc.resolve()
    # A build folder may be anywhere, but it records where its sources are.
    with suppress(OSError):
        cache = (program.parent.parent / "CMakeCache.txt").read_text("utf-8", errors="replace")
        yield from map(Path, _SOURCE_FOLDER.findall(cache))
    yield from program.parents


def update_checks(script: Path, llc: Llc, text: str, seconds: float) -> UpdatedTest:
    """Raises `Failure` if the script or llc fails."""
    # The script puts llc's path into a shell's command line as it is.
    program = shlex.quote(llc.path) if os.name == "posix" else f'"{llc.path}"'
    try:
        with process.scratch_folder() as folder:
            # Not the file's own name, which the script would read as a pattern.
            copy = folder / "test.mir"
            copy.write_bytes(text.encode(errors="replace"))
            # -B leaves no bytecode in the checkout.
            python = [sys.executable, "-B", "-X", "utf8"]
            command = [*python, str(script), f"--llc-binary={program}", str(copy)]
            ended = process.run(command, seconds=seconds)
            updated = copy.read_text("utf-8", errors="replace")
    except OSError as error:
        raise Failure(f"{SCRIPT} has no copy of the test to work on: {reason(error)}") from None
    said = [quoted(line.replace(str(copy), "this file")) for line in ended.stderr.splitlines()]
    if ended.stopped or ended.status:
        raise _failure(ended, list(filter(None, said)))
    warnings = [line.removeprefix("WARNING: ") for line in said if line.startswith("WARNING: ")]
    return UpdatedTest(updated, list(dict.fromkeys(warnings)))


def _failure(ended: Finished, said: list[str]) -> Failure:
    """llc's own complaint says more than the traceback that the script prints below it."""
    if ended.stopped:
        return Failure(f"{SCRIPT} did not finish: {ended.stopped}")
    last = said[-1] if said else f"it ended with status {ended.status}"
    return Failure(f"{SCRIPT} failed: {next(filter(_LLC_ERROR.search, said), last)}")

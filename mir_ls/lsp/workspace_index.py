"""The names of the functions in a workspace's .mir files.

A scan does a bounded amount of work. What it has read is kept, so in a very large workspace each
search reaches further than the one before.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG

from mir_analysis.cancel import checkpoint
from mir_analysis.ide.structure import function_names

_MOST_ENTRIES = 200_000
_MOST_BYTES_PER_SCAN = 32_000_000
_MOST_BYTES_PER_FILE = 8_000_000

_Functions = list[tuple[str, int]]


class WorkspaceIndex:
    def __init__(self) -> None:
        self._read: dict[Path, tuple[tuple[int, int], _Functions]] = {}

    def scan(self, roots: list[Path]) -> dict[Path, _Functions]:
        found, budget = {}, _MOST_BYTES_PER_SCAN
        for path in _mir_files(roots):
            checkpoint()
            with suppress(OSError):
                status = path.stat()
                stamp = status.st_mtime_ns, status.st_size
                if path not in self._read or self._read[path][0] != stamp:
                    fits = status.st_size <= min(budget, _MOST_BYTES_PER_FILE)
                    if not fits or not S_ISREG(status.st_mode):
                        continue
                    budget -= status.st_size
                    text = path.read_text(encoding="utf-8", errors="replace")
                    self._read[path] = stamp, list(function_names(text))
                found[path] = self._read[path][1]
        return found


def _mir_files(roots: list[Path]) -> Iterator[Path]:
    entries = 0
    for root in roots:
        for folder, folders, files in os.walk(root.absolute()):
            checkpoint()
            folders[:] = sorted(
                name for name in folders if name[0] != "." and name != "node_modules"
            )
            yield from (Path(folder, name) for name in sorted(files) if name.endswith(".mir"))
            entries += len(folders) + len(files)
            if entries > _MOST_ENTRIES:
                return

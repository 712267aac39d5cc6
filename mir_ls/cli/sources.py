"""Turns a command's arguments into the files that they stand for, and reads them."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mir_analysis import limits
from mir_analysis.text import IR, Unreadable
from mir_ls.reading import decoded, read_file, reason


class Source(NamedTuple):
    """A file is read by the process that analyses it. A stream has been read into `data`."""

    name: str
    size: int = 0
    data: bytes | None = None
    failure: str | None = None

    def read(self) -> str:
        if self.failure:
            raise Unreadable(self.failure)
        return read_file(Path(self.name)) if self.data is None else decoded(self.data)


def sources(names: Iterable[str], *, with_ir: bool = False) -> Iterator[Source]:
    """`with_ir` takes a folder's `.ll` files too."""
    for name in names:
        # os.path, unlike Path, answers no where it is not allowed to look.
        if name != "-" and os.path.isdir(name):  # noqa: PTH112
            empty = f"this folder has no {'.mir or .ll' if with_ir else '.mir'} file"
            yield from _below(name, with_ir) or [Source(name, failure=empty)]
        else:
            yield source(name)


def _below(top: str, with_ir: bool) -> list[Source]:
    found: list[Source] = []

    def refused(error: OSError) -> None:
        found.append(Source(error.filename, failure=reason(error)))

    for folder, _, names in os.walk(top, onerror=refused):
        # Path would drop a leading `./`, and a name keeps the spelling that it was given.
        paths = (os.path.join(folder, name) for name in names)  # noqa: PTH118
        wanted = (path for path in paths if _is_mir(path) or (with_ir and path.endswith(".ll")))
        found += [source(path, streams=False) for path in wanted]
    return sorted(found, key=lambda source: Path(source.name).parts)


def _is_mir(name: str) -> bool:
    """Triton names its dumps `.txt`. They start with the embedded IR, as other text does not."""
    if not name.endswith(".txt"):
        return name.endswith(".mir")
    path = Path(name)
    with suppress(OSError):
        if path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as text:
                return text.readline(80).rstrip() == IR
    return False


def source(name: str, *, streams: bool = True) -> Source:
    path = Path(name)
    try:
        if name == "-":
            if sys.stdin is None:
                return Source(name, failure="standard input is closed")
            data = sys.stdin.buffer.read(limits.FILE_CHARACTERS + 1)
        elif path.is_file() or not path.exists():
            return Source(name, path.stat().st_size)
        elif streams:
            with path.open("rb") as stream:
                data = stream.read(limits.FILE_CHARACTERS + 1)
        else:
            return Source(name, failure="not a regular file")
    except OSError as error:
        return Source(name, failure=reason(error))
    return Source(name, len(data), data)

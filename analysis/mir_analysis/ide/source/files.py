"""Finds and quotes the source files that debug metadata names.

The MIR chooses the path, and a quoted line can end up in a report that is passed on. So only a
regular file of modest size is read, and only if it is named as source code is.

Guarded by tests/ide/test_source.py.
"""

from hashlib import md5
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from mir_analysis import limits
from mir_analysis.syntax.debug_info import SourceFile, SourcePlace

_SUFFIXES = (
    ".c .cc .cpp .cxx .h .hh .hpp .hxx .inc .inl .def .cl .clcpp .hip .cu .cuh .m .mm .py .mojo"
    " .rs .zig .swift .jl .d .f .f90 .f95 .f03 .hlsl .glsl .slang .comp .frag .vert .ispc"
    " .ll .mlir .ttir .ttgir"
)
_LONGEST_TEXT = 100


class FoundSource(NamedTuple):
    """`is_changed` means that it is not the text that was compiled, so its lines may have moved."""

    path: Path
    lines: list[bytes]
    is_changed: bool


class SourceFiles:
    """Reads each file once, so make a new one for each answer. `folder` is the MIR file's."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._found: dict[SourceFile, FoundSource | None] = {}

    def find(self, file: SourceFile) -> FoundSource | None:
        """Looks where it was compiled, and then beside the MIR file."""
        if file not in self._found:
            paths = [Path(file.directory, file.name)]
            if self._folder:
                beside = (paths[0], Path(file.name), Path(base_name(file)))
                paths = [self._folder / path for path in beside]
            found = [each for path in dict.fromkeys(paths) if (each := _read(path, file))]
            self._found[file] = min(found, key=lambda each: each.is_changed, default=None)
        return self._found[file]

    def text(self, place: SourcePlace) -> str:
        """The place's line, or "" if it cannot be had."""
        found = self.find(place.file)
        if found is None or found.is_changed or not 0 < place.line <= len(found.lines):
            return ""
        return printable(found.lines[place.line - 1].decode("utf-8-sig", errors="replace"))


def base_name(file: SourceFile) -> str:
    # A Windows path knows both kinds of slash.
    return PureWindowsPath(file.name).name


def file_and_line(place: SourcePlace) -> str:
    return f"{printable(base_name(place.file))}:{place.line}"


def printable(text: str) -> str:
    """One short line, with nothing that a terminal would act on."""
    line = " ".join(text.split(maxsplit=_LONGEST_TEXT))
    if len(line) > _LONGEST_TEXT:
        line = line[: _LONGEST_TEXT - 1] + "…"
    return "".join(each if each.isprintable() else "\N{REPLACEMENT CHARACTER}" for each in line)


def _read(path: Path, file: SourceFile) -> FoundSource | None:
    is_on_network = str(path).startswith("\\\\")
    try:
        if is_on_network or (path := path.resolve()).suffix.lower() not in _SUFFIXES.split():
            return None
        if not path.is_file() or path.stat().st_size > limits.SOURCE_BYTES:
            return None
        data = path.read_bytes()
    except (OSError, ValueError, RuntimeError):
        return None
    versions = (data, data.replace(b"\r\n", b"\n"))
    sums = (md5(version, usedforsecurity=False).hexdigest() for version in versions)
    return FoundSource(path, data.splitlines(), bool(file.md5) and file.md5 not in sums)

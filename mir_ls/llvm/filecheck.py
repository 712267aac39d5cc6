"""FileCheck: finding it, which checks are a function's, and what it says of those that fail.

Guarded by tests/llvm/test_lit.py.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from mir_analysis.text import split_lines
from mir_ls.llvm.errors import quoted
from mir_ls.llvm.executables import find_executable
from mir_ls.llvm.llc import Llc
from mir_ls.llvm.process import Failure

_MESSAGE = re.compile(r"(?:(.*):(\d{1,9}):(\d{1,9}): )?(error|note): (.*)")
_WORD = re.compile(r"[-\w.$]+")


class FileCheckMismatch(NamedTuple):
    """A failed check. `line` is None if it is not in the file, as for `--implicit-check-not`."""

    line: int | None
    message: str


def find_filecheck(llc: Llc) -> str:
    """Prefers the FileCheck beside llc, since it is of the same release."""
    names = [f"FileCheck-{llc.version.partition('.')[0]}", "FileCheck"]
    folders = [Path(llc.path).resolve().parent, Path(llc.path).parent, None]
    found = (find_executable(name, folder) for folder in folders for name in names)
    if path := next(filter(None, found), None):
        return str(path)
    raise Failure(f"there is no FileCheck beside {llc.path}, or on the PATH")


def mismatches(report: str, check_file: Path, checked: str) -> list[FileCheckMismatch]:
    """The failed checks, read from what FileCheck printed when given the text `checked`."""
    found: list[FileCheckMismatch] = []
    output = split_lines(checked)
    for text, echo in pairwise([*split_lines(report), ""]):
        said = _MESSAGE.fullmatch(text.replace("FileCheck error: ", "error: "))
        if said and said[4] == "error":
            line = int(said[2]) - 1 if said[1] == str(check_file) else None
            found.append(FileCheckMismatch(line, said[5]))
        elif said and found and said[1] == "<stdin>":
            note = _note(said[5], echo, int(said[3]) - 1, output[int(said[2]) :])
            found[-1] = found[-1]._replace(message=f"{found[-1].message}\n{note}")
    return found


def _note(note: str, echo: str, column: int, later: list[str]) -> str:
    if note.startswith(("with ", "uses undefined", "captured var")):
        return note
    if note == "scanning from here" and not echo[column:].strip():
        echo = next((line for line in later if line.strip()), "(the end of the output)")
    return f"{note}: {quoted(echo)}"


def labels(lines: Sequence[str], arguments: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The line and the pattern of each `-LABEL:` check that these arguments turn on."""
    given = [word.partition("=")[2] for word in arguments if re.match("--?check-prefix", word)]
    prefixes = "|".join(map(re.escape, ",".join(given or ["CHECK"]).split(",")))
    label = re.compile(rf"(?<![\w-])(?:{prefixes})-LABEL(?:\{{\w+\}})?:(.*)")
    for number, line in enumerate(lines):
        if "-LABEL" in line and (found := label.search(line)):
            yield number, found[1]


def lines_for(
    function: str, functions: Collection[str], lines: Sequence[str], arguments: Sequence[str]
) -> set[int]:
    """The lines from each label that names the function to the next that names another."""
    starts = []
    for number, pattern in labels(lines, arguments):
        words = _WORD.findall(pattern)
        # Mach-O puts an underscore before each symbol.
        words += [word.removeprefix("_") for word in words]
        if named := [word for word in words if word in functions]:
            starts.append((number, function in named))
    spans = pairwise([*starts, (len(lines), False)])
    return {line for (start, is_own), (end, _) in spans if is_own for line in range(start, end)}

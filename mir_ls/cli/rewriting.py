"""What the commands that rewrite a file share: the new text, its diff, and saving it."""

import difflib
import os
import re
import shutil
import tempfile
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path

from mir_analysis.ide.diagnostics import TextEdit

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n?|\n")


def edited(text: str, edits: Iterable[TextEdit]) -> str:
    """Keeps each line's own end, and ends new lines as the file's first one."""
    starts = list(accumulate(map(len, _LINE.findall(text)), initial=0))
    line_end = next((match[0] for match in _LINE_END.finditer(text)), "\n")
    pieces: list[str] = []
    done = 0
    for (start, end), new in sorted(edits):
        pieces += (text[done : starts[start.line] + start.column], new.replace("\n", line_end))
        done = starts[end.line] + end.column
    return "".join([*pieces, text[done:]])


def diff(name: str, old: str, new: str) -> str:
    lines = difflib.unified_diff(_LINE.findall(old), _LINE.findall(new), name, name)
    ending = "\n\\ No newline at end of file\n"
    return "".join(line if _LINE_END.search(line) else line + ending for line in lines)


def save(path: Path, text: str) -> None:
    """Replaces the file in one step, so that a failure leaves it whole. A BOM and the mode stay."""
    path = path.resolve()
    with path.open("r+b") as old:
        encoding = "utf-8-sig" if old.read(3) == b"\xef\xbb\xbf" else "utf-8"
    handle, temporary = tempfile.mkstemp(dir=path.parent, prefix=".mir-ls-")
    try:
        with os.fdopen(handle, "wb") as new:
            new.write(text.encode(encoding))
            new.flush()
            os.fsync(handle)
        shutil.copymode(path, temporary)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)

"""What the commands that rewrite a file share: the new text, its diff, and printing it."""

import difflib
import io
import re
import sys
from collections.abc import Callable, Iterable
from itertools import accumulate

from mir_analysis.ide.diagnostics import TextEdit
from mir_analysis.text import BOM, LINE_END
from mir_ls.cli.messages import printable
from mir_ls.cli.terminal import is_terminal

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def edited(text: str, edits: Iterable[TextEdit]) -> str:
    """Applies edits, keeping a BOM and each line's ending. New lines end as the first does."""
    first = int(text.startswith(BOM))
    starts = list(accumulate(map(len, _LINE.findall(text, first)), initial=first))
    line_end = next((match[0] for match in LINE_END.finditer(text)), "\n")
    pieces: list[str] = []
    done = 0
    for (start, end), new in sorted(edits):
        pieces += (text[done : starts[start.line] + start.column], new.replace("\n", line_end))
        done = starts[end.line] + end.column
    return "".join([*pieces, text[done:]])


def diff(name: str, old: str, new: str) -> str:
    lines = difflib.unified_diff(_LINE.findall(old), _LINE.findall(new), name, name)
    ending = "\n\\ No newline at end of file\n"
    return "".join(line if LINE_END.search(line) else line + ending for line in lines)


def open_output() -> Callable[[str], str]:
    """Gives the way to put a file's text on standard output: exactly, unless on a terminal."""
    if is_terminal(sys.stdout):
        return _harmless
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors, newline="")
    return str


def _harmless(text: str) -> str:
    return "\n".join(map(printable, LINE_END.split(text)))

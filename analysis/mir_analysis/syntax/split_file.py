"""The files that a test holds: itself, or the parts that LLVM's `split-file` cuts it into.

Guarded by tests/test_split_file.py.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mir_analysis.syntax.run_lines import RunLine

_MARKER = re.compile(r"(?://|.)--- ")
_SPLITS = re.compile(r"\bsplit-file\b")


@dataclass(eq=False)
class File:
    """What llc is given at once. A part's `line` is its marker's, and it runs to the next one."""

    name: str | None = None
    line: int = 0
    is_mir: bool = True
    ir_line: int = 0
    ir_text: str = ""

    @property
    def content_line(self) -> int:
        return self.line + (self.name is not None)

    def is_read_by(self, call: RunLine) -> bool:
        words = (word.text.removeprefix("<") for word in call.arguments)
        return self.name is None or any(f"/{word}".endswith(f"/{self.name}") for word in words)


def is_split(commands: Iterable[str]) -> bool:
    """Whether one of these lines is a RUN line that calls `split-file`."""
    return any(_SPLITS.search(text) for text in commands if "RUN:" in text)


def is_marker(text: str) -> bool:
    return bool(_MARKER.match(text))


def files_of(lines: Sequence[str]) -> list[File]:
    """The files that llc is given. Together they cover all the lines."""
    if not is_split(lines):
        return [File()]
    files = [File(is_mir=False)]
    for line, text in enumerate(lines):
        if marker := _MARKER.match(text):
            name = text[marker.end() :].strip()
            files.append(File(name, line, name.endswith(".mir")))
        elif text.startswith("body:") and files[-1].name:
            files[-1].is_mir = True
    return files if files[1:] else [File()]

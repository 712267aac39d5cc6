"""Names, tokens and places in LLVM IR text, shared by the readers of modules and functions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mir_analysis.text import Span

NAME = r'(?:[-a-zA-Z$._0-9]++|"[^"\n]*+")'

Key = str | int
"""A name without its sigil and quotes, or the number of something unnamed."""

_ESCAPE = re.compile(rb"\\(\\|[0-9a-fA-F]{2})")
_TOKEN = re.compile(rf";.*|([%@!#]?{NAME}|\S)")


class IrToken(NamedTuple):
    text: str
    offset: int


class DefinitionId(NamedTuple):
    """Names a top-level definition, such as a function. It is the anchor of a span in the IR."""

    sort: str
    key: Key


class Symbol(NamedTuple):
    """The definition of something in the IR. Its span is worked out only when asked for.

    `kind` is "function", "variable", "alias", "ifunc", "argument", "block", "instruction", or a
    kind of metadata such as "DILocation" or "MDTuple". `source` is the text of the top-level
    definition that it is in, which `owner` names.
    """

    kind: str
    owner: DefinitionId
    source: str
    offset: int

    @property
    def span(self) -> Span:
        """The name with its sigil; for something unnamed, its first word."""
        token = next(tokens(self.source, self.offset, len(self.source)), IrToken("", self.offset))
        column = token.offset - self.source.rfind("\n", 0, token.offset) - 1
        row = self.source.count("\n", 0, token.offset)
        return Span(self.owner, row, column, column + len(token.text))

    def __repr__(self) -> str:
        return f"Symbol({self.kind!r}, {self.span})"


def tokens(source: str, start: int, end: int) -> Iterator[IrToken]:
    return (IrToken(m[1], m.start()) for m in _TOKEN.finditer(source, start, end) if m[1])


def unquote(spelling: str) -> str:
    r"""The text of `name` or `"name"`, where `\5C` and `\\` stand for a byte."""
    if not spelling.startswith('"'):
        return spelling
    raw = spelling[1:-1].encode(errors="replace")
    unescaped = _ESCAPE.sub(lambda m: m[1] if m[1] == b"\\" else bytes([int(m[1], 16)]), raw)
    return unescaped.decode(errors="surrogateescape")


def key_of(spelling: str) -> Key:
    """What follows a sigil, as a key: `7` is a number, but `"7"` is a name."""
    is_number = spelling.isascii() and spelling.isdigit() and len(spelling) <= 20
    return int(spelling) if is_number else unquote(spelling)

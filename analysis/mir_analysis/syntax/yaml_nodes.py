"""The value of a YAML field as a tree with spans, and LLVM's reading of its scalars.

Asking a node for what it does not hold gives an empty answer, never an exception, so that
half-typed fields need no special care.
"""

import re
from collections.abc import Mapping
from enum import StrEnum
from types import MappingProxyType
from typing import NamedTuple

from mir_analysis.text import Span

_BOOLEANS = {
    spelling: value
    for value, words in ((True, "true yes y on"), (False, "false no n off"))
    for word in words.split()
    for spelling in (word, word.capitalize(), word.upper())
}
_INTEGER = re.compile(
    r"-?(?:0[xX][0-9a-fA-F]{1,99}|0[bB][01]{1,99}|0o[0-7]{1,99}|(0[0-7]{0,99})|[1-9][0-9]{0,99})"
)


class YamlKind(StrEnum):
    EMPTY = "nothing"
    SCALAR = "a single value"
    SEQUENCE = "a list"
    MAPPING = "a mapping"


class YamlNode(NamedTuple):
    """A YAML value. `span` is a scalar with its quotes, or the first token of a collection."""

    kind: YamlKind
    span: Span
    text: str = ""
    is_quoted: bool = False
    items: tuple["YamlNode", ...] = ()
    entries: Mapping[str, "YamlNode"] = MappingProxyType({})
    key_span: Span | None = None

    @property
    def text_span(self) -> Span:
        """The span without its quotes."""
        if not self.is_quoted:
            return self.span
        start = self.span.start + 1
        return self.span._replace(start=start, end=max(start, self.span.end - 1))

    @property
    def is_null(self) -> bool:
        return self.kind is YamlKind.EMPTY or self.text in ("null", "Null", "NULL", "~")

    @property
    def boolean(self) -> bool | None:
        return _BOOLEANS.get(self.text)

    @property
    def integer(self) -> int | None:
        """The number, in any of LLVM's bases: a leading zero means octal."""
        match = _INTEGER.fullmatch(self.text)
        return int(self.text, 8 if match[1] else 0) if match else None

    def get(self, key: str) -> "YamlNode":
        """The value of a key; where it is absent, an empty node at this node's place."""
        return self.entries.get(key) or YamlNode(YamlKind.EMPTY, self.span)

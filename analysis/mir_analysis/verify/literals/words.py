"""A phrase of a line as the rules of this package see it: a list of words, with no punctuation."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from mir_analysis.ir.context import Context
from mir_analysis.problems import Problem
from mir_analysis.syntax.nodes import parse_number
from mir_analysis.syntax.yaml_nodes import YamlNode
from mir_analysis.text import Span


class Word(NamedTuple):
    """`role` is the name of a terminal in mir.lark."""

    role: str
    text: str
    span: Span

    @property
    def number(self) -> int:
        return parse_number(self.text)


PhraseWords = Sequence[Word]
#: Its verdict depends only on the context and on the text of the phrase.
Rule = Callable[[Context, PhraseWords], Iterable[Problem]]


def words_in(node: YamlNode, pattern: str, role: str = "") -> list[Word]:
    """The matches in a YAML string. None, if an escape or a line break shifts its columns."""
    span = node.text_span
    if span.end - span.start != len(node.text):
        return []
    return [
        Word(role, m[0], span._replace(start=span.start + m.start(), end=span.start + m.end()))
        for m in re.finditer(pattern, node.text)
    ]


def with_role(words: PhraseWords, *roles: str) -> list[Word]:
    return [word for word in words if word.role in roles]

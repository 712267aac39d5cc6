"""Read one top-level YAML field into a tree, accepting what LLVM's YAML parser accepts.

PyYAML's own parser cannot be used on its tokens: llc writes `- item` lists inside `{}`, and
forgives stray commas. A broken entry of a field spoils only itself.

Guarded by tests/syntax/test_yaml_parser.py.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mir_analysis import limits
from mir_analysis.problems import Code, Note, Problem
from mir_analysis.syntax.yaml_nodes import YamlKind, YamlNode
from mir_analysis.syntax.yaml_tokens import (
    BLOCK,
    ERROR,
    PLAIN,
    QUOTED,
    YamlToken,
    all_tokens,
    common_tokens,
)
from mir_analysis.text import Span

YAML_SYNTAX = Code(
    "yaml-syntax",
    "A field of a function is not well-formed YAML.",
    "---\nname: f\nregisters:\n  - { id: 0, class: vgpr_32\n...\n",
)
YAML_DUPLICATE_KEY = Code(
    "yaml-duplicate-key",
    "A YAML mapping has the same key twice.",
    "---\nname: f\nframeInfo:\n  hasCalls: true\n  hasCalls: false\n...\n",
)

_END = "end"
_SCALARS = (PLAIN, QUOTED, BLOCK)
_FIRST_ENTRY = re.compile(r"\n( *+)[^\s#]")


class Parsed(NamedTuple):
    """`is_complete` is false if a syntax error kept some of the text out of `node`."""

    node: YamlNode
    problems: tuple[Problem, ...]
    is_complete: bool = True


def parse_field(key: str, text: str, first_row: int = 0) -> Parsed:
    """The value in `text`, which starts with `key:`. Spans have `key` as their anchor."""
    for row, line in enumerate(text.split("\n"), first_row):
        if len(line) > limits.LINE_CHARACTERS:
            problem = YAML_SYNTAX.at(Span(key, row, 0, 80), limits.LONG_LINE)
            return Parsed(YamlNode(YamlKind.EMPTY, problem.span), (problem,), is_complete=False)
    whole = _parse(key, text, first_row)
    if whole.is_complete:
        return whole
    parts = [_parse(key, "_:\n" + part, first_row + row - 1) for row, part in _entries(text)]
    if not parts:
        return whole
    joined = join_parts(parts)
    return (
        joined._replace(problems=whole.problems, is_complete=False)
        if joined.is_complete
        else joined
    )


def join_parts(parts: list[Parsed]) -> Parsed:
    """One value from the consecutive pieces of a list or mapping."""
    nodes = [part.node for part in parts]
    first = next((node for node in nodes if node.kind is not YamlKind.EMPTY), nodes[0])
    node = first._replace(
        items=tuple(item for node in nodes for item in node.items),
        entries={key: value for node in nodes for key, value in node.entries.items()},
    )
    problems = tuple(problem for part in parts for problem in part.problems)
    return Parsed(node, problems, all(part.is_complete for part in parts))


def _entries(text: str) -> Iterator[tuple[int, str]]:
    """The rows and texts of a field's outermost entries, if they start below its key."""
    first = _FIRST_ENTRY.search(text)
    head = text.partition("\n")[0].partition("#")[0]
    if not first or not head.rstrip().endswith(":") or first[0][-1] in "[{":
        return
    opener = "-" if first[0].endswith("-") else r"[^\s#\]}-]"
    row = text.count("\n", 0, first.end())
    for part in re.split(rf"\n(?={first[1]}{opener})", text[first.start() + 1 :]):
        yield row, part
        row += part.count("\n") + 1


def _parse(key: str, text: str, first_row: int) -> Parsed:
    parsed = _Parser(key, common_tokens(text, first_row), first_row).parse()
    if parsed.is_complete:
        return parsed
    return _Parser(key, all_tokens(text, first_row), first_row).parse()


class _SyntaxError(Exception):
    def __init__(self, token: YamlToken, message: str) -> None:
        self.token = token
        self.message = token.text if token.kind == ERROR else message


class _Parser:
    def __init__(self, anchor: str, tokens: Iterator[YamlToken], first_row: int) -> None:
        self.anchor = anchor
        self.tokens = tokens
        self.problems: list[Problem] = []
        self.previous = self.end = YamlToken(_END, first_row, -1, -1)
        self.token = next(tokens, self.end)
        self.following = next(tokens, self.end)

    def parse(self) -> Parsed:
        first = self.token
        try:
            key = self.key()
            node = self.value_below(key, 0)
            if self.token.kind != _END:
                raise self.leftover()
        except _SyntaxError as error:
            problem = YAML_SYNTAX.at(self.span(error.token), error.message)
            return Parsed(YamlNode(YamlKind.EMPTY, self.span(first)), (problem,), is_complete=False)
        return Parsed(node._replace(key_span=self.span(key)), tuple(self.problems))

    def take(self) -> YamlToken:
        self.previous, self.token = self.token, self.following
        self.following = next(self.tokens, self.end)
        return self.previous

    def span(self, token: YamlToken) -> Span:
        return Span(self.anchor, token.row, max(token.start, 0), max(token.end, 0))

    def expected(self, what: str) -> _SyntaxError:
        if self.token.kind == _END:
            return _SyntaxError(self.previous, f"expected {what} after this")
        return _SyntaxError(self.token, f"expected {what}")

    def leftover(self) -> _SyntaxError:
        if self.token.row == self.previous.row:
            return self.expected("the end of the line; in YAML a comment starts with '#'")
        return self.expected("an entry of the same form and indentation as those above")

    def at_key(self) -> bool:
        return self.token.kind in _SCALARS and self.following.kind == ":"

    def key(self) -> YamlToken:
        if not self.at_key():
            raise self.expected("'key: value', with a space after the colon")
        key = self.take()
        self.take()
        return key

    def value_below(self, owner: YamlToken, depth: int) -> YamlNode:
        """The value of a key or a `-` outside brackets, where indentation gives the shape."""
        token = self.token
        # A list may stand in the same column as its key.
        is_flush_list = token.kind == "-" and owner.kind != "-" and token.start == owner.start
        if token.start <= owner.start and not is_flush_list:
            return YamlNode(YamlKind.EMPTY, self.span(owner))
        self.limit(depth)
        if token.kind == "-":
            items = []
            while self.token.kind == "-" and self.token.start == token.start:
                items.append(self.value_below(self.take(), depth + 1))
            return YamlNode(YamlKind.SEQUENCE, self.span(token), items=tuple(items))
        if not self.at_key() or (token.row == owner.row and owner.kind != "-"):
            return self.value(depth)
        entries: dict[str, YamlNode] = {}
        while self.token.start == token.start:
            key = self.key()
            self.add(entries, key, self.value_below(key, depth + 1))
        return YamlNode(YamlKind.MAPPING, self.span(token), entries=entries)

    def value(self, depth: int) -> YamlNode:
        self.limit(depth)
        if self.token.kind == "{":
            return self.braces(depth + 1)
        if self.token.kind == "[":
            return self.brackets(depth + 1)
        if self.token.kind not in _SCALARS:
            raise self.expected("a value")
        token = self.take()
        return YamlNode(YamlKind.SCALAR, self.span(token), token.text, token.kind == QUOTED)

    def braces(self, depth: int) -> YamlNode:
        opening = self.take()
        entries: dict[str, YamlNode] = {}
        while not self.closes("}"):
            key = self.key()
            self.add(entries, key, self.value_in_braces(key, depth))
            self.separator("}")
        return YamlNode(YamlKind.MAPPING, self.span(opening), entries=entries)

    def value_in_braces(self, key: YamlToken, depth: int) -> YamlNode:
        if self.token.kind in (",", "}"):
            return YamlNode(YamlKind.EMPTY, self.span(key))
        if self.token.kind != "-":
            return self.value(depth)
        span, items = self.span(self.token), []
        while self.token.kind == "-":
            self.take()
            items.append(self.value(depth))
        return YamlNode(YamlKind.SEQUENCE, span, items=tuple(items))

    def brackets(self, depth: int) -> YamlNode:
        opening = self.take()
        items = []
        while not self.closes("]"):
            items.append(self.pair(depth) if self.at_key() else self.value(depth))
            self.separator("]")
        return YamlNode(YamlKind.SEQUENCE, self.span(opening), items=tuple(items))

    def pair(self, depth: int) -> YamlNode:
        """`[ reg: '$x' ]` is short for `[ { reg: '$x' } ]`."""
        key = self.key()
        value = self.value(depth)._replace(key_span=self.span(key))
        return YamlNode(YamlKind.MAPPING, self.span(key), entries={key.text: value})

    def separator(self, bracket: str) -> None:
        if self.token.kind == ":":
            raise _SyntaxError(self.previous, "expected ',' between this value and the next key")
        if self.token.kind not in (",", bracket):
            raise self.expected(f"',' or '{bracket}'")

    def closes(self, bracket: str) -> bool:
        while self.token.kind == ",":
            self.take()
        if self.token.kind == _END:
            raise self.expected(f"'{bracket}'")
        return self.token.kind == bracket and bool(self.take())

    def add(self, entries: dict[str, YamlNode], key: YamlToken, value: YamlNode) -> None:
        span = self.span(key)
        if first := entries.get(key.text):
            note = Note(first.key_span or first.span, "first given here")
            message = f"'{key.text}' is given twice"
            self.problems.append(YAML_DUPLICATE_KEY.at(span, message, notes=[note]))
        else:
            entries[key.text] = value._replace(key_span=span)

    def limit(self, depth: int) -> None:
        if depth > limits.YAML_DEPTH:
            raise _SyntaxError(self.token, limits.DEEP_YAML)

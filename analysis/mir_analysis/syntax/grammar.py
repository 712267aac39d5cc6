"""Runs the lark grammar over one line, and gives templates for its statements."""

import os
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from importlib.util import cache_from_source
from pathlib import Path
from typing import NamedTuple, cast

import lark

from mir_analysis.syntax import templates
from mir_analysis.syntax.nodes import Kind, Layout, Part, Token
from mir_analysis.syntax.templates import OperandTemplate, Template

_PUNCTUATION = frozenset({"(", ")", ",", ":", "::", "=", "."})


def parse(line: str) -> tuple[Template, ...]:
    """A template for each statement of the line. Raises `lark.UnexpectedInput`."""
    return cast("tuple[Template, ...]", parser().parse(line))


@cache
def parser() -> lark.Lark:
    """Building the table takes longer than checking a small file, so it is kept with the bytecode.

    It is a pickle, which rules out lark's own choice of place, the shared temporary folder.
    """
    grammar = Path(__file__).with_name("mir.lark").read_text(encoding="utf-8")
    build = partial(
        lark.Lark, grammar, parser="lalr", keep_all_tokens=True, transformer=_StatementBuilder()
    )
    version = zlib.crc32(f"{lark.__version__}{grammar}".encode())
    table = Path(cache_from_source(__file__)).with_suffix(f".{version:x}.lalr")
    if table.exists():
        return build(cache=str(table))
    # Another process must never find half a table. Where nothing can be written, lark goes on.
    draft = table.with_suffix(f".{os.getpid()}")
    built = build(cache=str(draft))
    with suppress(OSError):
        draft.replace(table)
    return built


class ParsedPhrase(NamedTuple):
    """An operand, a mark or a memory operand. `tokens` are in the line's columns."""

    rule: str
    part: Part
    tokens: list[Token]
    template: OperandTemplate | None


_Child = lark.Token | ParsedPhrase


def _token(token: lark.Token) -> Token:
    start = cast("int", token.start_pos)
    return Token(token.type, start, start + len(token))


def piece(rule: str, children: Sequence[lark.Token], kind: Kind | None = None) -> ParsedPhrase:
    words = tuple([(child.type, child.start_pos or 0, child.value) for child in children])
    return _piece(rule, words, kind)


@lru_cache(maxsize=8192)
def _piece(rule: str, words: tuple[tuple[str, int, str], ...], kind: Kind | None) -> ParsedPhrase:
    """Lines of different shapes still have most operands in common, in the same columns."""
    start, end = words[0][1], words[-1][1] + len(words[-1][2])
    tokens = [
        Token(role, at, at + len(text)) for role, at, text in words if text not in _PUNCTUATION
    ]
    own = tuple([Token(role, first - start, last - start) for role, first, last in tokens])
    template = None
    if kind is not None:
        flags = frozenset([text for role, _, text in words if role == "REGISTER_FLAG"])
        template = templates.operand_template(
            kind, own, templates.register_flags(flags, rule == "result")
        )
    return ParsedPhrase(rule, Part(start, end, own), tokens, template)


def layout(children: Sequence[_Child], head: str) -> tuple[Layout, list[OperandTemplate]]:
    """`head` is the role of the token that names the statement."""
    pieces = [child for child in children if isinstance(child, ParsedPhrase)]
    tokens = tuple(_tokens(children))
    first, last = children[0], children[-1]
    made = Layout(
        start=first.part.start if isinstance(first, ParsedPhrase) else _token(first).start,
        end=last.part.end if isinstance(last, ParsedPhrase) else _token(last).end,
        tokens=tokens,
        head=next(token for token in tokens if token.role == head),
        operands=tuple([p.part for p in pieces if p.template is not None]),
        results=sum([p.rule == "result" for p in pieces]),
        flags=frozenset(
            [str(c) for c in children if isinstance(c, str) and c.type == "INSTRUCTION_FLAG"]
        ),
        marks=tuple([p.part for p in pieces if p.rule == "mark"]),
        memory=tuple([p.part for p in pieces if p.rule == "memory"]),
    )
    return made, [p.template for p in pieces if p.template is not None]


def _tokens(children: Iterable[_Child]) -> Iterable[Token]:
    for child in children:
        if isinstance(child, ParsedPhrase):
            yield from child.tokens
        elif child not in _PUNCTUATION:
            yield _token(child)


class _StatementBuilder(lark.Transformer[lark.Token, tuple[Template, ...]]):
    """lark calls the method that has a rule's name as it reduces the rule: no tree is made."""

    def __init__(self) -> None:
        super().__init__()
        kinds: dict[str, Kind | None] = {kind.value: kind for kind in Kind}
        kinds |= {"result": Kind.REGISTER, "livein": Kind.REGISTER, "successor": Kind.BLOCK}
        for rule, kind in (kinds | {"mark": None, "memory": None}).items():
            setattr(self, rule, lambda children, rule=rule, kind=kind: piece(rule, children, kind))

    def start(self, children: list[Template | lark.Token]) -> tuple[Template, ...]:
        return tuple(
            templates.brace(_token(child)) if isinstance(child, lark.Token) else child
            for child in children
        )

    def instruction(self, children: list[_Child]) -> Template:
        return templates.instruction(*layout(children, "OPCODE"))

    def label(self, children: list[_Child]) -> Template:
        return templates.label(layout(children, "LABEL")[0])

    def successors(self, children: list[_Child]) -> Template:
        return templates.listing(*layout(children, "SUCCESSORS"))

    def liveins(self, children: list[_Child]) -> Template:
        return templates.listing(*layout(children, "LIVEINS"))

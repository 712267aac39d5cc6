"""A parse without the digits: given any line of the same shape, a template makes its nodes."""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from operator import getitem
from sys import intern

from mir_analysis.syntax.nodes import (
    Brace,
    Flags,
    Instruction,
    Kind,
    Label,
    Layout,
    LiveIns,
    Operand,
    Phrase,
    Statement,
    Successors,
    Token,
    parse_number,
)

Template = Callable[[str], Statement]

_REMEMBERED_OPERANDS = 4096
_NUMBERED = {Kind.BLOCK, Kind.FRAME_INDEX, Kind.CONSTANT, Kind.JUMP_TABLE}
_LEADING = {"TARGET_FLAGS", "TARGET_FLAG", "REGISTER_FLAG"}
_LEADING |= {"BLOCKADDRESS", "TARGET_INDEX", "INTRINSIC", "PREDICATE"}


class OperandTemplate(dict[str, Operand]):
    """Maps an operand's text to its node. Being a dict, it finds a known one at C's speed."""

    def __init__(self, kind: Kind, tokens: tuple[Token, ...], flags: Flags) -> None:
        self._kind, self._tokens, self._flags = kind, tokens, flags
        self._columns = {role: slice(start, end) for role, start, end in tokens}
        main = next(token for token in tokens if token.role not in _LEADING)
        self._name = slice(main.start, main.end)

    def __missing__(self, text: str) -> Operand:
        if len(self) > _REMEMBERED_OPERANDS:
            self.clear()
        operand = self[text] = Operand(
            text, self._tokens, self._kind, self._flags, intern(text[self._name])
        )
        if self._kind is Kind.REGISTER:
            self._fill_register(operand)
        elif self._kind in _NUMBERED:
            operand.value = int(operand.name.split(".")[1])
        elif self._kind in (Kind.IMMEDIATE, Kind.TYPED_IMMEDIATE, Kind.LANE_MASK):
            operand.value = _literal(operand)
        return operand

    def _fill_register(self, operand: Operand) -> None:
        text, name, columns = operand.text, operand.name, self._columns
        if name[0] == "%":
            operand.is_virtual = True
            if name[1] == "0":
                operand.name = f"%{int(name[1:])}"
        elif name in ("_", "$"):
            operand.name = "$noreg"
        if "SUBREG" in columns:
            operand.subreg = intern(text[columns["SUBREG"]])
        if "CLASS" in columns:
            operand.class_name = intern(text[columns["CLASS"]])
        if "TYPE" in columns:
            operand.type = plain_type(text[columns["TYPE"]])
        if "TIED_DEF" in columns:
            operand.tied_to = int(text[columns["INTEGER"]])
        elif "INTEGER" in columns or "HEX" in columns:
            operand.value = _literal(operand)


def _literal(operand: Phrase) -> int | None:
    word = operand.word("INTEGER", "HEX", "BOOLEAN")
    if word in ("true", "false"):
        return int(word == "true")
    return parse_number(word) if word else None


@lru_cache(maxsize=1024)
def plain_type(text: str) -> str:
    """A type in llc's spelling, so that equal types are equal strings."""
    words = re.findall(r"vscale|(?:[spif]|bf)?\d+", text)
    return f"<{' x '.join(words)}>" if text[0] == "<" else text


@lru_cache(maxsize=4096)
def operand_template(kind: Kind, tokens: tuple[Token, ...], flags: Flags) -> OperandTemplate:
    return OperandTemplate(kind, tokens, flags)


@cache
def register_flags(words: frozenset[str], is_result: bool) -> Flags:
    return Flags(
        is_def=is_result or "def" in words or "implicit-def" in words,
        is_implicit="implicit" in words or "implicit-def" in words,
        is_dead="dead" in words,
        is_killed="killed" in words,
        is_undef="undef" in words,
        is_internal="internal" in words,
        is_early_clobber="early-clobber" in words,
        is_debug="debug-use" in words,
        is_renamable="renamable" in words,
    )


def _operand_maker(
    layout: Layout, templates: Sequence[OperandTemplate]
) -> Callable[[str], tuple[Operand, ...]]:
    columns = [slice(part.start, part.end) for part in layout.operands]
    return lambda line: tuple(map(getitem, templates, map(line.__getitem__, columns)))


def instruction(
    layout: Layout, templates: Sequence[OperandTemplate], is_broken: bool = False
) -> Template:
    operands = _operand_maker(layout, templates)
    opcode = slice(layout.head.start, layout.head.end)
    return lambda line: Instruction(line, layout, intern(line[opcode]), operands(line), is_broken)


def listing(layout: Layout, templates: Sequence[OperandTemplate]) -> Template:
    operands = _operand_maker(layout, templates)
    node = Successors if layout.head.role == "SUCCESSORS" else LiveIns
    return lambda line: node(line, layout, operands(line))


def label(layout: Layout) -> Template:
    def make(line: str) -> Label:
        _, number, *name = line[layout.head.start : layout.head.end].split(".", 2)
        return Label(line, layout, int(number), "".join(name))

    return make


def brace(token: Token) -> Template:
    layout = Layout(token.start, token.end, (token,), token)
    return lambda line: Brace(line, layout, token.role == "OPEN")

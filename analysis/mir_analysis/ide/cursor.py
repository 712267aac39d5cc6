"""Where the cursor is in an instruction that is still being typed.

The grammar refuses most such lines, so this reads only their punctuation and their opcode.
"""

import re
from dataclasses import dataclass
from functools import cache

from mir_analysis.snapshot import Document
from mir_analysis.syntax.grammar import parser
from mir_analysis.target.records import Opcode, OperandInfo
from mir_analysis.text import Position
from mir_analysis.unit import Unit

_OPAQUE = re.compile(r'"[^"]*(")?|`[^`]*(`)?|/\*.*?(?:(\*/)|$)|;.*')
_TOKEN = re.compile(r"::|[%$@!&]?[-\w.$]+(?::[\w.]*)?|[%$(),=]")
_NAME = re.compile(r"[A-Za-z][-\w.]*")


@dataclass(frozen=True)
class Cursor:
    """`before` and `after` are the statement's text, with strings and comments blanked.

    `index` is LLVM's number for the operand at the cursor, and None on the opcode or where one
    may start. `inside` is the word before the open parenthesis, if the cursor is in one.
    """

    unit: Unit
    line: int
    before: str
    after: str
    opcode: Opcode | None
    index: int | None
    is_result: bool
    inside: str | None
    is_in_memory: bool

    @property
    def operand(self) -> str:
        """What there is of the operand before the cursor."""
        return self.before.rpartition(",")[2]

    @property
    def is_implicit(self) -> bool:
        return not {"implicit", "implicit-def"}.isdisjoint(self.operand.split())

    @property
    def expected(self) -> OperandInfo | None:
        if self.opcode is None or self.index is None or self.is_implicit:
            return None
        return self.opcode.operands[self.index] if self.index < len(self.opcode.operands) else None


def body_at(document: Document, position: Position) -> Unit | None:
    """The function in whose body the position is. A word at a key's indentation is outside."""
    line, column = position
    unit = document.unit_at(line)
    if unit is None or not unit.chunks_between(line, line):
        return None
    before = document.bare_lines[line][:column]
    return unit if len(before) - len(before.lstrip()) > unit.section.indent else None


def cursor_at(document: Document, position: Position) -> Cursor | None:
    """None outside a body, and in a comment or a string."""
    unit, text, column = (
        body_at(document, position),
        document.bare_lines[position.line],
        position.column,
    )
    if unit is None or text.lstrip().startswith("#"):
        return None
    for found in _OPAQUE.finditer(text):
        if found.start() < column < found.end() + (found.lastindex is None):
            return None
    code = _OPAQUE.sub(lambda found: " " * len(found[0]), text)
    before, after = re.split("[{}]", code[:column])[-1], re.split("[{}]", code[column:])[0]
    return _read(unit, position.line, before, after)


@cache
def keywords(*terminals: str) -> tuple[str, ...]:
    """The words that these terminals of mir.lark match."""
    patterns = (parser().get_terminal(name).pattern.value for name in terminals)
    choices = (pattern.partition("(?!")[0].replace("\\", "") for pattern in patterns)
    return tuple(word for choice in choices for word in _NAME.findall(choice))


def _read(unit: Unit, line: int, before: str, after: str) -> Cursor:
    column = len(before)
    tokens = _outermost(before + after)
    head = _head(tokens)
    passed = [token for token in tokens if token.start() < column]
    commas = sum(token[0] == "," for token in passed)
    words = [token[0] for token in passed]
    index: int | None = None
    is_result = False
    if head and head.end() < column:
        index = commas + ("=" in words)
    elif "=" not in words and (any(map(_starts_result, words)) or "=" in after):
        index, is_result = commas, True
    opcode = unit.context.opcode(head[0]) if head else None
    inside = _open_parenthesis(before)
    return Cursor(unit, line, before, after, opcode, index, is_result, inside, "::" in words)


def _outermost(code: str) -> list[re.Match[str]]:
    tokens, depth = [], 0
    for token in _TOKEN.finditer(code):
        if token[0] in ("(", ")"):
            depth = depth + 1 if token[0] == "(" else max(0, depth - 1)
        elif not depth:
            tokens.append(token)
    return tokens


def _head(tokens: list[re.Match[str]]) -> re.Match[str] | None:
    start = next((place for place, token in enumerate(tokens) if token[0] == "="), 0)
    flags = keywords("REGISTER_FLAG", "INSTRUCTION_FLAG")
    return next((t for t in tokens[start:] if _NAME.fullmatch(t[0]) and t[0] not in flags), None)


def _starts_result(word: str) -> bool:
    return word[0] in "%$" or word in keywords("REGISTER_FLAG")


def _open_parenthesis(before: str) -> str | None:
    opened = []
    for found in re.finditer(r"(?<![-\w])([-\w]*)\(|\)", before):
        if found[0] != ")":
            opened.append(found[1])
        elif opened:
            opened.pop()
    return opened[-1] if opened else None

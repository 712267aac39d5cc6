"""A function's YAML keys at any depth, and the values that are one of a few words."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest

from mir_analysis.ide.completion import registers
from mir_analysis.ide.completion.items import Item, ItemKind, matching, words
from mir_analysis.ir.header_schema import (
    FUNCTION_FIELDS,
    ListOf,
    MappingShape,
    OrNone,
    Scalar,
    Shape,
)
from mir_analysis.releases.keys import KEYS
from mir_analysis.snapshot import Document
from mir_analysis.syntax.yaml_tokens import PLAIN, YamlToken, common_tokens
from mir_analysis.target.backend import backend_of
from mir_analysis.target.tables import Target
from mir_analysis.text import Position

_WORD = re.compile(r"\$?[-\w]*$")
_LONGEST_WORD = 400


@dataclass
class _Level:
    """A mapping, or a list in brackets. In braces or brackets `indent` is None."""

    indent: int | None
    is_list: bool = False
    key: str | None = None
    keys: set[str] = field(default_factory=set)


def in_header(document: Document, position: Position) -> tuple[str, Iterable[Item]]:
    """The text before the cursor that an item replaces, and the items."""
    lines, (line, column) = document.lines, position
    marker = next((n for n in range(line, -1, -1) if lines[n].startswith(("---", "..."))), -1)
    if marker == line or (marker >= 0 and re.match(r"\.|---\s+\|", lines[marker])):
        return "", ()
    unit = document.unit_at(line)
    unit = unit if unit and unit.section.line > marker else None
    word = _WORD.search(lines[line][:column][-_LONGEST_WORD:])
    typed = word[0] if word else ""
    # A placeholder stands for the typed word, so that there is a token at the cursor.
    cursor = Position(line, column - len(typed))
    marked = lines[line][: cursor[1]] + "_" + lines[line][column:]
    rows = {key: unit.section.line + row for key, row in unit.section.rows.items()} if unit else {}
    first = max((row for row in rows.values() if row <= line), default=line)
    last = min((row for row in rows.values() if row > line), default=line + 1)
    texts = [*lines[first:line], marked, *lines[line + 1 : last]]
    if first == rows.get("body"):
        first, texts = line, [marked]
    found = _locate(common_tokens("\n".join(texts), first), cursor)
    if found is None:
        return "", ()
    path, present = found
    target = unit.context.target if unit else None
    shape = _shape_at(path, target)
    if present is None:
        return typed, _values(path[-1] if path else "", shape, target, typed)
    if not path:
        present = {key for key, row in rows.items() if row != line}
    release = (unit.context.choice.release if unit else document.release).number
    present |= _keys_not_in(release, path)
    has_colon = bool(re.match(r"[-\w]*:", lines[line][column:]))
    return typed, _keys(shape, present, typed, has_colon)


def _locate(
    tokens: Iterator[YamlToken], cursor: Position
) -> tuple[list[str], set[str] | None] | None:
    """The keys that lead to the cursor, and its sibling keys, or None for them in a value."""
    levels = [_Level(-1)]
    found = None
    line, column = cursor
    row_with_key = None
    listed = list(tokens)
    for token, following in zip_longest(listed, listed[1:]):
        is_flow = levels[-1].indent is None
        is_key = token.kind == PLAIN and following is not None and following.kind == ":"
        is_cursor = token.row == line and token.start <= column < token.end
        starts_at_cursor = is_cursor and token.start == column
        if not is_flow and token.kind == "-":
            _leave(levels, token.start)
        elif not is_flow and token.row != row_with_key and (is_key or starts_at_cursor):
            _enter(levels, token.start)
            row_with_key = token.row
        level = levels[-1]
        if is_cursor:
            wants_key = starts_at_cursor and not level.is_list and level.key is None
            found = [each.key for each in levels if each.key], level.keys if wants_key else None
        elif is_key:
            level.key = token.text
            level.keys.add(token.text)
        elif token.kind in ("{", "["):
            levels.append(_Level(None, is_list=token.kind == "["))
        elif is_flow and token.kind in ("}", "]"):
            levels.pop()
        elif is_flow and token.kind == ",":
            level.key = None
    return found


def _leave(levels: list[_Level], column: int) -> None:
    while (levels[-1].indent or 0) > column:
        levels.pop()


def _enter(levels: list[_Level], column: int) -> None:
    """Starts an entry of the block mapping whose keys are at this column."""
    _leave(levels, column)
    if levels[-1].indent != column:
        levels.append(_Level(column))
    levels[-1].key = None


def _shape_at(path: list[str], target: Target | None) -> Shape:
    info = MappingShape({}, backend_of(target).function_info_keys())
    shape: Shape = MappingShape({}, {**FUNCTION_FIELDS, "machineFunctionInfo": info})
    for key in path:
        shape = (
            {**shape.required, **shape.optional}.get(key)
            if isinstance(shape, MappingShape)
            else None
        )
        while isinstance(shape, ListOf | OrNone):
            shape = shape.item if isinstance(shape, ListOf) else shape.shape
    return shape


def _keys_not_in(release: int, path: list[str]) -> set[str]:
    lacking = (dated.split(".") for dated, releases in KEYS.items() if release not in releases)
    return {key for *above, key in lacking if above == path}


def _keys(shape: Shape, present: set[str], typed: str, has_colon: bool) -> Iterator[Item]:
    shapes = {**shape.required, **shape.optional} if isinstance(shape, MappingShape) else {}
    for key in matching((key for key in shapes if key not in present), typed):
        value = shapes[key]
        detail = value.description if isinstance(value, Scalar) else ""
        ending = ": |" if key == "body" else ": "
        yield Item(key, ItemKind.KEY, detail, () if has_colon else (key + ending,))


def _values(key: str, shape: Shape, target: Target | None, typed: str) -> Iterable[Item]:
    if not isinstance(shape, Scalar):
        return ()
    if target and key == "class":
        return registers.classes(target, typed)
    if target and typed.startswith("$"):
        return words(registers.register_names(target), typed, ItemKind.REGISTER)
    return words(shape.choices, typed, ItemKind.VALUE)

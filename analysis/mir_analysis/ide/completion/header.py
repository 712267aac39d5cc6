"""A function's YAML keys at any depth, and the values that are one of a few words."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from mir_analysis.backends.amdgcn.verify.function_info import INFO_SHAPE
from mir_analysis.ide.completion import registers
from mir_analysis.ide.completion.items import Item, ItemKind, matching, words
from mir_analysis.ir.header_schema import FUNCTION_FIELDS, ListOf, OrNone, Record, Scalar, Shape
from mir_analysis.releases.keys import KEYS
from mir_analysis.snapshot import Document
from mir_analysis.target.tables import Target
from mir_analysis.text import Position
from mir_analysis.verify.fields.function_info import INFO_KEYS

_CURSOR = "\0"
_WORD = re.compile(r"\$?[-\w]*$")
_TOKEN = re.compile(
    r"""(?<!\S)\#.* | '[^']*'? | "[^"]*"? | (?P<key>[-\w]+):(?=\s|$) | [-\w]+ | [][{},\0]""",
    re.VERBOSE,
)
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
    marked = lines[line][: column - len(typed)] + _CURSOR + lines[line][column:]
    rows = {key: unit.section.line + row for key, row in unit.section.rows.items()} if unit else {}
    first = max((row for row in rows.values() if row <= line), default=line)
    last = min((row for row in rows.values() if row > line), default=line + 1)
    texts = [*lines[first:line], marked, *lines[line + 1 : last]]
    found = _locate([marked] if first == rows.get("body") else texts)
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


def _locate(texts: list[str]) -> tuple[list[str], set[str] | None] | None:
    """The keys that lead to the cursor, and its sibling keys, or None for them in a value."""
    levels = [_Level(-1)]
    found = None
    for text in texts:
        has_key = False
        for token in _TOKEN.finditer(text):
            word, is_flow = token[0], levels[-1].indent is None
            if not is_flow and word == "-":
                _leave(levels, token.start())
            elif not is_flow and not has_key and (token["key"] or word == _CURSOR):
                _enter(levels, token.start())
                has_key = True
            level = levels[-1]
            if _CURSOR in word and not word.startswith("#"):
                is_key = word == _CURSOR and not level.is_list and level.key is None
                found = [each.key for each in levels if each.key], level.keys if is_key else None
            elif token["key"]:
                level.key = token["key"]
                level.keys.add(token["key"])
            elif word in ("{", "["):
                levels.append(_Level(None, is_list=word == "["))
            elif is_flow and word in ("}", "]"):
                levels.pop()
            elif is_flow and word == ",":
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
    backend = target.backend if target else ""
    info = INFO_SHAPE if backend == "amdgcn" else Record({}, INFO_KEYS.get(backend, {}))
    shape: Shape = Record({}, {**FUNCTION_FIELDS, "machineFunctionInfo": info})
    for key in path:
        shape = {**shape.required, **shape.optional}.get(key) if isinstance(shape, Record) else None
        while isinstance(shape, ListOf | OrNone):
            shape = shape.item if isinstance(shape, ListOf) else shape.shape
    return shape


def _keys_not_in(release: int, path: list[str]) -> set[str]:
    lacking = (dated.split(".") for dated, releases in KEYS.items() if release not in releases)
    return {key for *above, key in lacking if above == path}


def _keys(shape: Shape, present: set[str], typed: str, has_colon: bool) -> Iterator[Item]:
    shapes = {**shape.required, **shape.optional} if isinstance(shape, Record) else {}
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

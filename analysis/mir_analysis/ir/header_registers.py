"""The `registers:` field, which has a line for each of perhaps 100,000 virtual registers.

Lines in llc's own layout are read by one regular expression, far faster than by the YAML
parser, and get a tree only when asked. The answers are the same either way.

Guarded by tests/ir/test_header.py.
"""

import re
import sys
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from mir_analysis.syntax.yaml_nodes import YamlKind, YamlNode
from mir_analysis.syntax.yaml_parser import YAML_SYNTAX, Parsed, join_parts, parse_field
from mir_analysis.text import Span

_KEY = "registers"
_START = re.compile(r"registers: *+\n(?: *+(?:#.*+)?\n)*+( *+)- ")
_WHOLE_ENTRY = re.compile(r" *+- ++\{[^{}]*+\} *+")
_USUAL_LINE = (
    r"- \{ id: (0|[1-9][0-9]{0,8}+), class: ([A-Za-z0-9_]++)"
    r"(?:, preferred-register: '([^'\n]*+)'(?:, flags: \[  \])?+)?+ \} *+(?![^\n])"
)


class VirtualRegister(NamedTuple):
    """One entry. `class_name` may also be a register bank, or `_` for a generic register."""

    name: str
    class_name: str
    table: "Registers"

    @property
    def node(self) -> YamlNode:
        return self.table.node(self.name)

    @property
    def id_span(self) -> Span:
        return self.node.get("id").text_span

    @property
    def class_span(self) -> Span:
        return self.node.get("class").text_span


class Registers(Mapping[str, VirtualRegister]):
    """The entries by name, such as "%0". To go through them all, use the plain dictionaries.

    `classes` has every register; `preferred` and `flags` have those that give any. `parsed` holds
    the entries that went through the YAML parser: only those can have the wrong shape.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        start = _START.match(text)
        usual_line = re.compile(rf"\n{start[1]}{_USUAL_LINE}") if start else None
        pieces = usual_line.split(text) if usual_line else [text]
        self._gaps = pieces[::4]
        self._names = ["%" + number for number in pieces[1::4]]
        self.classes = dict(zip(self._names, map(sys.intern, pieces[2::4]), strict=True))
        hints = pieces[3::4]
        self.preferred = dict(zip(compress(self._names, hints), filter(None, hints), strict=True))
        self.flags: dict[str, tuple[YamlNode, ...]] = {}
        self._nodes: dict[str, YamlNode] = {}
        self.parsed = join_parts(list(self._parse_gaps(len(start[1]) if start else 0)))
        self._repeats = len(self._names) - len(self.classes)
        for node in self.parsed.node.items:
            self._add(node)

    def __getitem__(self, name: str) -> VirtualRegister:
        return VirtualRegister(name, self.classes[name], self)

    def __contains__(self, name: object) -> bool:
        return name in self.classes

    def __iter__(self) -> Iterator[str]:
        return iter(self.classes)

    def __len__(self) -> int:
        return len(self.classes)

    def node(self, name: str) -> YamlNode:
        return self._nodes.get(name) or self._node_at(self._rows[name][0])

    def line_span(self, name: str) -> Span | None:
        """Of an entry's whole line with its break, if the line has all of it and nothing else."""
        row = self[name].id_span.row
        line = self._lines[row]
        return Span(_KEY, row, 0, len(line) + 1) if _WHOLE_ENTRY.fullmatch(line) else None

    def at_row(self, row: int) -> VirtualRegister | None:
        """The entry whose id stands on this row of the field."""
        name = self._names_by_row.get(row)
        return self[name] if name else None

    def repeated(self) -> list[YamlNode]:
        """Entries, in order, among which are all that share an id."""
        if not self._repeats:
            return []
        shared = (rows for name, rows in self._rows.items() if len(rows) > 1 or name in self._nodes)
        nodes = [self._node_at(row) for rows in shared for row in rows]
        return sorted([*nodes, *self.parsed.node.items], key=lambda node: node.span.row)

    def _parse_gaps(self, column: int) -> Iterator[Parsed]:
        """Parse what lies between the usual lines. Gap N follows N of them."""
        head, extra_rows = self._gaps[0], self._gaps[0].count("\n")
        yield parse_field(_KEY, head)
        for index in compress(range(1, len(self._gaps)), self._gaps[1:]):
            gap = self._gaps[index]
            parsed = parse_field(_KEY, "_:" + gap, index + extra_rows)
            yield _as_continuation(parsed, column)
            extra_rows += gap.count("\n")

    def _add(self, node: YamlNode) -> None:
        number, class_name = node.get("id").integer, node.get("class")
        if number is None or class_name.kind is not YamlKind.SCALAR:
            return
        name = f"%{number}"
        self._nodes.setdefault(name, node)
        if name in self.classes:
            self._repeats += 1
            return
        self.classes[name] = class_name.text
        if preferred := node.get("preferred-register").text:
            self.preferred[name] = preferred
        if flags := node.get("flags").items:
            self.flags[name] = flags

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        row = 0
        for name, gap in zip(self._names, self._gaps, strict=False):
            row += gap.count("\n") + 1
            rows.setdefault(name, []).append(row)
        return rows

    @cached_property
    def _names_by_row(self) -> dict[int, str]:
        usual = {row: name for name, rows in self._rows.items() for row in rows}
        return usual | {node.get("id").span.row: name for name, node in self._nodes.items()}

    @cached_property
    def _lines(self) -> list[str]:
        return self._text.split("\n")

    def _node_at(self, row: int) -> YamlNode:
        return parse_field(_KEY, "_:\n" + self._lines[row], row - 1).node.items[0]


def _as_continuation(parsed: Parsed, column: int) -> Parsed:
    """Object to text between usual lines that does not carry on their list."""
    node = parsed.node
    if node.kind is YamlKind.EMPTY or (
        node.kind is YamlKind.SEQUENCE and node.span.start == column
    ):
        return parsed
    message = "expected an entry that starts with '- ', indented as those above"
    return Parsed(node, (*parsed.problems, YAML_SYNTAX.at(node.span, message)), is_complete=False)

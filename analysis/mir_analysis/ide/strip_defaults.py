"""Removes the YAML fields that only say what llc assumes without them."""

import re
from collections.abc import Iterator, Mapping

from mir_analysis.ide.diagnostics import TextEdit
from mir_analysis.ir.header_schema import BOOLEAN, FUNCTION_FIELDS, ListOf, MappingShape, Shape
from mir_analysis.snapshot import Document
from mir_analysis.syntax.yaml_nodes import YamlKind, YamlNode
from mir_analysis.target.backend import backend_of
from mir_analysis.text import Position, Range
from mir_analysis.unit import Unit

#: By key: the default's text, or the defaults within a mapping or within a list's entries.
Defaults = Mapping[str, "str | Defaults"]


def each_of(keys: str, default: str) -> dict[str, str]:
    return dict.fromkeys(keys.split(), default)


def _false_or_empty(shapes: Mapping[str, Shape]) -> dict[str, "str | Defaults"]:
    lists: Defaults = {key: {} for key, shape in shapes.items() if isinstance(shape, ListOf)}
    return {**lists, **{key: "false" for key, shape in shapes.items() if shape is BOOLEAN}}


_FRAME_SHAPE = FUNCTION_FIELDS["frameInfo"]
_FRAME: Defaults = {
    **_false_or_empty(_FRAME_SHAPE.optional if isinstance(_FRAME_SHAPE, MappingShape) else {}),
    **each_of("stackSize offsetAdjustment cvBytesOfCalleeSavedRegisters localFrameSize", "0"),
    **each_of("stackProtector functionContext", ""),
    "maxAlignment": "1",
    "maxCallFrameSize": "4294967295",
}
_STACK_OBJECT = {
    **each_of("name callee-saved-register", ""),
    **each_of("debug-info-variable debug-info-expression debug-info-location", ""),
    **each_of("type stack-id", "default"),
    **each_of("isImmutable isAliased", "false"),
    "offset": "0",
    "callee-saved-restored": "true",
}
_FUNCTION: Defaults = {
    **_false_or_empty(FUNCTION_FIELDS),
    "alignment": "1",
    "registers": {"preferred-register": "", "flags": {}},
    "liveins": {"virtual-reg": ""},
    "frameInfo": _FRAME,
    "stack": _STACK_OBJECT,
    "fixedStack": _STACK_OBJECT,
}
_EMPTY_COLLECTION = re.compile(r"\[ *\]|\{ *\}")


def strip_defaults(document: Document, unit: Unit) -> list[TextEdit]:
    header, target = unit.context.header, unit.context.target
    if any(problem.is_error for problem in header.problems):
        return []
    info = backend_of(target).function_info_defaults()
    defaults = {**_FUNCTION, **_computed(unit), "machineFunctionInfo": info}
    places: list[Range] = []
    for key, row in unit.section.rows.items():
        if key not in defaults:
            continue
        node = header.field(key)
        if key == "registers":
            entries = tuple(map(header.registers.node, header.registers))
            node = header.registers.parsed.node._replace(items=entries)
        start = Position(unit.section.line + row, unit.section.indent)
        places += _Stripper(document, unit).entry(start, node, defaults[key])[0]
    return [TextEdit(place, "") for place in sorted(places)]


def _computed(unit: Unit) -> dict[str, str]:
    """The properties that llc works out from the body when they are not given."""
    facts = unit.facts
    values = {
        "noPhis": not facts.properties.has_phis,
        "isSSA": facts.is_defined_once,
        "noVRegs": not facts.properties.has_virtual_registers,
        "hasFakeUses": "FAKE_USE" in facts.opcodes,
    }
    return {key: str(value).lower() for key, value in values.items()}


class _Stripper:
    def __init__(self, document: Document, unit: Unit) -> None:
        self._document, self._unit, self._lines = document, unit, document.lines

    def entry(
        self, key: Position, node: YamlNode, default: "str | Defaults"
    ) -> tuple[list[Range], bool]:
        """What to delete of the entry whose key is at this place, and whether that is all of it."""
        if end := self._end_if_default(node, default):
            place = self._with_separator(key, end)
            return ([place], True) if place else ([], False)
        if isinstance(default, str):
            return [], False
        results = [r for each in node.items or [node] for r in self._entries(each, default)]
        places = [place for found, _ in results for place in found]
        if node.entries and all(is_gone for _, is_gone in results):
            key_end = Position(key.line, self._lines[key.line].find(":", key.column) + 1)
            if place := self._with_separator(key, key_end):
                return [place, *places], True
        return places, False

    def _entries(self, node: YamlNode, defaults: Defaults) -> Iterator[tuple[list[Range], bool]]:
        for key, value in node.entries.items():
            if key in defaults and value.key_span:
                start = self._document.locate(value.key_span, self._unit).start
                yield self.entry(start, value, defaults[key])
            else:
                yield [], False

    def _end_if_default(self, node: YamlNode, default: "str | Defaults") -> Position | None:
        start, end = self._document.locate(node.span, self._unit)
        if isinstance(default, str):
            return end if node.kind is YamlKind.SCALAR and node.text == default else None
        empty = _EMPTY_COLLECTION.match(self._lines[start.line], start.column)
        return Position(start.line, empty.end()) if empty and not node.items else None

    def _with_separator(self, start: Position, end: Position) -> Range | None:
        """An entry with the comma before it, or else its whole line if that has nothing more."""
        line, before = start.line, self._lines[start.line][: start.column].rstrip()
        if not before and line and "#" not in self._lines[line - 1]:
            line, before = line - 1, self._lines[line - 1].rstrip()
        if before.endswith(","):
            return Range(Position(line, len(before) - 1), end)
        rest = self._lines[start.line][: start.column] + self._lines[end.line][end.column :]
        if rest.strip() or start.line != end.line or end.line + 1 == len(self._lines):
            return None
        return Range(Position(start.line, 0), Position(end.line + 1, 0))

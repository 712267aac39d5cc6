"""A function's YAML fields other than its body, and what is wrong with them.

Each field is read on its own and remembered by its text, so an edit reads one field again. A span's
anchor is the field's key. Names inside the values (registers, classes, blocks) are not looked up
here, and neither are the keys of `machineFunctionInfo`, which depend on the target.

Guarded by tests/ir/test_header.py.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from mir_analysis.ir.header_registers import Registers
from mir_analysis.ir.header_schema import (
    FUNCTION_FIELDS,
    YAML_MISSING_KEY,
    alignment_of,
    check,
    unknown_key,
)
from mir_analysis.problems import Code, Note, Problem, Severity
from mir_analysis.releases.keys import KEYS
from mir_analysis.spelling import nearest
from mir_analysis.syntax.yaml_nodes import YamlKind, YamlNode
from mir_analysis.syntax.yaml_parser import Parsed, parse_field
from mir_analysis.text import Span

DUPLICATE_ID = Code(
    "duplicate-id",
    "Two entries of a YAML field define the same register, object, table or metadata node.",
    "---\nname: f\nstack:\n  - { id: 0, size: 4 }\n  - { id: 0, size: 8 }\n...\n",
)

_ID_PREFIXES = {
    "registers": "%",
    "stack": "%stack.",
    "fixedStack": "%fixed-stack.",
    "constants": "%const.",
    "jumpTable": "%jump-table.",
    "machineMetadataNodes": "!",
}
_METADATA_ID = re.compile(r"\s*!([0-9]{1,10})\b")
_LONG_FIELD = 20_000
_ABOVE_DATED_KEYS = {path.rpartition(".")[0] for path in KEYS}


class LiveIn(NamedTuple):
    """`virtual_reg.text` is empty if none is given."""

    reg: YamlNode
    virtual_reg: YamlNode


class StackObject(NamedTuple):
    name: str
    type: str
    size: int
    alignment: int | None
    offset: int
    stack_id: str
    span: Span
    node: YamlNode


class Constant(NamedTuple):
    value: str
    alignment: int | None
    span: Span
    node: YamlNode


class JumpTable(NamedTuple):
    blocks: tuple[YamlNode, ...]
    span: Span
    node: YamlNode


@dataclass(frozen=True, eq=False)
class Header:
    """Whatever could be read. The `span` of an entry is that of its id."""

    _fields: Mapping[str, Parsed]
    registers: Registers
    problems: tuple[Problem, ...]

    def field(self, key: str) -> YamlNode:
        """The tree of any field but `registers`; an empty node if it is absent."""
        parsed = self._fields.get(key)
        return parsed.node if parsed else YamlNode(YamlKind.EMPTY, Span(key, 0, 0, 0))

    def flag(self, key: str) -> bool | None:
        """A boolean property, or None if the text does not give it."""
        return self.field(key).boolean

    def is_reliable(self, key: str) -> bool:
        """False if a mistake, already reported, may have kept an entry out of this field."""
        return key not in self._doubtful

    @property
    def name(self) -> str | None:
        node = self.field("name")
        return node.text if node.kind is YamlKind.SCALAR else None

    @property
    def name_span(self) -> Span | None:
        return None if self.name is None else self.field("name").text_span

    @property
    def tracks_reg_liveness(self) -> bool:
        return bool(self.flag("tracksRegLiveness"))

    @property
    def frame_info(self) -> YamlNode:
        return self.field("frameInfo")

    @property
    def machine_function_info(self) -> YamlNode:
        return self.field("machineFunctionInfo")

    @cached_property
    def live_ins(self) -> tuple[LiveIn, ...]:
        items = self.field("liveins").items
        entries = (LiveIn(item.get("reg"), item.get("virtual-reg")) for item in items)
        return tuple(entry for entry in entries if entry.reg.kind is YamlKind.SCALAR)

    @cached_property
    def stack(self) -> dict[int, StackObject]:
        return {number: _stack_object(node) for number, node in self._by_id("stack")}

    @cached_property
    def fixed_stack(self) -> dict[int, StackObject]:
        return {number: _stack_object(node) for number, node in self._by_id("fixedStack")}

    @cached_property
    def constants(self) -> dict[int, Constant]:
        return {
            number: Constant(node.get("value").text, _alignment(node), _id_span(node), node)
            for number, node in self._by_id("constants")
        }

    @cached_property
    def jump_tables(self) -> dict[int, JumpTable]:
        return {
            number: JumpTable(node.get("blocks").items, _id_span(node), node)
            for number, node in self._by_id("jumpTable")
        }

    @cached_property
    def machine_metadata(self) -> dict[int, YamlNode]:
        """The strings of `machineMetadataNodes`, by the number that each defines."""
        return dict(self._by_id("machineMetadataNodes"))

    @cached_property
    def dated_keys(self) -> dict[str, list[Span]]:
        """Where it has the keys that only some releases have, by their paths in `KEYS`."""
        found: dict[str, list[Span]] = {}
        for field, parsed in self._fields.items():
            if field in KEYS:
                found[field] = [Span(field, 0, 0, len(field))]
            elif field in _ABOVE_DATED_KEYS:
                for path, span in _dated_keys_under(field, parsed.node):
                    found.setdefault(path, []).append(span)
        return found

    def _by_id(self, key: str) -> Iterable[tuple[int, YamlNode]]:
        first: dict[int, YamlNode] = {}
        for number, node in _numbered(_definitions(key, self.field(key))):
            first.setdefault(number, node)
        return first.items()

    @cached_property
    def _doubtful(self) -> set[str]:
        broken = {key for key, parsed in self._fields.items() if _has_error(parsed)}
        return broken | _misspelt(self._fields)


class FieldReader:
    """Remembers the fields that it has read, since edits and other functions repeat most."""

    def __init__(self) -> None:
        self.registers = lru_cache(maxsize=2)(_read_registers)
        # Two caches, so that typing in a long field cannot fill memory with its past versions.
        self._short = lru_cache(maxsize=256)(_read_field)
        self._long = lru_cache(maxsize=4)(_read_field)

    def field(self, key: str, text: str) -> Parsed:
        return (self._long if len(text) > _LONG_FIELD else self._short)(key, text)


def read_header(fields: Mapping[str, str], reader: FieldReader | None = None) -> Header:
    """Read a function's fields, each given as its text from the line of its key."""
    reader = reader or FieldReader()
    registers, parsed_registers = reader.registers(fields.get("registers", "registers:"))
    parsed = {
        key: parsed_registers if key == "registers" else reader.field(key, text)
        for key, text in fields.items()
    }
    problems = [problem for field in parsed.values() for problem in field.problems]
    if "name" not in fields and "name" not in _misspelt(fields):
        key = next(iter(fields), "body")
        problems.append(YAML_MISSING_KEY.at(Span(key, 0, 0, len(key)), "a function needs a 'name'"))
    return Header(parsed, registers, tuple(problems))


def _dated_keys_under(path: str, node: YamlNode) -> Iterator[tuple[str, Span]]:
    for mapping in node.items or (node,):
        for key, value in mapping.entries.items():
            inner = f"{path}.{key}"
            if inner in KEYS:
                yield inner, value.key_span or value.span
            elif inner in _ABOVE_DATED_KEYS:
                yield from _dated_keys_under(inner, value)


def _has_error(parsed: Parsed) -> bool:
    return any(problem.code.severity is Severity.ERROR for problem in parsed.problems)


def _misspelt(keys: Iterable[str]) -> set[str]:
    """The fields that unknown keys were probably meant to be."""
    unknown = (key for key in keys if key not in FUNCTION_FIELDS)
    return {meant for key in unknown for meant in nearest(key, list(FUNCTION_FIELDS))[:1]}


def _read_field(key: str, text: str) -> Parsed:
    if key not in FUNCTION_FIELDS:
        span = Span(key, 0, 0, len(key))
        problem = unknown_key(key, span, "a function", FUNCTION_FIELDS)
        return Parsed(YamlNode(YamlKind.EMPTY, span), (problem,))
    parsed = parse_field(key, text)
    return _checked(key, parsed, _definitions(key, parsed.node))


def _read_registers(text: str) -> tuple[Registers, Parsed]:
    registers = Registers(text)
    return registers, _checked("registers", registers.parsed, registers.repeated())


def _checked(key: str, parsed: Parsed, definitions: Iterable[YamlNode]) -> Parsed:
    wrong_shapes = [
        problem
        for problem in check(key, parsed.node, FUNCTION_FIELDS[key])
        # What a syntax error has swallowed is not missing.
        if parsed.is_complete or problem.span != parsed.node.span
    ]
    problems = (*parsed.problems, *wrong_shapes, *_redefinitions(key, definitions))
    return parsed._replace(problems=problems)


def _definitions(key: str, node: YamlNode) -> tuple[YamlNode, ...]:
    if key not in _ID_PREFIXES:
        return ()
    return node.get("entries").items if key == "jumpTable" else node.items


def _numbered(nodes: Iterable[YamlNode]) -> Iterator[tuple[int, YamlNode]]:
    for node in nodes:
        match = _METADATA_ID.match(node.text)
        number = int(match[1]) if match else node.get("id").integer
        if number is not None:
            yield number, node


def _redefinitions(key: str, definitions: Iterable[YamlNode]) -> Iterator[Problem]:
    seen: dict[int, YamlNode] = {}
    for number, node in _numbered(definitions):
        first = seen.setdefault(number, node)
        if first is not node:
            message = f"{_ID_PREFIXES[key]}{number} is defined twice; each entry needs its own id"
            note = Note(_id_span(first), "first defined here")
            yield DUPLICATE_ID.at(_id_span(node), message, notes=[note])


def _id_span(node: YamlNode) -> Span:
    return node.get("id").text_span


def _alignment(node: YamlNode) -> int | None:
    return alignment_of(node.get("alignment")) or None


def _stack_object(node: YamlNode) -> StackObject:
    return StackObject(
        name=node.get("name").text,
        type=node.get("type").text or "default",
        size=node.get("size").integer or 0,
        alignment=_alignment(node),
        offset=node.get("offset").integer or 0,
        stack_id=node.get("stack-id").text or "default",
        span=_id_span(node),
        node=node,
    )

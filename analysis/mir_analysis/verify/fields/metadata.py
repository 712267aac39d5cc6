"""`machineMetadataNodes`, and the debug variable of a stack object or an entry value."""

import re
from collections.abc import Iterator

from mir_analysis.ir.context import Context
from mir_analysis.problems import Problem
from mir_analysis.syntax.yaml_nodes import YamlKind, YamlNode
from mir_analysis.verify.literals.debug_info import BAD_METADATA, check_expression, metadata_kind
from mir_analysis.verify.literals.words import words_in
from mir_analysis.verify.names import look_up

_KINDS = {
    "debug-info-variable": "DILocalVariable",
    "debug-info-expression": "DIExpression",
    "debug-info-location": "DILocation",
}
_NODE = re.compile(r"\s*!(?:([0-9]{1,10})|(DIExpression|DILocation)\s*\(.*\))\s*(?:;.*)?")

_ELEMENT = r'!\s*(?:[0-9]{1,10}|"[^"]*")\s*'
#: The parts of a definition in order, each with what to say if it is not there.
_DEFINITION = (
    (re.compile(r"\s*!\s*[0-9]{1,10}\s*=\s*"), "a definition starts as `!0 =` does"),
    (re.compile(r"(?:distinct\s*)?!\s*\{\s*"), "only a tuple, `!{...}`, can be defined here"),
    (
        re.compile(rf"(?:{_ELEMENT}(?:,\s*{_ELEMENT})*)?\}}"),
        'a tuple holds nodes and strings and is closed, as in `!{!0, !"text"}`',
    ),
)
_STRING_OR_NUMBER = re.compile(r'"[^"]*"|!\s*([0-9]+)')


def check_variable(context: Context, entry: YamlNode) -> Iterator[Problem]:
    given = {key: entry.get(key) for key in _KINDS if entry.get(key).text}
    problems = [p for key, node in given.items() for p in _check_node(context, key, node)]
    yield from problems
    # An absent key of an entry value is the schema's to report.
    is_reported = problems or "entry-value-register" in entry.entries
    if given and not is_reported and (missing := [f"`{k}`" for k in _KINDS if k not in given]):
        message = f"a debug variable also needs {' and '.join(missing)}"
        yield BAD_METADATA.at(next(iter(given.values())).text_span, message)


def _check_node(context: Context, key: str, node: YamlNode) -> Iterator[Problem]:
    match = _NODE.fullmatch(node.text)
    if match is None:
        yield BAD_METADATA.at(node.text_span, f"`{key}` needs a metadata node, such as `!0`")
    elif match[1] and (unknown := look_up(context, "METADATA", f"!{match[1]}")):
        yield unknown(node.text_span)
    elif (kind := match[2] or metadata_kind(context, int(match[1]))) not in (None, _KINDS[key]):
        yield BAD_METADATA.at(node.text_span, f"`{key}` needs a `{_KINDS[key]}`, not a `{kind}`")
    elif kind == "DIExpression":
        yield from check_expression(context, words_in(node, r"\bDW_\w+", "DWARF_NAME"))


def check_machine_metadata(context: Context) -> Iterator[Problem]:
    nodes = context.header.field("machineMetadataNodes").items
    read = [(node, _read(node.text)) for node in nodes if node.kind is YamlKind.SCALAR]
    if malformed := [(node, found) for node, found in read if isinstance(found, str)]:
        # It may have been meant to define what the others name.
        yield from (BAD_METADATA.at(node.text_span, message) for node, message in malformed)
        return
    for node, numbers in read:
        for number in numbers:
            if unknown := look_up(context, "METADATA", f"!{number}"):
                yield unknown(node.text_span)


def _read(text: str) -> list[str] | str:
    """The numbers of the nodes that a definition names, or else what is wrong with it."""
    start = end = 0
    for pattern, message in _DEFINITION:
        match = pattern.match(text, end)
        if match is None:
            return message
        start, end = match.span()
    return list(filter(None, dict.fromkeys(_STRING_OR_NUMBER.findall(text, start, end))))

"""The values in `constants`. Of IR's syntax only a leading type and plain scalars are read."""

import re
from collections.abc import Iterator

from mir_analysis.ir.context import Context
from mir_analysis.problems import Note, Problem
from mir_analysis.syntax.yaml_nodes import YamlKind, YamlNode
from mir_analysis.verify.literals.constants import BAD_CONSTANT, check_scalar
from mir_analysis.verify.literals.words import words_in

_TYPE = re.compile(
    r"\s*(?:[<\[{%]|(?:i[0-9]+|ptr|half|b?float|double|x86_\w+|(?:ppc_)?fp128|target|token)\b)"
)


def check_constants(context: Context) -> Iterator[Problem]:
    for constant in context.header.constants.values():
        value, specific = constant.node.get("value"), constant.node.get("isTargetSpecific")
        if specific.boolean:
            message = "LLVM prints target-specific constants, but cannot load them"
            yield BAD_CONSTANT.at(value.span, message, notes=[Note(specific.span, "it is one")])
        elif value.kind is YamlKind.SCALAR or context.header.is_reliable("constants"):
            yield from _check_value(context, value)


def _check_value(context: Context, node: YamlNode) -> Iterator[Problem]:
    span = node.text_span
    if not _TYPE.match(node.text):
        yield BAD_CONSTANT.at(span, "a constant's `value` starts with its type, as in `i32 1`")
        return
    words = words_in(node, r"\S+")
    if len(words) == 2 and words[1].text.startswith("@"):
        yield BAD_CONSTANT.at(words[1].span, "LLVM cannot load a constant that is just a global")
    elif len(words) == 2:
        yield from check_scalar(context, words)

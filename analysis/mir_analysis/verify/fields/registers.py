"""The values in `registers`, `liveins` and `calleeSavedRegisters`."""

from collections.abc import Iterator

from mir_analysis.caching import cached_on_argument
from mir_analysis.ir import header_schema as schema
from mir_analysis.ir.context import Context
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.header import Header
from mir_analysis.problems import Problem
from mir_analysis.syntax.yaml_nodes import YamlKind, YamlNode
from mir_analysis.target.backend import backend_of, every_backend
from mir_analysis.verify.fields.references import (
    BAD_REFERENCE,
    PHYSICAL,
    VIRTUAL,
    check_optional,
    check_reference,
)
from mir_analysis.verify.names import look_up
from mir_analysis.verify.operands.declarations import NO_CLASS
from mir_analysis.verify.target_names import UNKNOWN_NAME

_HINT = PHYSICAL._replace(description="a physical or a numbered virtual register")


def check_register_lists(context: Context) -> Iterator[Problem]:
    for live_in in context.header.live_ins:
        yield from check_reference(context, live_in.reg, PHYSICAL)
        yield from check_optional(context, live_in.virtual_reg, VIRTUAL)
    for node in context.header.field("calleeSavedRegisters").items:
        yield from check_reference(context, node, PHYSICAL)


def check_hints(context: Context) -> Iterator[Problem]:
    """An entry's nodes are made only if it is wrong, since there may be many thousands."""
    registers, target = context.header.registers, context.target
    banks = target.names("bank") if target else ()
    generic = {"_", *(name for name in banks if target and not target.register_class(name))}
    wrong = {text for text in set(registers.preferred.values()) if not _is_hint(context, text)}
    for name, text in registers.preferred.items():
        if registers.classes[name] in generic:
            message = f"`{name}` has a `preferred-register`, so it needs a register class"
            yield BAD_REFERENCE.at(registers[name].class_span, message)
        elif text in wrong:
            yield from check_reference(context, _hint(context.header, name), _HINT)


def _is_hint(context: Context, text: str) -> bool:
    physical = PHYSICAL.token(text)
    return not look_up(context, "PHYSICAL", physical) if physical else bool(VIRTUAL.token(text))


def _hint(header: Header, name: str) -> YamlNode:
    return header.registers.node(name).get("preferred-register")


def check_register_flags(context: Context) -> Iterator[Problem]:
    """With no target, a flag is wrong if no backend has it."""
    flags = [flag for flags in context.header.registers.flags.values() for flag in flags]
    if not flags:
        return
    target = context.target
    backends = [backend_of(target)] if target else every_backend()
    known = [name for backend in backends for name in backend.virtual_register_flags]
    for flag in flags:
        if target and not known:
            message = f"{target.backend} has no flags for virtual registers"
            yield UNKNOWN_NAME.at(flag.text_span, message)
        elif not target and flag.text not in known:
            message = f"no target has the flag `{flag.text}` for virtual registers"
            yield UNKNOWN_NAME.at(flag.text_span, message)
        elif flag.kind is YamlKind.SCALAR:
            yield from schema.check("flags", flag, schema.choice(" ".join(known)))


def check_classes_given(facts: FunctionFacts) -> Iterator[Problem]:
    """A virtual register that only the YAML mentions. The body's own are checked there."""
    for name, node in _undeclared(facts.function.header):
        if not any(name in found.names for found in facts.mentions):
            message = f"`{name}` has no class: neither `registers:` nor the body gives it one"
            yield NO_CLASS.at(node.text_span, message, subjects=[name])


@cached_on_argument
def _undeclared(header: Header) -> list[tuple[str, YamlNode]]:
    if not header.is_reliable("registers"):
        return []
    registers = header.registers
    nodes = [live_in.virtual_reg for live_in in header.live_ins]
    nodes += [
        _hint(header, name)
        for name, text in registers.preferred.items()
        if text.startswith("%") and text not in registers
    ]
    named = [(f"%{int(token[1:])}", n) for n in nodes if (token := VIRTUAL.token(n.text))]
    return [(name, node) for name, node in named if name not in registers]

"""The values in `frameInfo`, `stack`, `fixedStack`, `entry_values` and `jumpTable`."""

from collections.abc import Iterator

from mir_analysis.ir.context import Context
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.header import Header, StackObject
from mir_analysis.problems import Code, Edit, Fix, Problem
from mir_analysis.syntax.yaml_nodes import YamlNode
from mir_analysis.target.backend import backend_of
from mir_analysis.verify.fields.metadata import check_variable
from mir_analysis.verify.fields.references import (
    BLOCK,
    PHYSICAL,
    STACK,
    check_optional,
    check_reference,
)
from mir_analysis.verify.names import block_reference

BAD_STACK_OBJECT = Code(
    "stack-object",
    "A stack object's name is not that of an `alloca`, or the target lacks its `stack-id`.",
    "---\nname: f\nstack:\n  - { id: 0, size: 4, name: x }\nbody: |\n  bb.0:\n...\n",
)

#: LLVM's `TargetStackID`, besides `default`.
_ANY_STACK_ID = (
    "sgpr-spill",
    "scalable-vector",
    "scalable-predicate-vector",
    "wasm-local",
    "noalloc",
)
_ENTRY_REGISTER = PHYSICAL._replace(pattern=rf"(?!\$noreg\b){PHYSICAL.pattern}")


def check_frame(context: Context) -> Iterator[Problem]:
    header = context.header
    for key in ("stackProtector", "functionContext"):
        yield from check_optional(context, header.frame_info.get(key), STACK)
    for point in _points(header):
        for register in point.get("registers").items:
            yield from check_reference(context, register, PHYSICAL)
    for entry in header.field("entry_values").items:
        yield from check_reference(context, entry.get("entry-value-register"), _ENTRY_REGISTER)
        yield from check_variable(context, entry)


def check_stack_objects(context: Context) -> Iterator[Problem]:
    header = context.header
    for entry in header.stack.values():
        yield from _check_name(context, entry)
    for entry in (*header.stack.values(), *header.fixed_stack.values()):
        yield from _check_stack_id(context, entry)
        yield from check_optional(context, entry.node.get("callee-saved-register"), PHYSICAL)
        yield from check_variable(context, entry.node)


def _check_name(context: Context, entry: StackObject) -> Iterator[Problem]:
    ir = context.ir
    if not entry.name or (context.module and (ir is None or ir.is_alloca(entry.name))):
        return
    node = entry.node.get("name")
    lack = "this function's IR has" if ir else "this file has no IR, and so"
    message = f"a stack object is named after its `alloca`, but {lack} no `%{entry.name} = alloca`"
    fix = Fix("Remove the name", (Edit(node.span, "''"),))
    yield BAD_STACK_OBJECT.at(node.text_span, message, fixes=[fix])


def _check_stack_id(context: Context, entry: StackObject) -> Iterator[Problem]:
    if context.target is None or entry.stack_id not in _ANY_STACK_ID:
        return
    backend = context.target.backend
    known = backend_of(context.target).stack_ids
    if entry.stack_id not in known:
        message = f"{backend} has no stack `{entry.stack_id}`, only default, {', '.join(known)}"
        yield BAD_STACK_OBJECT.at(entry.node.get("stack-id").text_span, message)


def check_block_references(facts: FunctionFacts) -> Iterator[Problem]:
    function = facts.function
    nodes = [point.get("point") for point in _points(function.header)]
    nodes += [node for table in function.header.jump_tables.values() for node in table.blocks]
    for node in nodes:
        if (token := BLOCK.token(node.text)) is None:
            yield from check_reference(function.context, node, BLOCK)
        elif unknown := block_reference(function, token):
            yield unknown(node.text_span)


def _points(header: Header) -> tuple[YamlNode, ...]:
    return header.frame_info.get("savePoint").items + header.frame_info.get("restorePoint").items

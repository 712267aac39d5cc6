"""Names in a function's YAML fields: its own, and those of classes, registers and blocks."""

import re
from collections.abc import Iterator

from mir_analysis.ir.context import Context
from mir_analysis.ir.header import Header
from mir_analysis.ir.survey import Survey
from mir_analysis.problems import Problem
from mir_analysis.spelling import nearest
from mir_analysis.syntax.yaml_nodes import Node
from mir_analysis.verify.file_names import UNDEFINED_IN_IR
from mir_analysis.verify.names import block_reference, look_up
from mir_analysis.verify.suggestions import complaint

_BLOCK = re.compile(r"%bb\.[0-9]{1,10}(\..*)?")


def check_header_names(context: Context) -> Iterator[Problem]:
    header = context.header
    if context.module and header.name and header.name_span and context.ir is None:
        meant = nearest(header.name, context.module.function_names())
        message = f"the embedded IR has no function `@{header.name}`"
        yield complaint(UNDEFINED_IN_IR, message, meant)(header.name_span)

    classes = header.registers.classes
    wrong = {
        name: found for name in set(classes.values()) if (found := look_up(context, "CLASS", name))
    }
    for register, name in classes.items() if wrong else ():
        if name in wrong:
            yield wrong[name](header.registers[register].class_span)

    for node in _registers(header):
        if node.text.startswith("$") and (unknown := look_up(context, "PHYSICAL", node.text)):
            yield unknown(node.text_span)


def check_jump_tables(survey: Survey) -> Iterator[Problem]:
    function = survey.function
    for table in function.header.jump_tables.values():
        for node in table.blocks:
            if _BLOCK.fullmatch(node.text) and (unknown := block_reference(function, node.text)):
                yield unknown(node.text_span)


def _registers(header: Header) -> Iterator[Node]:
    yield from (live_in.reg for live_in in header.live_ins)
    yield from header.field("calleeSavedRegisters").items
    for entry in (*header.stack.values(), *header.fixed_stack.values()):
        yield entry.node.get("callee-saved-register")

"""Names in a function's YAML fields: its own, and those of classes."""

from collections.abc import Iterator

from mir_analysis.ir.context import Context
from mir_analysis.problems import Problem
from mir_analysis.spelling import nearest
from mir_analysis.verify.file_names import UNDEFINED_IN_IR
from mir_analysis.verify.names import look_up
from mir_analysis.verify.suggestions import complaint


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

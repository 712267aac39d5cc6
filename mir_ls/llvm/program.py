"""The function of a `.mir` or `.ll` file that is to be recorded."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from textwrap import indent

from mir_analysis.snapshot import Document, Options
from mir_analysis.spelling import nearest
from mir_analysis.syntax.llvm_ir import IrFunction, IrModule
from mir_analysis.text import BOM, IR, split_lines
from mir_analysis.unit import Unit
from mir_ls.llvm.inputs import compilable, whole_text
from mir_ls.llvm.process import Failure
from mir_ls.reading import is_llvm_ir

_TARGET_CPU = re.compile(r'"target-cpu"="[^"\n]*"')


@dataclass(frozen=True)
class DebuggedProgram:
    """The function to debug, and its file.

    For LLVM IR, `document` is a `.mir` file that embeds it, and `unit` has no body.
    """

    text: str
    is_ir: bool
    document: Document
    unit: Unit
    functions: Sequence[str]

    @property
    def function(self) -> str:
        return self.unit.name or ""


def read_program(name: str, text: str, function: str | None, options: Options) -> DebuggedProgram:
    """By default the function is the first that llc compiles."""
    text = with_cpu("\n".join(split_lines(text.removeprefix(BOM))), options.target.cpu)
    is_ir = is_llvm_ir(name, text)
    functions: Mapping[str, IrFunction | None]
    if is_ir:
        module = IrModule(_embedded(text))
        declared = {name: module.function(name) for name in module.function_names()}
        functions = {name: ir for name, ir in declared.items() if ir and ir.is_definition}
        function = _chosen(functions, function)
        document = embedding(text, function, options)
    else:
        document = Document(text, options)
        if document.is_dump:
            raise Failure("this is a dump of llc's; `mir-ls convert` makes a .mir file of it")
        units = document.units if document.is_mir else []
        functions = {unit.name: unit.context.ir for unit in units if unit.name}
        function = _chosen(functions, function)
    unit = next((unit for unit in document.units if unit.name == function), None)
    if unit is None:
        raise Failure("this file is too large")
    document, unit = compilable(document, unit)
    return DebuggedProgram(
        text if is_ir else whole_text(document), is_ir, document, unit, [*functions]
    )


def with_cpu(text: str, cpu: str | None) -> str:
    """In llc, a function's attribute beats -mcpu. The user's choice beats both."""
    return _TARGET_CPU.sub(lambda _: f'"target-cpu"={json.dumps(cpu)}', text) if cpu else text


def embedding(ir: str, function: str, options: Options) -> Document:
    """A `.mir` file that embeds the IR, and has one function with no body."""
    spelt = json.dumps(function, ensure_ascii=False)
    return Document(f"{_embedded(ir)}---\nname: {spelt}\n...\n", options)


def _embedded(ir: str) -> str:
    return f"{IR}\n{indent(ir, '  ')}\n...\n"


def _chosen(functions: Mapping[str, IrFunction | None], function: str | None) -> str:
    if not functions:
        raise Failure("this file defines no function")
    skipped = {name for name, ir in functions.items() if ir and ir.is_available_externally}
    name = min(functions, key=skipped.__contains__)
    if function is not None:
        name = _named([*functions], function)
    if name in skipped:
        raise Failure(f"llc does not compile {name}, because it is `available_externally`")
    return name


def _named(names: Sequence[str], function: str) -> str:
    if function in names:
        return function
    if function.removeprefix("@") in names:
        return function.removeprefix("@")
    known = ", ".join(nearest(function, names) or names[:5])
    raise Failure(f"this file has no function {function!r}; it has {known}")

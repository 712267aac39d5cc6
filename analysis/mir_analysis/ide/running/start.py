"""From a document to code that can run, and from a run's instructions back to the document."""

from mir_analysis.execution.code import ExecutableModule, FunctionCode
from mir_analysis.ir.machine import MachineFunction
from mir_analysis.snapshot import Document
from mir_analysis.target.backend import backend_of
from mir_analysis.unit import Unit


def default_unit(document: Document) -> Unit | None:
    """The file's first kernel, or else its first function."""
    kernels = (unit for unit in document.units if _is_kernel(unit))
    return next(kernels, next(iter(document.units), None))


def executable(document: Document, unit: Unit) -> ExecutableModule:
    """Raises `NotModelled` for a target whose code cannot be run."""
    others = {each.name: each for each in reversed(document.units_beside(unit.section.first_line))}

    def find(name: str) -> MachineFunction | None:
        return others[name].machine if name in others else None

    return ExecutableModule(unit.machine, find)


def unit_of(document: Document, code: FunctionCode) -> Unit:
    return next(unit for unit in document.units if unit.context is code.function.context)


def line_of(document: Document, code: FunctionCode, number: int | None) -> int:
    """The line of an instruction, from 0. With no number, that of the function's start."""
    section, function = unit_of(document, code).section, code.function
    if number is None:
        return section.line
    return section.body_line + function.row(function.instructions[number])


def _is_kernel(unit: Unit) -> bool:
    ir, backend = unit.context.ir, backend_of(unit.context.target)
    return ir is not None and backend.is_entry_convention(ir.calling_convention)

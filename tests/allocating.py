"""Allocates a file as the command does, and has the independent checker look at the result."""

from mir_analysis.backends.amdgcn.allocation.checker import check_allocation
from mir_analysis.ide.allocation.report import allocation_edits, allocation_of
from mir_analysis.regalloc.events import Refusal
from mir_analysis.snapshot import Document
from mir_analysis.target.backend import backend_of
from mir_ls.cli.rewriting import edited


def allocated(text, waves=None):
    """The new text, and each function's allocation. A refusal is raised."""
    document = Document(text)
    results = [allocation_of(unit, waves) for unit in document.units]
    for result in results:
        if isinstance(result, Refusal):
            raise result
    pairs = zip(document.units, results, strict=True)
    new = edited(text, [edit for pair in pairs for edit in allocation_edits(document, *pair)])
    for unit, result in zip(Document(new).units, results, strict=True):
        assert not [problem.message for problem in unit.problems if problem.is_error], new
        assert not objections(result, unit.function, waves), new
    return new, results


def objections(result, after, waves=None):
    env = backend_of(after.target).machine_env(result.lowered.context, waves)
    lines = (row for chunk in result.lowered.chunks for row in chunk.instructions)
    named = {operand.name for _, instruction in lines for operand in instruction.operands}

    def is_allowed(register):
        outside = env.units.covering(register.units) & ~env.allocatable
        return not outside or f"${register.name}" in named

    return check_allocation(result.lowered, after, result.origins, is_allowed)

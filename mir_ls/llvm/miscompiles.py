"""Checks whether llc's passes change what a file's functions compute. Importing this loads NumPy.

Only llc is run, with those of the RUN line's flags that are safe: never a shell, and never the
line's other commands. Guarded by tests/cli/test_passes_values.py.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mir_analysis.comparison.verdicts import Verdict
from mir_analysis.execution.launch import RunLaunch
from mir_analysis.ide.debugging.timeline.steps import Timeline
from mir_analysis.ide.debugging.timeline.wrong_value import ValueCheck, check_values
from mir_analysis.limits import LLC_SECONDS
from mir_analysis.snapshot import Options
from mir_analysis.target.backend import backend_of
from mir_ls.llvm.arguments import joined, only, safe_arguments, written_arguments
from mir_ls.llvm.pipeline import STARTS, STOPS
from mir_ls.llvm.process import Failure
from mir_ls.llvm.program import DebuggedProgram, read_program
from mir_ls.llvm.recording import load_program, timeline_of


@dataclass(frozen=True)
class ValueSearch:
    """How to check a file. `llc` and `arguments` are as for `timeline_of`.

    With `stays_in_run_line`, llc also stops where the RUN line does.
    """

    options: Options
    llc: str | bool = True
    arguments: Sequence[str] = ()
    seconds: float = LLC_SECONDS
    function: str | None = None
    launch: RunLaunch | None = None
    stays_in_run_line: bool = True


def changed_value(name: str, text: str, search: ValueSearch) -> ValueCheck | None:
    """The first function whose behaviour the RUN line's passes change, if there is one.

    The ending of `name` says whether `text` is IR. Raises `Failure` if the file cannot be checked.
    """
    return next((check for check, _ in checked_functions(name, text, search) if check.guilty), None)


def checked_functions(
    name: str, text: str, search: ValueSearch
) -> Iterator[tuple[ValueCheck, Timeline | None]]:
    """A launch is for one function: by default the first kernel.

    A function that cannot be recorded has no timeline. If it is the first, `Failure` is raised.
    """
    first = load_program(name, text, search.function, search.options, search.llc, search.seconds)
    _check_target(first)
    arguments = [*_stop(first, search), *search.arguments]
    for number, function in enumerate(_functions(first, search)):
        try:
            is_read = function == first.function
            program = first if is_read else read_program(name, text, function, search.options)
            timeline = timeline_of(
                program, search.llc, arguments, search.seconds, whole_masks=False
            )
        except Failure as failure:
            if number == 0:
                raise
            yield ValueCheck(function, Verdict.UNKNOWN, str(failure).partition("\n")[0]), None
        else:
            yield check_values(timeline, search.launch if number == 0 else None), timeline


def _check_target(program: DebuggedProgram) -> None:
    context = program.unit.context
    if context.target and backend_of(context.target).semantics(context) is None:
        raise Failure(f"only AMDGPU code can be run, and this is for {context.target.backend}")


def _functions(program: DebuggedProgram, search: ValueSearch) -> list[str]:
    """The functions to check. The one that the launch is for comes first."""
    if search.function is not None:
        return [program.function]
    module, backend = program.unit.context.module, backend_of(program.unit.context.target)
    declared = {name: module.function(name) if module else None for name in program.functions}
    names = [name for name, ir in declared.items() if not (ir and ir.is_available_externally)]
    if search.launch is None:
        return names
    kernels = [
        name
        for name in names
        if (ir := declared[name]) and backend.is_entry_convention(ir.calling_convention)
    ]
    if not kernels:
        return [program.function]
    # A kernel's steps all call the finished callees, so a callee's fault shows only in its own.
    return [kernels[0], *(name for name in names if name not in kernels)]


def _stop(program: DebuggedProgram, search: ValueSearch) -> list[str]:
    """The flags that stop llc where the RUN line does. By default a recording runs to the end."""
    run_line = program.document.run_line
    is_chosen = only(joined(search.arguments), (*STARTS, *STOPS))
    if not run_line or is_chosen or not search.stays_in_run_line or search.llc is False:
        return []
    written, _ = safe_arguments(written_arguments(run_line))
    if any(word.lstrip("-") == "run-pass=none" for word in written):
        raise Failure("its RUN line runs no pass")
    if names := only(written, ["passes"]):
        raise Failure(f"its RUN line has {names[0]}, and the new pass manager cannot be recorded")
    return only(written, STOPS)

"""Chooses llc's arguments for a run that records a function's passes.

Guarded by tests/dap/test_launch.py.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from mir_analysis.ir.context import Context
from mir_analysis.syntax.run_lines import RunArgument, RunLine
from mir_analysis.target.backend import backend_of
from mir_analysis.target.choice import TargetOverride, choose_target
from mir_analysis.text import Span
from mir_ls.llvm.arguments import (
    TARGET_OPTIONS,
    joined,
    only,
    option_of,
    safe_arguments,
    without,
    written_arguments,
)
from mir_ls.llvm.llc import Llc, target_flags, triple_flag
from mir_ls.llvm.pipeline import LEGACY_MANAGER, STARTS, STOPS, ask_pipeline
from mir_ls.llvm.process import Failure
from mir_ls.llvm.program import DebuggedProgram
from mir_ls.llvm.start import start_arguments

#: Completes a sentence that names the new pass manager.
WHY_NOT_RECORDED = "mir-ls reads the log of the legacy one, which the new one does not print"

# These would spoil the log, or choose the new pass manager, which prints another.
_OUTPUT = ("x", "filetype", "passes", "enable-new-pm", "debug", "debug-only", "debug-pass")
_PRINTING = ("print-", "filter-")
_NOWHERE = Span(None, 0, 0, 0)


@dataclass(frozen=True)
class RecordingPlan:
    """How llc is run to record its passes. `context` has the target that the arguments give."""

    arguments: Sequence[str]
    context: Context
    notes: Sequence[str]


def plan(program: DebuggedProgram, llc: Llc, own: Sequence[str], seconds: float) -> RecordingPlan:
    """Chooses llc's arguments. `own` are the user's, which come last and are not changed."""
    if chosen := _choosing_new_manager(joined(own)):
        raise Failure(
            f"{chosen} chooses the new pass manager, whose pipeline cannot be recorded: "
            f"{WHY_NOT_RECORDED}. Leave it out, or name the passes with -run-pass"
        )
    document, notes = program.document, []
    written, dropped = safe_arguments(written_arguments(document.run_line))
    if chosen := _choosing_new_manager(written):
        notes.append(
            f"These are the legacy pass manager's passes. The RUN line's {chosen} is left out, "
            f"because it chooses the new pass manager: {WHY_NOT_RECORDED}"
        )
    if dropped:
        notes.append(f"Left out of the RUN line: {' '.join(dropped)}")
    written = [
        word
        for word in without(written, (*TARGET_OPTIONS, *_OUTPUT, *STOPS))
        if not option_of(word).startswith(_PRINTING) and word.lstrip("-") != "run-pass=none"
    ]
    target = _target(program)
    pipeline = ask_pipeline(llc, [*triple_flag(document), *target, *written, *own], seconds)
    if pipeline.prefers_new_manager:
        notes.append(
            f"{llc} would take the new pass manager for this target. It is given "
            f"{LEGACY_MANAGER}, because {WHY_NOT_RECORDED}"
        )
    written = pipeline.arguments(written)
    reason = None
    if start := only(joined(own), STARTS):
        written, reason = without(written, STARTS), "the arguments say so"
    elif start := only(written, STARTS):
        reason = "the RUN line says so"
    elif not program.is_ir:
        found = start_arguments(document, program.unit)
        if "-global-isel" in found.arguments:
            flags = [*triple_flag(document), *target, *written, *found.arguments, *own]
            pipeline = ask_pipeline(llc, flags, seconds)
        start, reason = [*map(pipeline.respelt, found.arguments)], found.reason
        written += start
    if reason:
        notes.append(f"llc starts with {' '.join(start)}, because {reason}")
    language = [] if program.is_ir else ["-x=mir"]
    arguments = [*language, *target, *written, *own]
    return RecordingPlan(arguments, _context(program, arguments), notes)


def _target(program: DebuggedProgram) -> list[str]:
    """The target's flags, with the CPU that the editor shows, even if that is a guess."""
    flags, choice = target_flags(program.document), program.unit.context.choice
    cpu = choice.target.spec.cpu if choice.target and choice.is_from_names else None
    if backend_of(choice.target).has_occupancy:
        # llc counts a function's registers and occupancy by -mcpu, whatever its "target-cpu" is.
        cpu = cpu or _cpu_of_all(program)
    return [*flags, f"-mcpu={cpu}"] if cpu and not only(flags, ["mcpu"]) else flags


def _cpu_of_all(program: DebuggedProgram) -> str | None:
    """The "target-cpu" that every function has, so that -mcpu changes the code of none."""
    module = program.unit.context.module
    functions = [module.function(name) for name in program.functions] if module else []
    cpus = {function.attributes.get("target-cpu") if function else None for function in functions}
    return cpus.pop() if len(cpus) == 1 else None


def _choosing_new_manager(arguments: Iterable[str]) -> str:
    """The arguments that ask for the new pass manager."""
    chosen = only(arguments, ("passes", "enable-new-pm"))
    return " ".join(word for word in chosen if word.partition("=")[2].lower() not in ("0", "false"))


def _context(program: DebuggedProgram, arguments: Sequence[str]) -> Context:
    command = RunLine(_NOWHERE, tuple(RunArgument(word, _NOWHERE) for word in arguments), False)
    context, tables = program.unit.context, program.document.options.tables
    release = context.choice.release
    choice = choose_target(
        TargetOverride(), command, context.module, program.function, list, tables, release
    )
    return replace(context, choice=choice)

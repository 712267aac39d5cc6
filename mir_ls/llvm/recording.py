"""Records one llc run on a function as a timeline.

Every dump comes from that one run: stopping llc and starting it again changes its result. Other
runs only ask what that one cannot tell: the function as loaded, the verifier's verdict, and the
command-line name of a pass that never finished.

Guarded by tests/dap.
"""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from mir_analysis.ide.debugging.timeline.model import model_timeline
from mir_analysis.ide.debugging.timeline.passes import Pass, pass_steps
from mir_analysis.ide.debugging.timeline.steps import (
    INPUT,
    Timeline,
    TimelineStep,
    VerifierComplaint,
)
from mir_analysis.limits import LLC_SECONDS
from mir_analysis.snapshot import Document, Options
from mir_analysis.target.backend import backend_of
from mir_ls.llvm import pass_log
from mir_ls.llvm.actions import at_stage
from mir_ls.llvm.arguments import joined, only, without
from mir_ls.llvm.errors import refusal
from mir_ls.llvm.llc import Llc, Missing, find_llc, triple_flag
from mir_ls.llvm.pipeline import STARTS, STOPS
from mir_ls.llvm.plan import WHY_NOT_RECORDED, RecordingPlan, plan
from mir_ls.llvm.printed import RunnableSteps
from mir_ls.llvm.process import Failure, Finished, ignore_progress
from mir_ls.llvm.program import DebuggedProgram, read_program
from mir_ls.reading import is_llvm_ir

#: `-print-after-all` would take 20 times as long, and print after passes that change nothing.
PRINTING = ("-print-changed", "-debug-pass=Executions", "-print-regmask-num-regs=-1")

_OUTSIDE = "llc", "outside the passes on this function"
_TOO_OLD = "ran its passes but printed none, as old releases do; name a newer llc"
_PARSE_ERROR = re.compile(r"<stdin>:\d+:\d+: error: ")
_VERIFIER = "machineverifier"
_EMPTY_IR = "define void @f() {\n  ret void\n}\n"
_EMPTY_MIR = "---\nname: f\nbody: |\n  bb.0:\n...\n"


def load_program(
    name: str, text: str, function: str | None, options: Options, llc: str | bool, seconds: float
) -> DebuggedProgram:
    """As `read_program`. If IR lacks the function because llc cannot parse it, llc says why."""
    try:
        return read_program(name, text, function, options)
    except Failure:
        if llc is not False and is_llvm_ir(name, text):
            with suppress(Missing):
                _check_syntax(find_llc(None if llc is True else llc), text, options, seconds)
        raise


def _check_syntax(llc: Llc, ir: str, options: Options, seconds: float) -> None:
    # The IR verifier is the first pass that every release can stop after.
    arguments, text = at_stage(ir, "verify", options).call
    finished = llc.run(arguments, text, seconds=seconds)
    if finished.status == 1 and _PARSE_ERROR.search(finished.stderr):
        raise refusal(llc, finished, Document(text))


def timeline_of(
    program: DebuggedProgram,
    llc: str | bool = True,
    arguments: Sequence[str] = (),
    seconds: float = LLC_SECONDS,
    progress: Callable[[int], object] = ignore_progress,
    *,
    whole_masks: bool = True,
) -> Timeline:
    """With no llc, or with `llc` false, the steps are those of mir-ls's model.

    Without `whole_masks`, a register mask that has no name is cut short. A run does not need it,
    and printing it takes llc over ten times as long on a kernel with calls.

    Raises `Failure` if there is nothing to step through.
    """
    if llc is False:
        return _model(program, "llc is switched off", arguments)
    release = program.document.release
    try:
        found = find_llc(None if llc is True else llc, release)
    except Missing as missing:
        return _model(program, str(missing), arguments)
    planned = plan(program, found, arguments, seconds)
    try:
        return _Recorder(found, program, planned, seconds, progress).timeline(whole_masks)
    except Failure as failure:
        raise found.explained(failure, release) from None


def _model(program: DebuggedProgram, why: str, arguments: Sequence[str]) -> Timeline:
    if program.is_ir:
        raise Failure(f"only llc can turn LLVM IR into machine IR, and {why}")
    notes = [f"These are the steps of mir-ls's own model, not LLVM's, because {why}"]
    if arguments:
        notes.append(f"The model does not use llc's arguments: {' '.join(arguments)}")
    return model_timeline(program.document, program.unit, notes)


@dataclass(frozen=True)
class _Recorder:
    llc: Llc
    program: DebuggedProgram
    plan: RecordingPlan
    seconds: float
    progress: Callable[[int], object]

    def timeline(self, whole_masks: bool) -> Timeline:
        program, function = self.program, self.program.function
        printing = PRINTING if whole_masks else PRINTING[:-1]
        finished = self._run([*self.plan.arguments, *printing], output="-")
        if pass_log.is_of_new_manager(finished.stderr):
            raise Failure(
                f"{self.llc} ran the new pass manager, whose pipeline cannot be recorded: "
                f"{WHY_NOT_RECORDED}"
            )
        passes = list(pass_log.passes(finished.stderr, function))
        notes = [f"llc {' '.join(self.plan.arguments)}"] if self.plan.arguments else []
        notes += [*self.plan.notes, *pass_log.warnings(finished.stderr)]
        ending = pass_log.tail(finished.stderr)
        is_rejected = pass_log.is_rejection(ending, function)
        last = self._failure(finished, ending, passes)
        if not passes and not is_rejected and (last is None or last.name == _OUTSIDE[0]):
            if finished.status == 1:
                source = Document(program.text) if program.is_ir else program.document
                raise refusal(self.llc, finished, source)
            if last is None and pass_log.ignores_print_changed(finished.stderr):
                raise Failure(f"{self.llc} {_TOO_OLD}")
            said = pass_log.messages(ending).partition("\n")[0][:200]
            silence = f"{self.llc} printed no pass for {function}" + (f": {said}" if said else "")
            raise Failure(last.fault if last else silence)
        loaded = [] if program.is_ir else self._loaded()
        everything = [*loaded, *passes, *([last] if last else [])]
        # The steps are in the syntax of the llc that printed them, whatever the program's is.
        release = self.llc.release or program.document.release.number
        options = replace(program.document.options, release=release)
        steps = list(pass_steps(everything, self.plan.context, options))
        if not steps:
            raise Failure(last.fault if last else f"{self.llc} made no machine IR for {function}")

        def verify() -> VerifierComplaint | None:
            return _complaint(steps, passes, ending) if is_rejected else self._verified(steps)

        own = program.unit if loaded else None
        runnable = RunnableSteps(self.llc, self.plan.arguments, program.text, steps, self.seconds)
        usage_format = backend_of(self.plan.context.target).usage_format()
        reported = usage_format.read(finished.stdout, function) if usage_format else None
        return Timeline(
            function, str(self.llc), steps, notes, own, verify, runnable.version, reported or {}
        )

    def _run(
        self, arguments: Sequence[str], text: str | None = None, output: str = os.devnull
    ) -> Finished:
        chosen = [f"-filter-print-funcs={self.program.function}"] if text is None else []
        return self.llc.run(
            ["-o", output, *arguments, *chosen],
            text or self.program.text,
            seconds=self.seconds,
            progress=self.progress,
        )

    @property
    def _without_start_or_stop(self) -> list[str]:
        return without(joined(self.plan.arguments), (*STARTS, *STOPS))

    def _loaded(self) -> list[Pass]:
        finished = self._run(
            [*self._without_start_or_stop, "-run-pass=machineinstr-printer", PRINTING[-1]]
        )
        dump = pass_log.first_dump(finished.stderr, self.program.function)
        return [Pass(INPUT, "The function as llc loads it", dump)] if dump else []

    def _failure(self, finished: Finished, ending: str, passes: Sequence[Pass]) -> Pass | None:
        """A last step for the pass in which llc died. It is named after llc if there is none."""
        if not (finished.status or finished.stopped):
            return None
        said = pass_log.messages(ending)
        is_sudden = finished.stopped or finished.crash or "LLVM ERROR" in said
        if not is_sudden and any(each.fault for each in passes):
            return None
        # A fatal error ends in an abort too.
        is_crash = finished.crash and "LLVM ERROR" not in ending
        how = f"crashed ({finished.crash})" if is_crash else "failed"
        fault = finished.stopped or f"{self.llc} {how}"
        name, title = _OUTSIDE
        running = pass_log.running(ending) if is_sudden else None
        if running:
            title, name = running.title, self._name_of(running.title, passes)
            fault += f" in {name}"
            if running.function not in (None, self.program.function):
                fault += f", on another function, {running.function}"
                name, title = _OUTSIDE
        return Pass(name, title, None, fault=f"{fault}: {said}" if said else fault)

    def _name_of(self, title: str, passes: Sequence[Pass]) -> str:
        """Only `-print-before-all` names a pass before it runs, and that is slow on real code."""
        if known := next((each.name for each in passes if each.title == title), None):
            return known
        if only(joined(self.plan.arguments), ["run-pass"]):
            arguments, text = [*self.plan.arguments], _EMPTY_MIR
        else:
            arguments, text = without(self._without_start_or_stop, ["x"]), _EMPTY_IR
        arguments = [*triple_flag(self.program.document), *arguments]
        short = _Recorder(self.llc, self.program, self.plan, min(self.seconds, 5), self.progress)
        log = short._run([*arguments, "-print-before-all"], text).stderr
        named = re.search(rf"IR Dump Before {re.escape(title)} \(([\w.-]+)\)", log)
        return named[1] if named else title

    def _verified(self, steps: Sequence[TimelineStep]) -> VerifierComplaint | None:
        # With no pass chosen for printing, llc only names each one.
        naming = ["-verify-machineinstrs", "-print-changed", "-filter-passes=none"]
        finished, function = self._run([*self.plan.arguments, *naming]), self.program.function
        ending = pass_log.tail(finished.stderr)
        if pass_log.is_rejection(ending, function):
            return _complaint(steps, list(pass_log.passes(finished.stderr, function)), ending)
        if (finished.status or finished.stopped) and not any(step.fault for step in steps):
            why = finished.stopped or pass_log.messages(ending) or finished.crash
            raise Failure(f"the verifier's run ended early, with no verdict on {function}: {why}")
        return None


def _complaint(
    steps: Sequence[TimelineStep], passes: Sequence[Pass], ending: str
) -> VerifierComplaint:
    """Places the verifier's report, given the passes that ran before it."""
    titles = [each.title for each in passes if each.name != _VERIFIER]
    blamed = pass_log.blamed(ending)
    title = blamed if blamed in titles else next(reversed(titles), None)
    runs = [index for index, step in enumerate(steps) if step.title == title]
    return VerifierComplaint(
        max(runs[: titles.count(title or "")], default=0), pass_log.messages(ending)
    )

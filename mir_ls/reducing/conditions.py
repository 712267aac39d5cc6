"""What `--while` can ask of a file, and the signature by which two failures count as the same.

llc gets the safe flags of the file's own RUN line, so a reduced file fails by that line alone. It
verifies what it loads, so a file that fails in a pass is a valid one.

Guarded by tests/cli/test_reduce.py.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mir_analysis.dump.reports import Report, reports
from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.problems import Severity
from mir_analysis.snapshot import Document, Options
from mir_analysis.text import IR, split_lines
from mir_ls.llvm import pass_log, process
from mir_ls.llvm.arguments import TARGET_OPTIONS, safe_arguments, without, written_arguments
from mir_ls.llvm.errors import quoted, refusal
from mir_ls.llvm.llc import Llc, target_flags
from mir_ls.llvm.process import Failure, Finished
from mir_ls.llvm.verifier import placed_reports

#: mir-ls gives these itself. The RUN line's own are left out, as llc takes some only once.
_REPLACED_OPTIONS = ("x", *TARGET_OPTIONS, "disable-symbolication")
_OPCODE = re.compile(r"(?<![\w%$.:(@&-])[a-z]*[A-Z]\w*")
_FRAME = re.compile(r"^ *#?\d+ .*?0x[0-9a-f]*([0-9a-f]{3})\b", re.MULTILINE)
_NAME = re.compile(r"^name:.*", re.MULTILINE)
#: How many frames of a stack trace tell crashes apart. Up to four are LLVM's signal handler.
_FRAMES = 6
#: The names, numbers and flags in a message, which change as a file is cut.
_INCIDENTAL = re.compile(
    r"\(in function: .*|[%$][\w.]+(?::\w+)?|\b(?:0x[0-9a-f]+|\d+)\b|\b(?:undef|killed|dead)\b"
    r"| :: .*|, debug-location .*"
)


@dataclass(frozen=True)
class Symptom:
    """How a file fails. `words` is for the user, and `signature` for comparing.

    `faults` has all else that is wrong with the file, to which a cut may not add. `function`,
    `line` and `opcode` say where to look, as far as that is known.
    """

    words: str
    signature: tuple[object, ...]
    faults: frozenset[object] = frozenset()
    function: str | None = None
    line: int | None = None
    opcode: str | None = None


@dataclass(frozen=True)
class FailureCondition:
    """One value of `--while`. It is pickled for the workers.

    `llc` may be None only for a condition that can do without it.
    """

    options: Options
    llc: Llc | None
    seconds: float
    function: str | None
    #: The line of the wanted failure in the original file, if that has several.
    line: int | None

    #: Whether the function is run, so that its inputs and results must stay.
    runs_the_code = False

    def symptom(self, text: str, wanted: Symptom | None) -> Symptom:
        """Raises `Failure`, with the reason, if the file does not fail at all.

        Of several failures it gives the one like `wanted`, or else the first.
        """
        raise NotImplementedError

    def same_symptom(self, text: str, wanted: Symptom) -> Symptom | None:
        """The symptom of a file that fails in the same way, and has no new fault."""
        try:
            found = self.symptom(text, wanted)
        except Failure:
            return None
        is_same = (found.signature, found.function) == (wanted.signature, wanted.function)
        return found if is_same and found.faults <= wanted.faults else None

    def can_screen(self, text: str, wanted: Symptom) -> bool:
        """Whether `screen` can judge the cuts of this file, which has one function."""
        return False

    def screen(self, texts: Sequence[str]) -> list[str]:
        """Some of the texts that do not fail, found more quickly than one by one."""
        raise NotImplementedError

    def _run_llc(self, document: Document, *flags: str) -> Finished:
        assert self.llc is not None
        run_line = document.run_line
        written = written_arguments(run_line) if run_line else ["-run-pass=none"]
        arguments = [
            *without(safe_arguments(written)[0], _REPLACED_OPTIONS),
            *target_flags(document),
            *flags,
        ]
        text = "\n".join(document.lines)
        finished = self.llc.run(["-x=mir", *arguments, "-o=-"], text, seconds=self.seconds)
        if finished.stopped:
            raise Failure(finished.stopped)
        return finished

    def _errors(self, document: Document) -> frozenset[object]:
        """The codes of mir-ls's errors, and whether llc refuses the file."""
        found = {entry.code for entry in diagnostics(document) if entry.severity is Severity.ERROR}
        if self.llc:
            flags = ["-x=mir", *target_flags(document), "-run-pass=none", "-o=-"]
            if self.llc.run(flags, "\n".join(document.lines), seconds=self.seconds).status:
                found.add("llc")
        return frozenset(found)


class StopsLlc(FailureCondition):
    """A failure that ends llc's run, so a function that llc gets past does not have it."""

    def can_screen(self, text: str, wanted: Symptom) -> bool:
        # Functions with IR cannot be renamed alone, and a fault on loading shows in no pass.
        return IR not in text and not wanted.faults

    def screen(self, texts: Sequence[str]) -> list[str]:
        """llc gets them as the functions of one file. One that it cannot load is left out."""
        left = {f"cut{nth}": text for nth, text in enumerate(texts)}
        invalid: list[str] = []
        while len(left) > 1:
            joined = "\n".join(_NAME.sub(f"name: {name}", text) for name, text in left.items())
            try:
                finished = self._run_to_failure(Document(joined, self.options))
            except Failure:
                break
            if not finished.status:
                return [*invalid, *left.values()]
            if stopped_in := _function_in_a_pass(finished.stderr):
                passed = list(left).index(stopped_in) if stopped_in in left else 0
                return [*invalid, *list(left.values())[:passed]]
            report = next(iter(reports(split_lines(finished.stderr))), None)
            name = report.details.get("function", "") if report else ""
            if name not in left or pass_log.blamed(finished.stderr):
                break
            invalid.append(left.pop(name))
        return invalid

    def _run_to_failure(self, document: Document) -> Finished:
        return self._run_llc(document)


class Crashes(StopsLlc):
    """The same signal in the same pass, with the same message or else at the same address."""

    def symptom(self, text: str, wanted: Symptom | None) -> Symptom:
        document = Document(text, self.options)
        finished = self._run_to_failure(document)
        log = finished.stderr
        if any(reports(split_lines(log))):
            raise Failure(
                f"{self.llc} does not crash, but its verifier fails: try --while verifier"
            )
        if not finished.crash and "LLVM ERROR: " not in log:
            raise Failure(f"{self.llc} does not crash{_why_no_failure(self, finished, document)}")
        running, said = pass_log.running(log), pass_log.last_words(log)
        is_fatal = "LLVM ERROR: " in said or "Assertion" in said or "UNREACHABLE" in said
        cause = _INCIDENTAL.sub("", said).split() if is_fatal else _FRAME.findall(log)[:_FRAMES]
        where = f" in the pass '{quoted(running.title)}'" if running else ""
        how = quoted(said) if is_fatal else finished.crash
        opcode = _OPCODE.search(said.partition(" = ")[2])
        return Symptom(
            f"{self.llc} crashes{where}: {how}",
            (finished.status, running and running.title, *cause),
            function=running.function if running else None,
            opcode=opcode[0] if opcode else None,
        )


class FailsVerifier(StopsLlc):
    """The same complaint after the same pass, about the same operand of the same opcode."""

    def symptom(self, text: str, wanted: Symptom | None) -> Symptom:
        document = Document(text, self.options)
        finished = self._run_to_failure(document)
        log = split_lines(finished.stderr)
        found = list(reports(log))
        if not found:
            raise Failure(
                f"the verifier has no complaint{_why_no_failure(self, finished, document)}"
            )
        after = pass_log.blamed(finished.stderr)
        signatures = [(after, each.message, _opcode_in(each), each.operand) for each in found]
        lines = [line for line, _ in placed_reports(log, document)]
        chosen = (
            nth
            for nth, signature in enumerate(signatures)
            if (signature == wanted.signature if wanted else lines[nth] == self.line)
        )
        nth = next(chosen, 0)
        report, opcode = found[nth], _opcode_in(found[nth])
        words = f"the verifier says '{quoted(report.message)}'"
        return Symptom(
            words + (f" of {opcode}" if opcode else "") + (f" after '{after}'" if after else ""),
            signatures[nth],
            # What a pass has left is no fault of the file's.
            frozenset(() if after else signatures),
            report.details.get("function"),
            lines[nth],
            opcode,
        )

    def _run_to_failure(self, document: Document) -> Finished:
        return self._run_llc(document, "-verify-machineinstrs")


@dataclass(frozen=True)
class HasDiagnostic(FailureCondition):
    """The same code and severity, on the same opcode."""

    code: str

    def symptom(self, text: str, wanted: Symptom | None) -> Symptom:
        document = Document(text, self.options)
        everything = diagnostics(document)
        found = [
            ((entry.code, entry.severity, opcode_on(document, entry.range.start.line)), entry)
            for entry in everything
            if entry.code == self.code
            if (wanted.function if wanted else self.function) in (None, entry.function)
            if wanted or self.line in (None, entry.range.start.line)
        ]
        if not found:
            others = ", ".join(sorted({entry.code for entry in everything})) or "none"
            there = " there" if self.function or self.line is not None else ""
            raise Failure(f"it has no diagnostic {self.code!r}{there}; it has: {others}")
        signature, entry = next((x for x in found if wanted and x[0] == wanted.signature), found[0])
        words = f"{quoted(entry.message)} [{entry.code}]"
        errors = self._errors(document)
        return Symptom(words, signature, errors, entry.function, entry.range.start.line)


@dataclass(frozen=True)
class ScriptSucceeds(FailureCondition):
    """The user's program is given a file's path, and exits with status 0."""

    program: Path

    def symptom(self, text: str, wanted: Symptom | None) -> Symptom:
        errors = self._errors(Document(text, self.options))
        if wanted and not errors <= wanted.faults:
            raise Failure("the cut is not valid")
        with process.scratch_folder() as folder:
            path = folder / "reduced.mir"
            path.write_bytes(text.encode())
            finished = process.run([str(self.program), str(path)], seconds=self.seconds)
        if finished.stopped or finished.status:
            ending = f"{self.program.name} ends with status {finished.status}, and must give 0"
            raise Failure(finished.stopped or ending)
        return Symptom(f"{self.program.name} succeeds", (), errors)


def _why_no_failure(condition: FailureCondition, finished: Finished, document: Document) -> str:
    if not finished.status or condition.llc is None:
        return "" if document.run_line else ", and the file has no RUN line to say what to run"
    return f": {refusal(condition.llc, finished, document)}"


def _function_in_a_pass(log: str) -> str | None:
    """Where a pass ended the run. GlobalISel's errors name the function, and have no stack."""
    if running := pass_log.running(log):
        return running.function
    named = re.search(r"^LLVM ERROR: .*\(in function: (.*)\)$", log, re.MULTILINE)
    return named[1] if named else None


def _opcode_in(report: Report) -> str | None:
    opcode = _OPCODE.search(report.details.get("instruction", ""))
    return opcode[0] if opcode else None


def opcode_on(document: Document, line: int) -> str | None:
    unit = document.unit_at(line)
    if unit is None:
        return None
    row, function = line - unit.section.body_line, unit.machine
    return next((i.opcode for i in function.instructions if function.row(i) == row), None)

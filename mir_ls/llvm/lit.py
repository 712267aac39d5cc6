"""Runs a RUN line's llc and FileCheck, as lit would, for the whole file or for one function.

One function is first tried alone, so that errors elsewhere in the file do not count. That can fail
for no fault of its own: the numbers in labels such as `.LBB3_1` change. So a failure stands only
if the whole file does not clear the function.

Guarded by tests/llvm/test_lit.py.
"""

import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.snapshot import Document
from mir_analysis.unit import Unit
from mir_ls.llvm import process
from mir_ls.llvm.conditions import skips
from mir_ls.llvm.directives import Directives, read_directives
from mir_ls.llvm.errors import complaints, on_line, unexpected
from mir_ls.llvm.filecheck import FileCheckMismatch, find_filecheck, labels, lines_for, mismatches
from mir_ls.llvm.inputs import text_for
from mir_ls.llvm.llc import Llc
from mir_ls.llvm.process import Failure, Finished
from mir_ls.llvm.scripts import Check, RunScript, read_test

CODE = "FileCheck"


class LitOutcome(NamedTuple):
    """How a test ended. `unexpected_end` is llc's run, unless it ended as the RUN line expects."""

    unexpected_end: Finished | None
    mismatches: list[FileCheckMismatch]

    @property
    def passes(self) -> bool:
        return not self.unexpected_end and not self.mismatches


class _FunctionChecks(NamedTuple):
    """A function's text, and for each call of FileCheck the lines that are the function's."""

    text: str
    lines: list[set[int]]


@dataclass(frozen=True)
class LitPlan:
    """All that a run needs, so that any thread may do it."""

    test: RunScript
    directives: Directives
    file_name: str
    lines: list[str]
    part: _FunctionChecks | None = None

    def run(self, llc: Llc, seconds: float) -> LitOutcome:
        for condition in self.directives.conditions:
            if skips(condition, llc):
                has = "has assertions" if llc.has_assertions else "has no assertions"
                is_about_llc = "asserts" in condition.text and llc.has_assertions is not None
                why = f"{condition}, and {llc} {has}" if is_about_llc else condition
                raise Failure(f"the test was not run: lit skips it, since it says {why}")
        filecheck = find_filecheck(llc) if self.test.checks else ""
        with process.scratch_folder() as folder:
            runner = _Runner(self, llc, filecheck, seconds, folder / self.file_name)
            if self.part is None:
                return runner.run("\n".join(self.lines))
            alone = runner.run(self.part.text, self.part.lines)
            if alone.passes:
                return alone
            return self._function_outcome(runner.run("\n".join(self.lines)), self.part) or alone

    @property
    def is_whole_test(self) -> bool:
        return self.part is None and len(self.directives.scripts) == 1 + len(self.test.later_lines)

    def _function_outcome(self, whole: LitOutcome, part: _FunctionChecks) -> LitOutcome | None:
        """One function's part of the whole test's outcome, or None if that cannot be told.

        A missing label stops FileCheck, so it may never have reached the function's checks.
        """
        own = set[int]().union(*part.lines)
        stops = {n for check in self.test.checks for n, _ in labels(self.lines, check.arguments)}
        if whole.unexpected_end or any(
            m.line is None or m.line in stops - own for m in whole.mismatches
        ):
            return None
        return LitOutcome(None, [mismatch for mismatch in whole.mismatches if mismatch.line in own])

    def diagnostics(self, llc: Llc, outcome: LitOutcome, document: Document) -> list[Diagnostic]:
        """The outcome as diagnostics. Raises `Failure` if llc crashed or printed nonsense."""
        line, ended = self.test.line, outcome.unexpected_end
        if ended is None:
            return [
                on_line(document, line if found.line is None else found.line, found.message, CODE)
                for found in outcome.mismatches
            ]
        if self.test.expects == "success":
            return complaints(llc, ended, document)
        wanted = "crash" if self.test.expects == "crash" else "fail without a crash"
        did = "crashed" if ended.crash else f"ended with status {ended.status}"
        return [on_line(document, line, f"this RUN line expects llc to {wanted}, but it {did}")]


def plan(document: Document, line: int, file_name: str, unit: Unit | None = None) -> LitPlan:
    """Prepares the test whose RUN line is at `line`. Raises `Failure` if it cannot be run."""
    directives = read_directives(document.lines)
    test = read_test(directives.scripts, line)
    file_name = file_name if file_name.endswith(".mir") else "test.mir"
    whole = LitPlan(test, directives, file_name, [*document.lines])
    if unit is None or len(document.units) == 1:
        return whole
    name, names = unit.name or "", {other.name or "" for other in document.units}
    own = [lines_for(name, names, document.lines, check.arguments) for check in test.checks]
    if not all(own):
        which = "one FileCheck of this RUN line" if any(own) else "this RUN line"
        raise Failure(
            f"no -LABEL check of {which} names {name}, so it can only run for the whole file"
        )
    return replace(whole, part=_FunctionChecks(text_for(document, unit), own))


def runnable_lines(directives: Directives) -> list[int]:
    """The first line of each RUN line that mir-ls can run."""
    found = []
    for script in directives.scripts:
        with suppress(Failure):
            found.append(read_test(directives.scripts, script.lines[0]).line)
    return found


class _Runner(NamedTuple):
    plan: LitPlan
    llc: Llc
    filecheck: str
    seconds: float
    path: Path

    def run(self, text: str, own: list[set[int]] | None = None) -> LitOutcome:
        test = self.plan.test
        ended = self._llc(text)
        if ended.stopped:
            raise Failure(ended.stopped)
        if ("crash" if ended.crash else "failure" if ended.status else "success") != test.expects:
            return LitOutcome(ended, [])
        found: list[FileCheckMismatch] = []
        for index, check in enumerate(test.checks):
            checked = ended.stderr if check.source == test.errors else ended.stdout
            lines = own[index] if own else range(len(self.plan.lines))
            found += self._check(check, lines, checked)
        return LitOutcome(None, found)

    def _llc(self, text: str) -> Finished:
        test = self.plan.test
        self._write(text)
        output = os.devnull if test.is_discarded else "-"
        source = "-" if test.reads_stdin else str(self.path)
        return self.llc.run(
            [*test.arguments, f"-o={output}", source],
            text,
            seconds=self.seconds,
            merged=test.output == test.errors,
        )

    def _check(self, check: Check, lines: Collection[int], checked: str) -> list[FileCheckMismatch]:
        self._write("\n".join(t if n in lines else "" for n, t in enumerate(self.plan.lines)))
        arguments = [word.replace("%s", str(self.path)) for word in check.arguments]
        if len(lines) < len(self.plan.lines):
            arguments.append("--allow-unused-prefixes")
        command = [self.filecheck, str(self.path), *arguments, "--dump-input=never"]
        ended = process.run(command, checked, seconds=self.seconds)
        if ended.status == 0:
            return []
        if ended.stopped or not (found := mismatches(ended.stderr, self.path, checked)):
            raise unexpected("FileCheck", ended)
        return found

    def _write(self, text: str) -> None:
        self.path.write_bytes(text.encode(errors="replace"))

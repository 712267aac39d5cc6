"""What to tell of a RUN line's outcome. It "passes" only if its checks ran and lit would agree.

Guarded by tests/lsp/test_run_lens.py.
"""

from dataclasses import replace
from typing import NamedTuple

from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.problems import Severity
from mir_analysis.snapshot import Document
from mir_ls.llvm.conditions import skips
from mir_ls.llvm.errors import on_line
from mir_ls.llvm.lit import LitOutcome, LitPlan
from mir_ls.llvm.llc import Llc

CODE = "lit"
UNEXPECTED_PASS = "the test is expected to fail, and does not"


class Result(NamedTuple):
    """A test's result for the user. `words` has the test as its subject, and no full stop."""

    words: str
    diagnostics: list[Diagnostic]
    is_good: bool


def failure(program: object, found: list[Diagnostic]) -> Result:
    line, why = found[0].range.start.line + 1, found[0].message.partition("\n")[0]
    return Result(f"fails with {program}, at line {line}: {why}", found, is_good=False)


def result_of(plan: LitPlan, llc: Llc, outcome: LitOutcome, document: Document) -> Result:
    """Raises `Failure` if llc crashed or printed nonsense."""
    found = plan.diagnostics(llc, outcome, document)
    result = _failed(plan, llc, found) if found else _not_failed(plan, llc, document)
    for condition in plan.directives.conditions:
        if skips(condition, llc) is None:
            return result._replace(words=f"{result.words}; lit may skip the test, by {condition}")
    return result


def _failed(plan: LitPlan, llc: Llc, found: list[Diagnostic]) -> Result:
    result, xfails = failure(llc, found), plan.directives.xfails
    if any("*" in xfail.terms for xfail in xfails):
        expected = [replace(entry, severity=Severity.INFORMATION) for entry in found]
        return Result(f"{result.words}, as `XFAIL: *` expects", expected, is_good=True)
    if xfails:
        return result._replace(words=f"{result.words}; lit expects that if {xfails[0]} holds")
    return result


def _not_failed(plan: LitPlan, llc: Llc, document: Document) -> Result:
    ran = f"runs with {llc}"
    if skipped := plan.test.skipped_lines:
        why = f"mir-ls cannot run line {skipped[0] + 1}, which may read its output"
        return Result(f"{ran}, but it is not checked: {why}", [], is_good=False)
    xfails = plan.directives.xfails
    always = next((xfail for xfail in xfails if "*" in xfail.terms), None)
    if always and plan.is_whole_test:
        return failure(llc, [on_line(document, always.lines[0], UNEXPECTED_PASS, CODE)])
    if xfails:
        when = f"for its {always}" if always else f"if {xfails[0]} holds"
        unless = "" if plan.is_whole_test else ", unless another part of it fails"
        words = f"{ran} and nothing fails, so lit fails the test {when}{unless}"
        return Result(words, [], is_good=False)
    words = f"passes with {llc}" + ("" if plan.test.checks else ", but has no FileCheck")
    if plan.part is None and not plan.is_whole_test:
        words += "; the other RUN lines were not run"
    return Result(words, [], is_good=True)

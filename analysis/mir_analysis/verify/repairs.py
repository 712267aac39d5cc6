"""Quick fixes that need the whole function, for problems that one instruction's rule finds."""

from collections.abc import Iterator
from functools import partial

from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.problems import Edit, Fix, Problem
from mir_analysis.target.records import RegisterClass
from mir_analysis.verify.checked import token_span


def with_later_fixes(problem: Problem, facts: FunctionFacts) -> Problem:
    if problem.later_fixes is None:
        return problem
    fixes = (*problem.fixes, *problem.later_fixes(facts))
    return problem._replace(fixes=fixes, later_fixes=None)


def offering_class(problem: Problem, name: str, better: RegisterClass | None) -> Problem:
    """With a fix that gives the virtual register this class, wherever its class is written."""
    if better is None or not better.is_allocatable:
        return problem
    return problem._replace(later_fixes=partial(_changing_class, name, better.name))


def _changing_class(name: str, class_name: str, facts: FunctionFacts) -> Iterator[Fix]:
    declared = facts.function.header.registers
    spans = [declared[name].class_span] if name in declared else []
    spans += (
        token_span(found.operand, found.span, "CLASS")
        for found in facts.occurrences(name)
        if found.operand.class_name
    )
    edits = tuple(Edit(span, class_name) for span in spans)
    yield Fix(f"Change the class of `{name}` to `{class_name}`", edits)

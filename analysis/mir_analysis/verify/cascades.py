"""Makes one diagnostic of the several problems that one mistake causes."""

from collections.abc import Callable, Hashable

from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.problems import Note, Problem
from mir_analysis.syntax.chunk import Chunk
from mir_analysis.syntax.indentation import LOST
from mir_analysis.text import Span
from mir_analysis.verify.checked import token_span
from mir_analysis.verify.control.phis import PHI_INPUTS
from mir_analysis.verify.control.successors import MISSING_SUCCESSOR
from mir_analysis.verify.half_typed import consequence_test
from mir_analysis.verify.operands.classes import WRONG_CLASS
from mir_analysis.verify.operands.declarations import CLASS_CONFLICT, NO_CLASS, TYPE_CONFLICT

_MOST_NOTES = 12
_CONFLICTS = (CLASS_CONFLICT, TYPE_CONFLICT)


def without_cascades(
    facts: FunctionFacts, unparsed: list[Problem], unverified: list[Problem]
) -> list[Problem]:
    """The problems of llc's parser and of its verifier, in the order of the text."""
    if not unparsed and not unverified:
        return []
    # With the indentation, the meaning of the function's other fields is lost too.
    if lost := [problem for problem in unparsed if problem.cause == LOST]:
        return lost
    follows = consequence_test(unparsed)
    unparsed = [p for p in unparsed if not follows(p)]
    unverified = [p for p in unverified if not follows(p)]
    # Where a branch and a PHI agree on an edge, the `successors:` line is at fault.
    unlisted = {edge for p in unverified if p.code is MISSING_SUCCESSOR for edge in p.subjects}
    unverified = [
        p for p in unverified if p.code is not PHI_INPUTS or unlisted.isdisjoint(p.subjects)
    ]
    # While the text gives a register two classes, nothing follows from either.
    doubtful = {name for p in unparsed if p.code in _CONFLICTS for name in p.subjects}
    if doubtful:
        unverified = [p for p in unverified if doubtful.isdisjoint(_names_on_line(p.span))]
    # That nothing defines a register says more than that it has no class.
    undefined = {name for p in unverified if p.is_error for name in p.subjects}
    unparsed = [p for p in unparsed if p.code is not NO_CLASS or undefined.isdisjoint(p.subjects)]

    kept: list[Problem] = []
    first: dict[str, int] = {}
    for problem in sorted([*unparsed, *unverified], key=_order(facts)):
        keys = [f"{problem.is_error}{name}" for name in problem.subjects]
        causes = [*keys, *(f"{problem.is_error}{name}" for name in problem.follows)]
        index = next((first[key] for key in causes if key in first), None)
        if index is None:
            first.update(dict.fromkeys(keys, len(kept)))
            kept.append(_with_declaration(facts, problem))
        elif len(kept[index].notes) < _MOST_NOTES:
            note = Note(problem.span, f"also here: {problem.message}")
            kept[index] = kept[index]._replace(notes=(*kept[index].notes, note))
    return kept


def _order(facts: FunctionFacts) -> Callable[[Problem], tuple[int, int, int, str, str]]:
    places: dict[Hashable, int] = {c: i for i, c in enumerate(facts.function.chunks)}
    return lambda p: (places.get(p.span.anchor, -1), *p.span[1:3], p.code.name, p.message)


def _names_on_line(span: Span) -> list[str]:
    sketches = span.anchor.sketches if isinstance(span.anchor, Chunk) else []
    return [name for row, names, _ in sketches if row == span.row for name in names]


def _with_declaration(facts: FunctionFacts, problem: Problem) -> Problem:
    if problem.code not in (*_CONFLICTS, WRONG_CLASS) or not problem.subjects:
        return problem
    name = problem.subjects[0]
    span = _declaration(facts, name, "TYPE" if problem.code is TYPE_CONFLICT else "CLASS")
    if span is None or (span[:2] == problem.span[:2] and problem.code is WRONG_CLASS):
        return problem
    return problem._replace(notes=(Note(span, f"`{name}` is declared here"), *problem.notes))


def _declaration(facts: FunctionFacts, name: str, role: str) -> Span | None:
    declared = facts.function.header.registers
    if role == "CLASS" and name in declared:
        return declared[name].class_span
    for found in facts.occurrences(name):
        if found.operand.token(role):
            return token_span(found.operand, found.span, role)
    return None

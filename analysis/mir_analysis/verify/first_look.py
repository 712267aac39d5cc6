"""Errors that can be shown in a long function before all of it has been verified.

A long function repeats a few hundred combinations of an opcode and its registers' classes, and a
mistake usually makes a new one. So the instruction rules first run on one instruction of each
combination. The whole verification then finds those checked already.

Invariant: the whole verification reports each of these errors too, though it may make one a note
of another. Guarded by tests/verify/test_first_look.py.
"""

from collections.abc import Hashable

from mir_analysis.cancel import checkpoint
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.problems import Problem
from mir_analysis.syntax.chunk import Chunk
from mir_analysis.syntax.shapes import Sample
from mir_analysis.verify.engine import reported
from mir_analysis.verify.indentation import check_indentation
from mir_analysis.verify.instructions import Findings, check_places


def first_errors(facts: FunctionFacts) -> list[Problem]:
    """Gives none if the text has a mistake of which other errors may only be consequences."""
    if not _is_well_formed(facts):
        return []
    function = facts.function
    class_of, forms = function.registers.class_names.get, _Forms()
    seen: set[Hashable] = set()
    parts: list[Findings] = []
    for chunk in function.chunks:
        checkpoint()
        combinations = [
            (forms[sample], *map(class_of, names)) for _, names, sample in chunk.sketches
        ]
        if new := set(combinations) - seen:
            seen |= new
            parts.append(_check(facts, chunk, sorted(map(combinations.index, new))))
    if any(problem.is_error for part in parts for problem in part.parser):
        return []
    errors = [problem for problem in reported(facts, parts) if problem.is_error]
    return [] if errors and (any(check_indentation(facts)) or _has_two_types(facts)) else errors


def _is_well_formed(facts: FunctionFacts) -> bool:
    function = facts.function
    target = function.target
    if target is None or function.header.problems:
        return False
    shapes = set().union(*(chunk.shapes for chunk in function.chunks))
    return not any(shape.mistake for shape in shapes) and all(map(target.opcode, facts.opcodes))


def _has_two_types(facts: FunctionFacts) -> bool:
    """Whether the text gives one register two types, which need not make a new combination."""
    given = {
        (names[place], type_)
        for chunk in facts.function.chunks
        for _, names, sample in chunk.sketches
        for place, type_ in sample.types
    }
    return len(given) > len(dict(given))


class _Forms(dict[Sample, str]):
    """Each sample's opcode, number of operands, and the classes and types that its text gives."""

    def __missing__(self, sample: Sample) -> str:
        opcode, count = sample.instruction.opcode, len(sample.instruction.operands)
        form = self[sample] = f"{opcode} {count} {sample.classes} {sample.types}"
        return form


def _check(facts: FunctionFacts, chunk: Chunk, places: list[int]) -> Findings:
    function = facts.function
    names = {name for place in places for name in chunk.sketches[place][1] if name}
    infos = {name: function.registers[name] for name in names}
    return check_places(chunk, places, function.context, facts.properties, infos)

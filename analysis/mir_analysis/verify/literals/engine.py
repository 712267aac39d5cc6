"""Runs each rule on the phrases that have its keyword: an operand, a memory operand, a label.

Which phrases those are is worked out once for each shape of line, and most shapes have none. A
phrase that is found sound is not looked at again.
"""

from collections.abc import Iterator
from itertools import chain
from weakref import WeakKeyDictionary

from mir_analysis.caching import cached_on_argument
from mir_analysis.ir.blocks import Block
from mir_analysis.ir.context import Context
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.problems import Problem
from mir_analysis.syntax.chunk import Chunk, per_chunk
from mir_analysis.syntax.nodes import Instruction, Part, Statement, Token
from mir_analysis.syntax.shapes import LineShape
from mir_analysis.text import Span
from mir_analysis.verify.literals import constants, debug_info, keywords, memory, numbers, releases
from mir_analysis.verify.literals.words import Rule, Word

_TABLES = [module.BY_ROLE for module in (numbers, constants, keywords, memory, debug_info)]
_REMEMBERED = 100_000

_Plan = list[tuple[Part, list[Rule]]]
_plans: WeakKeyDictionary[LineShape, _Plan] = WeakKeyDictionary()


def check_literals(facts: FunctionFacts, block: Block) -> Iterator[Problem]:
    function = facts.function
    for index in block.chunks:
        yield from _check_chunk(function.chunks[index], function.context)


@per_chunk
def _check_chunk(chunk: Chunk, context: Context) -> list[Problem]:
    sound = _sound_phrases(context)
    if len(sound) > _REMEMBERED:
        sound.clear()
    problems: list[Problem] = []
    for row, (line, shape) in enumerate(zip(chunk.texts, chunk.shapes, strict=True)):
        plan = _plans.get(shape)
        if plan is None:
            plan = _plans[shape] = [] if shape.mistake else _plan(chunk.line(row).statements)
        for (left, right, tokens), rules in plan:
            if (text := line[left:right]) in sound:
                continue
            words = [
                Word(role, text[start:end], Span(chunk, row, left + start, left + end))
                for role, start, end in tokens
            ]
            found = [problem for rule in rules for problem in rule(context, words)]
            problems += found
            if not found:
                sound.add(text)
    return problems


@cached_on_argument
def _sound_phrases(_context: Context) -> set[str]:
    """Those in which no rule has found a problem."""
    return set()


def _plan(statements: tuple[Statement, ...]) -> _Plan:
    plan: _Plan = []
    for statement in statements:
        for part in _phrases(statement):
            rules = [table[t.role] for t in part.tokens for table in _TABLES if t.role in table]
            if any(map(numbers.may_be_too_large, part.tokens)):
                rules.append(numbers.check_numbers)
            if rules:
                plan.append((part, list(dict.fromkeys(rules))))
        # A type is a phrase of its own, since it recurs with every register.
        types = [token for token in statement.layout.tokens if token.role == "TYPE"]
        plan += [(_phrase([token]), [releases.check_type, numbers.check_type]) for token in types]
        words = [each for each in statement.layout.tokens if each.role in releases.KEYWORD_ROLES]
        plan += [(_phrase([token]), [releases.check_keyword]) for token in words]
    return plan


def _phrases(statement: Statement) -> Iterator[Part]:
    """All of an instruction's marks make one phrase."""
    layout = statement.layout
    if not isinstance(statement, Instruction):
        yield from [_phrase(list(layout.tokens))] if layout.tokens else []
        return
    yield from chain(layout.operands, layout.memory)
    if marks := layout.marks:
        yield _phrase([t for t in layout.tokens if marks[0].start <= t.start < marks[-1].end])


def _phrase(tokens: list[Token]) -> Part:
    left = tokens[0].start
    shifted = (Token(role, start - left, end - left) for role, start, end in tokens)
    return Part(left, tokens[-1].end, tuple(shifted))

"""Recognises an operand's name that completion inserted, and that is yet to be replaced."""

import re

from mir_analysis.ir.context import Context
from mir_analysis.ir.opcodes import operand_name
from mir_analysis.problems import Problem
from mir_analysis.syntax.chunk import Chunk
from mir_analysis.verify.layout import SYNTAX
from mir_analysis.verify.target_names import UNKNOWN_NAME, UNKNOWN_OPCODE

_BARE_WORD = re.compile(r"(?<![^\s,])[A-Za-z]\w*(?![^\s,])")


def naming_placeholder(problem: Problem, context: Context) -> Problem:
    """To the parser a placeholder is an unknown register mask or opcode, or a syntax error."""
    span = problem.span
    is_candidate = problem.code in (SYNTAX, UNKNOWN_NAME, UNKNOWN_OPCODE)
    if not is_candidate or not isinstance(span.anchor, Chunk):
        return problem
    words = list(_BARE_WORD.finditer(span.anchor.texts[span.row].partition(";")[0]))
    head = next((word for word in words if context.opcode(word[0])), None)
    if head is None or (opcode := context.opcode(head[0])) is None:
        return problem
    operands = {operand_name(opcode, index): each for index, each in enumerate(opcode.operands)}
    for word in words:
        # After a bare word in a result's place, the parser may stop anywhere.
        is_cause = word.start() == span.start or (
            problem.code is SYNTAX and word.start() < head.start()
        )
        if word[0] not in operands or not is_cause:
            continue
        message = f"`{word[0]}` is a placeholder; replace it with that operand of `{opcode.name}`"
        if needed := operands[word[0]].register_class:
            message += f" (class `{needed.name}`)"
        return problem.code.at(span._replace(start=word.start(), end=word.end()), message)
    return problem

"""What follows from a line that is still being typed, and so is not worth reporting yet.

The line's own error stays, so a function that llc refuses never looks clean.
"""

import re
from collections.abc import Callable

from mir_analysis.problems import Problem
from mir_analysis.syntax.chunk import Chunk
from mir_analysis.verify.control.order import AFTER_TERMINATOR, LATE_PHI
from mir_analysis.verify.control.phis import PHI_INPUTS
from mir_analysis.verify.control.physical import UNDEFINED_PHYSICAL
from mir_analysis.verify.layout import MISPLACED, SYNTAX
from mir_analysis.verify.names import UNDEFINED_BLOCK
from mir_analysis.verify.reaching import NOT_DOMINATED
from mir_analysis.verify.target_names import UNKNOWN_OPCODE

_FIRST_WORD = re.compile(r"\s*([a-z]+\.?)(?![\w.-])")
_EDGES = (MISPLACED, PHI_INPUTS, NOT_DOMINATED)
_FOLLOW_FROM = {
    "bb.": (*_EDGES, UNDEFINED_BLOCK, UNDEFINED_PHYSICAL, LATE_PHI, AFTER_TERMINATOR),
    "successors": (*_EDGES, LATE_PHI),
    # With all of its keyword, the list is recognised and spoils only its own block.
    "livein": (MISPLACED, UNDEFINED_PHYSICAL, LATE_PHI),
}


def consequence_test(unparsed: list[Problem]) -> Callable[[Problem], bool]:
    """Whether a problem may be only the consequence of an unfinished line."""
    codes: set[str] = set()
    registers: set[str] = set()
    for problem in unparsed:
        chunk, row = problem.span[:2]
        if problem.code not in (SYNTAX, UNKNOWN_OPCODE) or not isinstance(chunk, Chunk):
            continue
        word = _FIRST_WORD.match(chunk.texts[row])
        for keyword, consequences in _FOLLOW_FROM.items():
            if word and keyword.startswith(word[1]):
                codes.update(code.name for code in consequences)
        # Until the opcode is begun, a result's class and type may be cut short.
        for place, names, sample in chunk.sketches:
            if place == row and not sample.instruction.opcode:
                registers.update(names)
    return lambda problem: problem.code.name in codes or not registers.isdisjoint(problem.subjects)

"""Finds and applies folds, and turns a draft into edits. Guarded by tests/folds/."""

import re
from collections.abc import Callable, Iterator, Sequence

from mir_analysis.cancel import checkpoint
from mir_analysis.folds import (
    copy_source,
    dead_instruction,
    generic_constant,
    generic_identity,
    identity_copy,
    immediate,
    rebuilt_register,
    redundant_copy,
)
from mir_analysis.folds.draft import Draft, Fold
from mir_analysis.problems import Edit
from mir_analysis.syntax.nodes import Instruction
from mir_analysis.text import Span, common_length

COPY_SOURCE, DEAD_INSTRUCTION = "copy-source", "dead-instruction"

#: Users name these, so a name never changes. At one instruction they are tried in this order.
RULES: dict[str, Callable[[Draft, int, Instruction], Fold | None]] = {
    COPY_SOURCE: copy_source.fold,
    "identity-copy": identity_copy.fold,
    "rebuilt-register": rebuilt_register.fold,
    "immediate": immediate.fold,
    "generic-constant": generic_constant.fold,
    "generic-identity": generic_identity.fold,
    "redundant-copy": redundant_copy.fold,
    DEAD_INSTRUCTION: dead_instruction.fold,
}

_MOST_PASSES = 32
_COMMENT = re.compile(r";|/\*")


def folds_at(draft: Draft, number: int, rules: Sequence[str]) -> Iterator[tuple[str, Fold]]:
    """Each rule sees the draft as it is by then, so a caller may apply a fold and go on."""
    checkpoint()
    for rule in rules:
        instruction = draft.instruction(number)
        fold = instruction and RULES[rule](draft, number, instruction)
        if fold and draft.allows(fold):
            yield rule, fold


def fold_all(draft: Draft, rules: Sequence[str]) -> int:
    """Returns the number of folds. Alone, `copy-source` makes one pass, as it does in LLVM."""
    numbers = range(len(draft.code.nodes))
    downward = [rule for rule in RULES if rule in rules and rule != DEAD_INSTRUCTION]
    upward = [rule for rule in rules if rule == DEAD_INSTRUCTION]
    applied: list[str] = []
    for _ in range(_MOST_PASSES):
        before = len(applied)
        for order, chosen in ((numbers, downward), (numbers[::-1], upward)):
            for number in order if chosen else ():
                for rule, fold in folds_at(draft, number, chosen):
                    draft.apply(fold)
                    applied.append(rule)
        if len(applied) == before or downward + upward == [COPY_SOURCE]:
            break
    return len(applied)


def edits_of(draft: Draft) -> Iterator[Edit]:
    """The least that turns the function's text into the draft's."""
    declared = draft.header.registers
    for name in sorted(draft.removed):
        if name in declared and (span := declared.line_span(name)):
            yield Edit(span, "")
    for number, line in sorted(draft.lines.items()):
        node = draft.code.nodes[number]
        old = node.instruction
        if line is None:
            start, end = _removal(old)
            yield Edit(Span(node.chunk, node.row, start, end), "")
        elif line != old.line:
            head = common_length(old.line, line)
            tail = common_length(old.line[head:][::-1], line[head:][::-1])
            span = Span(node.chunk, node.row, head, len(old.line) - tail)
            yield Edit(span, line[head : len(line) - tail])


def _removal(instruction: Instruction) -> tuple[int, int]:
    """The whole line, or all but its comment."""
    line = instruction.line
    comment = _COMMENT.search(line, instruction.layout.end)
    return (len(line) - len(line.lstrip()), comment.start()) if comment else (0, len(line) + 1)

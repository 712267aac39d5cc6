"""Finds and applies folds, and turns a draft into edits. Guarded by tests/folds/."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from mir_analysis.cancel import checkpoint
from mir_analysis.folds import (
    copy_source,
    dead_instruction,
    generic_constant,
    generic_identity,
    identity_copy,
    rebuilt_register,
    redundant_copy,
)
from mir_analysis.folds.draft import Draft, Fold
from mir_analysis.ir.machine import MachineInstr
from mir_analysis.ir.text_edits import line_edit
from mir_analysis.problems import Edit

COPY_SOURCE, DEAD_INSTRUCTION = "copy-source", "dead-instruction"


def _fold_immediate(draft: Draft, number: int, instruction: MachineInstr) -> Fold | None:
    return draft.rules.fold_immediate(draft, number, instruction) if draft.is_ssa else None


#: Users name these, so a name never changes. At one instruction they are tried in this order.
RULES: dict[str, Callable[[Draft, int, MachineInstr], Fold | None]] = {
    COPY_SOURCE: copy_source.fold,
    "identity-copy": identity_copy.fold,
    "rebuilt-register": rebuilt_register.fold,
    "immediate": _fold_immediate,
    "generic-constant": generic_constant.fold,
    "generic-identity": generic_identity.fold,
    "redundant-copy": redundant_copy.fold,
    DEAD_INSTRUCTION: dead_instruction.fold,
}

#: What makes each rule's fold right, as the end of a sentence.
WHY = {
    COPY_SOURCE: "the value was only moved on its way here",
    "identity-copy": "it changes nothing",
    "rebuilt-register": "the inputs are one register's parts, in order",
    "immediate": "the value is a constant, and the encoding has room for it",
    "generic-constant": "every input is a constant",
    "generic-identity": "the operation gives back that input",
    "redundant-copy": "both hold the same value, and every reader can take either",
    DEAD_INSTRUCTION: "nothing reads what it writes, and it has no other effect",
}

_MOST_PASSES = 32


class Applied(NamedTuple):
    """The rule matched at instruction `number`, and changed those in `written`."""

    rule: str
    title: str
    number: int
    written: list[int]


def folds_at(draft: Draft, number: int, rules: Sequence[str]) -> Iterator[tuple[str, Fold]]:
    """Each rule sees the draft as it is by then, so a caller may apply a fold and go on."""
    checkpoint()
    for rule in rules:
        instruction = draft.instruction(number)
        fold = instruction and RULES[rule](draft, number, instruction)
        if fold and draft.allows(fold):
            yield rule, fold


def fold_all(draft: Draft, rules: Sequence[str]) -> int:
    """Returns the number of folds."""
    return sum(1 for _ in fold_in_turn(draft, rules))


def fold_in_turn(draft: Draft, rules: Sequence[str]) -> Iterator[Applied]:
    """Yields after each fold. Alone, `copy-source` makes one pass, as it does in LLVM."""
    numbers = range(len(draft.function.instructions))
    downward = [rule for rule in RULES if rule in rules and rule != DEAD_INSTRUCTION]
    upward = [rule for rule in rules if rule == DEAD_INSTRUCTION]
    for _ in range(_MOST_PASSES):
        has_changed = False
        for order, chosen in ((numbers, downward), (numbers[::-1], upward)):
            for number in order if chosen else ():
                for rule, fold in folds_at(draft, number, chosen):
                    has_changed = True
                    yield Applied(rule, fold.title, number, draft.apply(fold))
        if not has_changed or downward + upward == [COPY_SOURCE]:
            break


def edits_of(draft: Draft) -> Iterator[Edit]:
    """The least that turns the function's text into the draft's."""
    return edits_for(draft, draft.changed)


def edits_for(draft: Draft, written: Iterable[int]) -> Iterator[Edit]:
    """Those of some instructions that folds have written, each on one line of the given text."""
    declared, numbers = draft.header.registers, sorted(set(written))
    given = draft.function.instructions
    results = {name for n in numbers if not draft.instruction(n) for name in given[n].results}
    for name in sorted(results & draft.removed):
        if name in declared and (span := declared.line_span(name)):
            yield Edit(span, "")
    for number in numbers:
        if edit := line_edit(given[number].origin, draft.instruction(number)):
            yield edit

"""A flag whose number and comment disagree.

llc reads only the number, in which a register class is an id that changes between releases.
"""

import re
from collections.abc import Iterator

from mir_analysis.problems import Code, Edit, Fix, Problem, Severity
from mir_analysis.syntax.nodes import Kind
from mir_analysis.verify.checked import INLINE_ASM, CheckedInstr, CheckedOperand
from mir_analysis.verify.inline_asm import flags
from mir_analysis.verify.inline_asm.groups import group_flags

STALE_FLAG = Code(
    "stale-asm-flag",
    "The number of an inline-assembly flag does not mean what its comment says.",
    'bb.0:\n  INLINEASM &"", 0 /* sideeffect attdialect */\n',
    Severity.WARNING,
)

_COMMENT = re.compile(r"\s*/\*([^*]*)\*/")


def check_comments(mi: CheckedInstr) -> Iterator[Problem]:
    if mi.opcode.name not in INLINE_ASM:
        return
    for operand in (mi.operands[1], *(flag for flag, _ in group_flags(mi))):
        comment = _COMMENT.match(mi.instruction.line, operand.span.end)
        if comment and operand.kind is Kind.IMMEDIATE and operand.value is not None:
            check = _check_extra if operand.index == 1 else _check_flag
            yield from check(mi, operand, operand.value, comment)


def _check_extra(
    mi: CheckedInstr, operand: CheckedOperand, word: int, comment: re.Match[str]
) -> Iterator[Problem]:
    meant = flags.read_extra(comment[1])
    if meant is not None and meant != word:
        yield _stale(mi, operand, comment, flags.describe_extra(word), meant)


def _check_flag(
    mi: CheckedInstr, operand: CheckedOperand, word: int, comment: re.Match[str]
) -> Iterator[Problem]:
    said, actual = flags.read_flag(comment[1]), flags.decode(mi.target, word)
    if said is None:
        return
    # A comment that leaves the constraint out does not contradict it.
    if not said.constraint and said.tied_to is None:
        said = actual._replace(kind=said.kind)
    # Another release's tables number the register classes differently.
    if actual.constraint and actual.kind != "mem" and mi.target.release != mi.release:
        return
    if str(said).lower() != str(actual).lower():
        yield _stale(mi, operand, comment, str(actual), flags.encode(mi.target, said, word))


def _stale(
    mi: CheckedInstr,
    operand: CheckedOperand,
    comment: re.Match[str],
    actual: str,
    meant: int | None,
) -> Problem:
    said = comment[1].strip()
    message = f"llc reads {operand.value} as `{actual}`, but the comment says `{said}`"
    reworded = Edit(mi.columns(*comment.span(1)), f" {actual} ")
    fixes = [Fix(f"Change the comment to `{actual}`", (reworded,))]
    if meant is not None:
        message += f", which is {meant}"
        renumbered = Edit(operand.token_span("INTEGER"), str(meant))
        fixes.insert(0, Fix(f"Change the number to {meant}", (renumbered,)))
    return STALE_FLAG.at(operand.span, message, fixes=fixes)

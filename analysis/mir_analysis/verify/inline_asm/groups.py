"""The order of inline assembly's operands, as in `MachineVerifier::verifyInlineAsm`.

They are the text, a word of flags, groups that each start with a flag that counts their operands,
perhaps a metadata node, and then implicit registers.
"""

from collections.abc import Iterator

from mir_analysis.problems import Code, Note, Problem, Severity
from mir_analysis.releases.syntax import SYMBOLIC_ASM_FLAGS, lacking
from mir_analysis.syntax.nodes import Kind
from mir_analysis.verify.checked import INLINE_ASM, CheckedInstr, CheckedOperand
from mir_analysis.verify.inline_asm.flags import operand_count
from mir_analysis.words import counted

WRONG_ASM = Code(
    "inline-asm",
    "The operands of inline assembly do not form the groups that their flags describe.",
    'bb.0:\n  INLINEASM &"", 1, 9\n',
)
SYMBOLIC_FLAGS = Code(
    "symbolic-asm-flags",
    "Inline assembly has words for its flags, but the file's release of LLVM loads only numbers.",
    'bb.0:\n  INLINEASM &"", sideeffect attdialect\n',
    Severity.WARNING,
)

_FIRST_GROUP = 2
_EXTRA_WORDS = range(128)


def group_flags(mi: CheckedInstr) -> Iterator[tuple[CheckedOperand, int]]:
    """Each group's flag, and the index at which the group ends."""
    operands, index = mi.operands, _FIRST_GROUP
    while index < len(operands) and (flag := operands[index]).is_immediate:
        if flag.kind is Kind.ASM_FLAG:
            # The symbolic form has no count.
            stops = (op.index for op in operands[index + 1 :] if op.kind is Kind.ASM_FLAG)
            index = next(stops, len(operands))
        else:
            index += 1 + operand_count(flag.value or 0)
        yield flag, index


def check_symbolic_flags(mi: CheckedInstr) -> Iterator[Problem]:
    flags = [each for each in mi.operands if each.kind in (Kind.ASM_EXTRA, Kind.ASM_FLAG)]
    if mi.opcode.name not in INLINE_ASM:
        for flag in flags:
            message = f"`{flag.node.text}` is an operand of inline assembly only"
            yield WRONG_ASM.at(flag.span, message)
    elif flags and mi.release not in SYMBOLIC_ASM_FLAGS:
        message = lacking(f"`{flags[0].node.text}`", SYMBOLIC_ASM_FLAGS, mi.release)
        yield SYMBOLIC_FLAGS.at(flags[0].span, message)


def check_groups(mi: CheckedInstr) -> Iterator[Problem]:
    if mi.opcode.name in INLINE_ASM and (problem := _check_head(mi) or _check_tail(mi)):
        yield problem


def _check_head(mi: CheckedInstr) -> Problem | None:
    if len(mi.operands) < _FIRST_GROUP:
        message = f'`{mi.opcode.name}` needs its text and a word of flags, as in `&"nop", 1`'
        return WRONG_ASM.at(mi.span, message)
    text, extra = mi.operands[:_FIRST_GROUP]
    if text.kind is not Kind.EXTERNAL:
        return WRONG_ASM.at(text.span, 'the first operand must be the text, as in `&"nop"`')
    if not extra.is_immediate or (extra.value or 0) not in _EXTRA_WORDS:
        message = f"the second operand must be a word of flags, from 0 to {_EXTRA_WORDS[-1]}"
        return WRONG_ASM.at(extra.span, message)
    return None


def _check_tail(mi: CheckedInstr) -> Problem | None:
    groups = list(group_flags(mi))
    flag, end = groups[-1] if groups else (None, _FIRST_GROUP)
    count = operand_count(flag.value or 0) if flag else 0
    size = f"this flag starts a group of {counted(count, 'operand')}"
    if flag and end > len(mi.operands):
        left = len(mi.operands) - flag.index - 1
        return WRONG_ASM.at(flag.span, f"{size}, but the instruction has {left} more")
    rest = mi.operands[end:]
    if rest and rest[0].kind is Kind.METADATA:
        del rest[0]
    if stray := next((operand for operand in rest if not operand.flags.is_implicit), None):
        return WRONG_ASM.at(
            stray.span,
            "this operand is in no group, and only implicit registers may follow the groups",
            notes=[Note(flag.span, size)] if flag else [],
        )
    return None

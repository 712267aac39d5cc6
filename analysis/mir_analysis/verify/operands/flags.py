"""Flags and suffixes that a register operand may not have."""

from collections.abc import Iterator

from mir_analysis.ir.opcodes import DEBUG
from mir_analysis.problems import Code, Fix, Problem
from mir_analysis.syntax.nodes import Kind
from mir_analysis.verify.checked import CheckedInstr, CheckedOperand
from mir_analysis.verify.edits import flag_span, without_flag

WRONG_FLAG = Code(
    "register-flag",
    "A register operand has a flag that does not suit it, or has one twice.",
    "bb.0:\n  killed $sgpr0 = S_MOV_B32 0\n",
)
SUFFIX_ON_PHYSICAL = Code(
    "suffix-on-physical",
    "A physical register has a subregister index, a class or a type.",
    "bb.0:\n  $sgpr0_sgpr1.sub0 = S_MOV_B32 0\n",
)

_SUFFIXES = {"SUBREG": "a subregister index", "CLASS": "a class", "TYPE": "a type"}
# A flag is repeated if it sets no bit that those before it have not.
_BITS = {"implicit-def": {"implicit", "def"}}


def check_spelling(mi: CheckedInstr) -> Iterator[Problem]:
    for operand in mi.operands:
        if not operand.is_register or len(operand.node.tokens) == 1:
            continue
        flags = operand.flags
        if flags.is_def and flags.is_killed:
            yield _remove(operand, "killed", "a definition cannot be `killed`; it can be `dead`")
        elif flags.is_dead and not flags.is_def:
            yield _remove(operand, "dead", "only a definition can be `dead`; a use is `killed`")
        elif operand.node.tokens[0].role == "REGISTER_FLAG":
            yield from _repeated(mi, operand)
        if operand.node.token("TARGET_FLAGS"):
            yield WRONG_FLAG.at(
                operand.token_span("TARGET_FLAGS"), "a register has no target flags"
            )
        if not operand.is_virtual and (token := operand.node.token(*_SUFFIXES)):
            message = f"only a virtual register can have {_SUFFIXES[token.role]}"
            yield SUFFIX_ON_PHYSICAL.at(operand.token_span(token.role), message)


def _repeated(mi: CheckedInstr, operand: CheckedOperand) -> Iterator[Problem]:
    seen = {"def"} if operand.span.start < mi.span.start else set()
    for word in operand.node.words("REGISTER_FLAG"):
        bits = _BITS.get(word, {word})
        if bits <= seen:
            yield _remove(operand, word, f"this operand is `{word}` already")
            return
        seen |= bits


def check_flags(mi: CheckedInstr) -> Iterator[Problem]:
    for operand in mi.operands:
        flags = operand.flags
        if operand.kind is not Kind.REGISTER:
            continue
        if flags.is_debug and (flags.is_def or mi.opcode.name not in DEBUG):
            yield _remove(operand, "debug-use", "only a debug instruction's use is a `debug-use`")
        elif flags.is_undef and operand.is_virtual and flags.is_def and not operand.subreg:
            message = "`undef` on a definition speaks of the other lanes, but this one writes all"
            yield _remove(operand, "undef", message)
        elif flags.is_undef and not flags.is_def and operand.info and operand.info.is_generic:
            message = "a generic register cannot be `undef`; define it with `G_IMPLICIT_DEF`"
            yield WRONG_FLAG.at(flag_span(operand.node, operand.span, "undef"), message)


def _remove(operand: CheckedOperand, flag: str, message: str) -> Problem:
    fix = Fix(f"Remove `{flag}`", (without_flag(operand.node, operand.span, flag),))
    return WRONG_FLAG.at(flag_span(operand.node, operand.span, flag), message, fixes=[fix])

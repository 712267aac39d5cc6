"""Immediates that are written as names: those of `S_DELAY_ALU` and of the waits."""

import re
from collections.abc import Iterator

from mir_analysis.backends.amdgcn.verify.reading import cpu, knows_cpu
from mir_analysis.backends.amdgcn.wait_counts import COUNTERS, NO_WAIT, largest_on, read_waits
from mir_analysis.problems import Code, Problem
from mir_analysis.releases.syntax import SYMBOLIC_DELAYS, SYMBOLIC_WAITS, lacking
from mir_analysis.syntax.nodes import Kind
from mir_analysis.verify.checked import CheckedInstr, CheckedOperand
from mir_analysis.verify.literals.releases import OTHER_RELEASE
from mir_analysis.words import listed

MNEMONIC = Code(
    "immediate-mnemonic",
    "An immediate is written as a name that its opcode does not know.",
    "bb.0:\n  S_DELAY_ALU .id0_VALU_1\n",
    flags="-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100",
)

_DELAY = "(NONE|(VALU_DEP|TRANS32_DEP|SALU_CYCLE)_-?[0-9]+)"
# llc ignores whatever follows the second delay.
_DELAYS = re.compile(rf"\.id0_{_DELAY}(_skip_(SAME|NEXT|SKIP_-?[0-9]+)_id1_{_DELAY}.*)?")


def check_mnemonics(mi: CheckedInstr) -> Iterator[Problem]:
    for operand in mi.operands:
        word = operand.node.word("MNEMONIC") if operand.kind is Kind.IMMEDIATE else ""
        if word and (problem := _check(mi, operand, word)):
            yield problem


def _check(mi: CheckedInstr, operand: CheckedOperand, word: str) -> Problem | None:
    name = mi.opcode.name
    if name == "S_DELAY_ALU":
        releases, mistake = SYMBOLIC_DELAYS, _wrong_delay(word)
    elif name in COUNTERS:
        releases, mistake = SYMBOLIC_WAITS, _wrong_wait(mi, word)
    else:
        message = f"{operand.label} needs a number: only `S_DELAY_ALU` and some waits take names"
        return MNEMONIC.at(operand.span, message)
    if mi.release in releases:
        return MNEMONIC.at(operand.span, mistake) if mistake else None
    if mistake:
        return MNEMONIC.at(operand.span, f"{operand.label} needs a number in LLVM {mi.release}")
    return OTHER_RELEASE.at(operand.span, lacking(f"`{word}`", releases, mi.release))


def _wrong_delay(word: str) -> str | None:
    if _DELAYS.fullmatch(word):
        return None
    return (
        "expected `.id0_DELAY` or `.id0_DELAY_skip_SKIP_id1_DELAY`, where a delay is"
        " `NONE`, `VALU_DEP_n`, `TRANS32_DEP_n` or `SALU_CYCLE_n`, and a skip is `SAME`,"
        " `NEXT` or `SKIP_n`"
    )


def _wrong_wait(mi: CheckedInstr, word: str) -> str | None:
    counters, waits = COUNTERS[mi.opcode.name], read_waits(word)
    if waits is None:
        example = "_".join(f"{name}_0" for name in list(counters)[:2])
        return f"expected counters with their counts, as in `.{example}`, or `{NO_WAIT}`"
    for name, count in waits:
        if name not in counters:
            known = listed([f"`{each}`" for each in counters])
            return f"a counter of `{mi.opcode.name}` is {known}, not `{name}`"
        counter = counters[name]
        largest = largest_on(mi.target, name, counter) if knows_cpu(mi) else counter.largest
        if not largest:
            return f"{cpu(mi)} has no counter `{name}`"
        if count >= largest:
            return f"`{name}` must be below {largest}; leave it out not to wait for it"
    return None

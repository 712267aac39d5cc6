"""Terminators whose result cannot be spilled, since no code can follow them in their block."""

from collections.abc import Iterator

from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.ir.opcodes import DEBUG
from mir_analysis.problems import Code, Note, Problem

SECOND_USE = Code(
    "unspillable-result",
    "The result of a low-overhead loop's terminator has more than one use.",
    "---\nname: f\nnoPhis: false\nbody: |\n  bb.0:\n    %0:rgpr = IMPLICIT_DEF\n"
    "    %1:gprlr = t2DoLoopStartTP %0, %0\n  bb.1:\n    $r0 = COPY %1\n    $r1 = COPY %1\n...\n",
    flags="-mtriple=thumbv8.1m.main -mattr=+mve,+lob",
)

# TargetInstrInfo::isUnspillableTerminator, which only ARM overrides.
_OPCODES = ("t2LoopEndDec", "t2DoLoopStartTP", "t2WhileLoopStartLR", "t2WhileLoopStartTP")


def check_unspillable(facts: FunctionFacts) -> Iterator[Problem]:
    """The limit ends once PHIs have been eliminated."""
    for _, _, instruction in facts.instructions(*_OPCODES):
        has_phis = facts.properties.has_phis or facts.function.header.flag("noPhis") is False
        if not has_phis or instruction.is_broken or not instruction.layout.results:
            continue
        name = instruction.operands[0].name
        uses = [
            found.span
            for found in facts.occurrences(name)
            if not found.operand.flags.is_def and found.instruction.opcode not in DEBUG
        ]
        if len(uses) > 1:
            message = f"`{name}` comes from `{instruction.opcode}`, so it can have only one use"
            yield SECOND_USE.at(uses[1], message, notes=[Note(uses[0], "the first use is here")])

"""What surrounds an instruction's operands: `noconvergent`, debug locations and debug numbers."""

from collections.abc import Iterator

from mir_analysis.problems import Code, Edit, Fix, Problem
from mir_analysis.syntax.nodes import Phrase
from mir_analysis.verify.checked import CheckedInstr

NOT_CONVERGENT = Code(
    "needless-noconvergent",
    "An instruction that is not convergent has the flag `noconvergent`.",
    "bb.0:\n  noconvergent S_NOP 0\n",
)
NO_LOCATION = Code(
    "missing-debug-location",
    "A complete `DBG_VALUE` has no `debug-location`.",
    "bb.0:\n  DBG_VALUE $noreg, $noreg, 0, 0\n",
)
WRONG_NUMBER = Code(
    "debug-instr-number",
    "A `debug-instr-number` is on an instruction that emits no code.",
    "bb.0:\n  $sgpr0 = IMPLICIT_DEF debug-instr-number 1\n",
)

NUMBER_MARK = "debug-instr-number"


def check_marks(mi: CheckedInstr) -> Iterator[Problem]:
    opcode, instruction = mi.opcode, mi.instruction
    layout = instruction.layout
    if "noconvergent" in layout.flags and not opcode.is_convergent:
        yield _not_convergent(mi)
    marks = list(zip(layout.marks, instruction.marks, strict=True))
    is_complete = opcode.name in ("DBG_VALUE", "DBG_VALUE_LIST") and len(mi.operands) == 4
    if is_complete and not any(mark.token("DEBUG_LOCATION") for _, mark in marks):
        message = f"a `{opcode.name}` with four operands needs a `debug-location`"
        yield NO_LOCATION.at(mi.span, message)
    for part, mark in marks if opcode.is_meta else ():
        if instruction_number(mark):
            message = f"`{opcode.name}` emits no code, so debug information cannot refer to it"
            yield WRONG_NUMBER.at(mi.part_span(part), message)


def _not_convergent(mi: CheckedInstr) -> Problem:
    line = mi.instruction.line
    start = line.rindex("noconvergent", 0, mi.span.start)
    end = start + len("noconvergent")
    removal = Edit(mi.columns(start, len(line) - len(line[end:].lstrip())), "")
    return NOT_CONVERGENT.at(
        mi.columns(start, end),
        f"`{mi.opcode.name}` is not convergent, so it cannot be `noconvergent`",
        fixes=[Fix("Remove `noconvergent`", (removal,))],
    )


def instruction_number(mark: Phrase) -> int | None:
    return mark.number_after("NUMBER_MARK") if mark.word("NUMBER_MARK") == NUMBER_MARK else None

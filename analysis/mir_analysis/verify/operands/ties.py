"""A use that must share its register with a definition."""

from collections.abc import Iterator

from mir_analysis.problems import Code, Note, Problem, change_to
from mir_analysis.verify.checked import CheckedInstr, CheckedOperand

WRONG_TIE = Code(
    "tied-operands",
    "A tie joins the wrong operands, or two different physical registers.",
    "bb.0:\n  liveins: $sgpr0, $sgpr1\n  $sgpr0 = S_BITSET1_B32 0, $sgpr1\n",
)


def check_tied_defs(mi: CheckedInstr) -> Iterator[Problem]:
    """`(tied-def N)` counts the operands as they are written."""
    written, taken = mi.instruction.operands, set()
    for operand in mi.operands:
        index = operand.node.tied_to
        if index is None:
            continue
        span = operand.token_span("INTEGER")
        if operand.flags.is_def:
            yield WRONG_TIE.at(span, "`tied-def` belongs on the use, not on the definition")
        elif not 0 <= index < len(written):
            yield WRONG_TIE.at(span, f"this instruction has operands 0 to {len(written) - 1} only")
        elif not written[index].flags.is_def:
            yield WRONG_TIE.at(span, f"operand {index} does not define a register")
        elif index in taken:
            yield WRONG_TIE.at(span, f"operand {index} is tied to another use already")
        taken.add(index)


def check_ties(mi: CheckedInstr) -> Iterator[Problem]:
    for operand in mi.operands:
        expected, tied_to = operand.expected, mi.ties.get(operand.index)
        if expected is None:
            is_result = tied_to is not None and tied_to < mi.opcode.num_defs
            if is_result and not operand.flags.is_implicit:
                message = f"a result of `{mi.opcode.name}` can be tied only to an implicit use"
                yield WRONG_TIE.at(operand.span, message)
        elif operand.index < mi.opcode.num_defs:
            continue
        elif expected.tied_to is None:
            if tied_to is not None:
                message = f"`{mi.opcode.name}` ties {operand.label} to nothing"
                yield WRONG_TIE.at(operand.token_span("TIED_DEF"), message)
        else:
            yield from _check_pair(operand, mi.operands[expected.tied_to], tied_to)


def _check_pair(
    use: CheckedOperand, result: CheckedOperand, tied_to: int | None
) -> Iterator[Problem]:
    tie = f"{use.label} is tied to {result.label}"
    if not use.is_register:
        yield WRONG_TIE.at(use.span, f"{tie}, so it must be a register")
    elif tied_to != result.index:
        yield WRONG_TIE.at(use.span, f"{tie}, so it must be a use with `tied-def {result.index}`")
    elif use.register and result.register and use.register is not result.register:
        span = use.token_span("PHYSICAL")
        yield WRONG_TIE.at(
            span,
            f"{tie}, so it must be `{result.name}` too",
            notes=[Note(result.span, "the result is here")],
            fixes=[change_to(span, result.name)],
        )

"""The small edits that quick fixes are made of."""

from mir_analysis.problems import Edit
from mir_analysis.syntax.nodes import Operand
from mir_analysis.text import Span
from mir_analysis.verify.checked import CheckedInstr


def flag_span(operand: Operand, span: Span, flag: str) -> Span:
    """Of a flag such as `killed`, in the operand at `span`; all of it if the flag is implied."""
    for role, start, end in operand.tokens:
        if role == "REGISTER_FLAG" and operand.text[start:end] == flag:
            return span._replace(start=span.start + start, end=span.start + end)
    return span


def without_flag(operand: Operand, span: Span, flag: str) -> Edit:
    """The operand must have the flag."""
    word = flag_span(operand, span, flag)
    rest = operand.text[word.end - span.start :]
    return Edit(word._replace(end=span.end - len(rest.lstrip())), "")


def with_flag(operand: Operand, span: Span, flag: str) -> Edit:
    token = operand.token("VIRTUAL", "PHYSICAL", "NOREG")
    column = span.start + (token.start if token else 0)
    return Edit(span._replace(start=column, end=column), f"{flag} ")


def with_operands(mi: CheckedInstr, text: str) -> Edit:
    """Adds to the end of the instruction's operands."""
    layout = mi.instruction.layout
    if len(layout.operands) > layout.results:
        return Edit(mi.columns(layout.operands[-1].end, layout.operands[-1].end), f", {text}")
    after_opcode = mi.columns(layout.head.end, layout.head.end)
    return Edit(after_opcode, f" {text}," if layout.marks else f" {text}")

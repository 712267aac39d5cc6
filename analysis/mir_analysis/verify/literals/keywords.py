"""Predicates, shuffle masks, target flags, CFI registers, and the order of marks."""

from collections.abc import Iterator
from itertools import pairwise

from mir_analysis.ir.context import Context
from mir_analysis.problems import Code, Edit, Fix, Problem
from mir_analysis.releases.syntax import VerifierRule
from mir_analysis.spelling import nearest
from mir_analysis.syntax.chunk import Chunk
from mir_analysis.text import Span
from mir_analysis.verify.literals.words import PhraseWords, Rule, with_role
from mir_analysis.verify.suggestions import complaint

BAD_OPERAND = Code(
    "bad-operand",
    "A predicate, shuffle mask, list of target flags or CFI register is not one that LLVM has.",
    "bb.0:\n  %0:_(s32) = G_IMPLICIT_DEF\n  %1:_(s1) = G_ICMP intpred(oeq), %0, %0\n",
)
MARK_ORDER = Code(
    "mark-order",
    "What follows an instruction's operands is repeated, or not in LLVM's order.",
    "bb.0:\n  S_NOP 0, debug-instr-number 1, cfi-type 2\n",
)

PREDICATES = {
    "intpred": "eq ne sgt sge slt sle ugt uge ult ule",
    "floatpred": "oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true false",
}
_CFI_WITH_REGISTERS = (
    *("CFI_REGISTER", "CFI_REGISTERS", "CFI_REGISTER_OFFSET", "CFI_ADDRESS_SPACE"),
    *("CFI_PAIR", "CFI_LANES", "CFI_VECTOR_OFFSET", "CFI_VECTOR_MASK"),
)
_MARK_ROLES = ("SYMBOL_MARK", "METADATA_MARK", "NUMBER_MARK", "GLOBAL_MARK")
_MARKS = (
    "pre-instr-symbol",
    "post-instr-symbol",
    "heap-alloc-marker",
    "pcsections",
    "mmra",
    "cfi-type",
    "deactivation-symbol",
    "debug-instr-number",
)


def _check_predicate(_: Context, words: PhraseWords) -> Iterator[Problem]:
    keyword, name = words[-2:]
    known = PREDICATES[keyword.text].split()
    if name.text not in known:
        message = f"`{keyword.text}` takes one of {', '.join(known)}"
        yield complaint(BAD_OPERAND, message, nearest(name.text, known))(name.span)


def _check_shuffle_mask(context: Context, words: PhraseWords) -> Iterator[Problem]:
    is_single = len(with_role(words, "INTEGER", "UNDEF")) == 1
    if is_single and VerifierRule.SHUFFLES_NEED_VECTORS.holds_in(context.release):
        yield BAD_OPERAND.at(words[-1].span, "a shuffle mask needs at least two elements")


def _check_target_flags(context: Context, words: PhraseWords) -> Iterator[Problem]:
    target = context.target
    for flag in with_role(words, "TARGET_FLAG")[1:]:
        if target and flag.text in target.direct_flags and flag.text not in target.bitmask_flags:
            message = f"`{flag.text}` must come first, and excludes the other flags that must"
            yield BAD_OPERAND.at(flag.span, message)


def _check_cfi_registers(context: Context, words: PhraseWords) -> Iterator[Problem]:
    target = context.target
    # The numbering depends on the mode and the wave size.
    if target is None or context.choice.is_guess:
        return
    for word in with_role(words, "PHYSICAL"):
        register = target.register(word.text[1:])
        if word.text == "$noreg" or (register and register not in target.dwarf_registers):
            message = f"CFI cannot name `{word.text}`, which has no DWARF number"
            yield BAD_OPERAND.at(word.span, message)


def _check_mark_order(_: Context, words: PhraseWords) -> Iterator[Problem]:
    for before, mark in pairwise(with_role(words, *_MARK_ROLES)):
        if mark.text == before.text:
            yield MARK_ORDER.at(mark.span, f"an instruction has at most one `{mark.text}`")
        elif _MARKS.index(mark.text) < _MARKS.index(before.text):
            message = f"`{mark.text}` must come before `{before.text}`"
            yield MARK_ORDER.at(mark.span, message, fixes=_swapping(before.span, mark.span))


def _swapping(first: Span, second: Span) -> list[Fix]:
    """Given the keywords of two marks, exchanges the marks with their values."""
    chunk, row = first.anchor, first.row
    assert isinstance(chunk, Chunk)
    marks = (mark for at, node in chunk.instructions if at == row for mark in node.layout.marks)
    ends = {mark.start: mark.end for mark in marks}
    if first.start not in ends or second.start not in ends:
        return []
    spans = [span._replace(end=ends[span.start]) for span in (first, second)]
    texts = [chunk.texts[row][span.start : span.end] for span in reversed(spans)]
    return [Fix("Swap the two", tuple(map(Edit, spans, texts)))]


BY_ROLE: dict[str, Rule] = {
    "PREDICATE": _check_predicate,
    "SHUFFLEMASK": _check_shuffle_mask,
    "TARGET_FLAGS": _check_target_flags,
    **dict.fromkeys(_CFI_WITH_REGISTERS, _check_cfi_registers),
    **dict.fromkeys(_MARK_ROLES, _check_mark_order),
}

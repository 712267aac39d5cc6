"""Memory operands: their flags, their pointer, and how its offset is aligned."""

import re
from collections.abc import Iterator
from itertools import pairwise

from mir_analysis.ir.context import Context
from mir_analysis.problems import Code, Edit, Fix, Problem, change_to
from mir_analysis.syntax.llvm_ir_text import key_of
from mir_analysis.verify.literals.numbers import BAD_ALIGNMENT
from mir_analysis.verify.literals.words import PhraseWords, Rule, Word, with_role
from mir_analysis.verify.suggestions import complaint

BAD_MEMORY_OPERAND = Code(
    "memory-operand-syntax",
    "A memory operand repeats a flag, has the wrong preposition, or names what is not a pointer.",
    "bb.0:\n  %0:_(p1) = G_IMPLICIT_DEF\n  %1:_(s32) = G_LOAD %0 :: (load (s32) into got)\n",
)

_PREPOSITIONS = {"load": "from", "store": "into", "load store": "on"}
_NUMBER_CONSTANT = re.compile(r"`\s*(i[0-9]+|half|float|double) +[-0-9]")


def _check_flags(_: Context, words: PhraseWords) -> Iterator[Problem]:
    seen = set()
    for before, word in pairwise([words[0], *words]):
        if word.role in ("MEMORY_FLAG", "TARGET_MEMORY_FLAG") and word.text in seen:
            removal = Edit(word.span._replace(start=before.span.end), "")
            fix = Fix(f"Remove the second `{word.text}`", (removal,))
            yield BAD_MEMORY_OPERAND.at(word.span, f"`{word.text}` is given twice", fixes=[fix])
        seen.add(word.text)


def _check_place(context: Context, words: PhraseWords) -> Iterator[Problem]:
    access = " ".join(word.text for word in with_role(words, "LOAD", "STORE"))
    preposition, pointer = next(pair for pair in pairwise(words) if pair[0].role == "PREPOSITION")
    if preposition.text != (meant := _PREPOSITIONS[access]):
        message = f"a `{access}` does not go with `{preposition.text}`"
        yield complaint(BAD_MEMORY_OPERAND, message, [meant])(preposition.span)
    if _is_no_pointer(context, pointer):
        yield BAD_MEMORY_OPERAND.at(pointer.span, "the IR value of an access must be a pointer")
    yield from _check_offset(words)


def _is_no_pointer(context: Context, word: Word) -> bool:
    if word.role == "IR_VALUE" and context.ir:
        return context.ir.is_no_pointer(key_of(word.text.removeprefix("%ir.")))
    return word.role == "IR_CONSTANT" and _NUMBER_CONSTANT.match(word.text) is not None


def _check_offset(words: PhraseWords) -> Iterator[Problem]:
    offset = 0
    for keyword, word in pairwise(words):
        if keyword.role == "SIGN":
            offset = word.number
        elif keyword.role == "ALIGN" and _is_misaligned(offset, word.number):
            message = f"an access at offset {offset} cannot be aligned to {word.text}"
            fix = change_to(keyword.span, "basealign")
            yield BAD_ALIGNMENT.at(word.span, f"{message}, though its base can", fixes=[fix])


def _is_misaligned(offset: int, alignment: int) -> bool:
    return alignment > 0 and alignment.bit_count() == 1 and offset % alignment != 0


BY_ROLE: dict[str, Rule] = {
    "MEMORY_FLAG": _check_flags,
    "TARGET_MEMORY_FLAG": _check_flags,
    "PREPOSITION": _check_place,
}

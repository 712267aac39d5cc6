"""The limits of integers, of alignments, and of the sizes in types."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mir_analysis.ir.context import Context
from mir_analysis.ir.types import parse_type
from mir_analysis.problems import Code, Problem, change_to
from mir_analysis.syntax.nodes import Token
from mir_analysis.verify.literals.words import PhraseWords, Rule, Word
from mir_analysis.words import listed

NUMBER_RANGE = Code(
    "number-range",
    "A number is too large for its place, or may not be negative there.",
    "bb.0:\n  S_NOP 18446744073709551616\n",
)
BAD_ALIGNMENT = Code(
    "bad-alignment",
    "An alignment is not a power of two, or does not divide the offset of its access.",
    "bb.0 (align 3):\n",
)
TYPE_RANGE = Code(
    "type-range",
    "A type's size, address space or number of elements is beyond LLVM's limits.",
    "bb.0:\n  %0:_(<0 x s32>) = G_IMPLICIT_DEF\n",
)


class _NumberLimit(NamedTuple):
    """`bits` bounds it above. LLVM lets many unsigned numbers be negative: those have no `low`."""

    what: str
    bits: int | None = None
    low: int | None = None


_CFI_OFFSET = _NumberLimit("a CFI offset", 32, -1 << 31)
_IMMEDIATE = _NumberLimit("an immediate", 64, -1 << 63)
#: By the nearest keyword to the left of the number.
_LIMITS = {
    "ADDRSPACE": _NumberLimit("an address space", 32, 0),
    "BLOCK": _NumberLimit("a branch probability", 32),
    "BLOCK_ID": _NumberLimit("a block's id", 32),
    "CFI_ESCAPE": _NumberLimit("a byte of a CFI escape", 8),
    "DI_EXPRESSION": _NumberLimit("an element of an expression", 64, 0),
    "DI_FIELD": _NumberLimit("a field of a location", low=0),
    "FRAME_SIZE": _NumberLimit("a call frame's size", 32),
    "INSTR_REF": _NumberLimit("an instruction's or operand's number", low=0),
    "NUMBER_MARK": _NumberLimit("this number", 32),
    "SECTION": _NumberLimit("a section's number", 32),
    "SIGN": _NumberLimit("an offset", 64),
    "TIED_DEF": _NumberLimit("an operand's number", 32),
    **dict.fromkeys(("ALIGN", "BASEALIGN"), _NumberLimit("an alignment", 64)),
    **dict.fromkeys(("CFI_OFFSET", "CFI_REGISTER_OFFSET", "CFI_ADDRESS_SPACE"), _CFI_OFFSET),
    **dict.fromkeys(("LANEMASK", "LIVEINS"), _NumberLimit("a lane mask", 64)),
    **dict.fromkeys(("LOAD", "STORE"), _NumberLimit("a size", 64)),
    **dict.fromkeys(("FLOAT_TYPE", "INTEGER_TYPE", "SHUFFLEMASK"), _NumberLimit("")),
}
_CFI_SPACE = _NumberLimit("an address space", low=0)
_ID = _NumberLimit("the number of a register or block", 32)
_NUMBERS = ("INTEGER", "HEX")
_NUMBERED = ("VIRTUAL", "LABEL")
_OWN_NUMBER = re.compile(r"(?:%|bb\.)([0-9]+)(?:\..*)?")
_DIGITS_OF_32_BITS = 10
_FLOAT_BITS = {"f": (16, 32, 64, 128), "bf": (16,)}


def may_be_too_large(token: Token) -> bool:
    return token.end - token.start >= _DIGITS_OF_32_BITS and token.role in (*_NUMBERS, *_NUMBERED)


def check_numbers(_: Context, words: PhraseWords) -> Iterator[Problem]:
    keyword = ""
    for word in words:
        if word.role in _LIMITS:
            keyword = word.role
        elif word.role in _NUMBERED and (match := _OWN_NUMBER.fullmatch(word.text)):
            yield from _within(word._replace(text=match[1]), _ID)
        elif word.role in _NUMBERS:
            is_space = keyword == "CFI_ADDRESS_SPACE" and word is words[-1]
            yield from _within(word, _CFI_SPACE if is_space else _LIMITS.get(keyword, _IMMEDIATE))
            if keyword in ("ALIGN", "BASEALIGN"):
                yield from _power_of_two(word)


def _within(word: Word, limit: _NumberLimit) -> Iterator[Problem]:
    if limit.bits is not None and word.number >= 1 << limit.bits:
        yield NUMBER_RANGE.at(word.span, f"{limit.what} must fit in {limit.bits} bits")
    elif limit.low is not None and word.number < limit.low:
        yield NUMBER_RANGE.at(word.span, f"{limit.what} cannot be less than {limit.low}")


def _power_of_two(word: Word) -> Iterator[Problem]:
    value = word.number
    if value <= 0 or (value.bit_count() != 1 and value < 1 << 64):
        lower = str(1 << max(value, 1).bit_length() - 1)
        fix = change_to(word.span, lower)
        yield BAD_ALIGNMENT.at(word.span, "an alignment must be a power of two", fixes=[fix])


def check_type(_: Context, words: PhraseWords) -> Iterator[Problem]:
    [word] = words
    found = parse_type(word.text)
    is_vector = word.text.startswith("<")
    if is_vector and not 0 < found.length < 1 << 16:
        yield TYPE_RANGE.at(word.span, "a vector has from 1 to 65535 elements")
    elif found.is_pointer_like:
        if found.number >= 1 << 24:
            yield TYPE_RANGE.at(word.span, "an address space must fit in 24 bits")
    elif found.is_float and found.number not in _FLOAT_BITS[found.letters]:
        known = listed([f"`{found.letters}{bits}`" for bits in _FLOAT_BITS[found.letters]])
        yield TYPE_RANGE.at(word.span, f"there is no type `{found.element}`; expected {known}")
    elif found.number >= 1 << 16:
        yield TYPE_RANGE.at(word.span, "a scalar has at most 65535 bits")
    elif is_vector and not found.number:
        yield TYPE_RANGE.at(word.span, "an element of a vector has at least 1 bit")


#: The keywords after which even a short number can be wrong.
BY_ROLE: dict[str, Rule] = dict.fromkeys(
    [
        "ALIGN",
        "BASEALIGN",
        "ADDRSPACE",
        "CFI_ESCAPE",
        "CFI_ADDRESS_SPACE",
        "INSTR_REF",
        "DI_FIELD",
        "DI_EXPRESSION",
    ],
    check_numbers,
)

"""Constants that are spelt as in IR: `i32 1`, `float 0.5`, `blockaddress(@f, %ir-block.a)`."""

import math
import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from mir_analysis.ir.context import Context
from mir_analysis.problems import Code, Edit, Fix, Problem
from mir_analysis.releases.syntax import FLOAT_LITERALS, lacking
from mir_analysis.spelling import nearest
from mir_analysis.syntax.llvm_ir_text import key_of
from mir_analysis.verify.file_names import UNDEFINED_IN_IR
from mir_analysis.verify.literals.releases import OTHER_RELEASE
from mir_analysis.verify.literals.words import PhraseWords, Rule, Word, with_role
from mir_analysis.verify.suggestions import complaint

BAD_CONSTANT = Code(
    "bad-constant",
    "A constant lacks a type, or its type cannot hold its value exactly.",
    "bb.0:\n  %0:_(s32) = G_FCONSTANT float 0.1\n",
)


class _Format(NamedTuple):
    """`letter` follows `0x` in the spelling of its bits. The exponents are those of `frexp`."""

    letter: str
    precision: int = 0
    exponents: range = range(0)


_FORMATS = {
    "half": _Format("H", 11, range(-13, 17)),
    "bfloat": _Format("R", 8, range(-125, 129)),
    "float": _Format("", 24, range(-125, 129)),
    "double": _Format("", 53, range(-1021, 1025)),
    "x86_fp80": _Format("K"),
    "fp128": _Format("L"),
    "ppc_fp128": _Format("M"),
}
FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 80}
FLOAT_BITS |= {"fp128": 128, "ppc_fp128": 128}
_WIDEST_INTEGER = 1 << 23
_INTEGER_TYPE = re.compile(r"i([0-9]{1,20})")
_INTEGER = re.compile(r"-?[0-9]+")
_BITS = re.compile(r"0x([HKLMR]?)([0-9A-Fa-f]+)")
_LATER_SPELLING = re.compile(r"f0x[0-9A-Fa-f]+|[-+](?:inf|qnan|s?nan\(\w+\))")
_DECIMAL = re.compile(r"[-+]?[0-9]+\.[0-9]*([eE][-+]?[0-9]+)?")


def check_scalar(context: Context, words: PhraseWords) -> Iterator[Problem]:
    """The last two words are a type and a value. What is not plainly a number is let pass."""
    type_name, value = words[-2:]
    if type_name.text in _FORMATS:
        yield from _check_float(type_name.text, value, context.release)
    elif width := _INTEGER_TYPE.fullmatch(type_name.text):
        if not 0 < int(width[1]) <= _WIDEST_INTEGER:
            message = f"an integer type has from 1 to {_WIDEST_INTEGER} bits"
            yield BAD_CONSTANT.at(type_name.span, message)
        elif value.text in ("true", "false") and int(width[1]) != 1:
            meant = [str(int(value.text == "true"))]
            yield complaint(BAD_CONSTANT, f"only an `i1` can be `{value.text}`", meant)(value.span)
        elif _DECIMAL.fullmatch(value.text) or _BITS.fullmatch(value.text):
            yield BAD_CONSTANT.at(value.span, f"an `{type_name.text}` needs a decimal integer")


def _check_float(name: str, value: Word, release: int) -> Iterator[Problem]:
    form, bits = _FORMATS[name], _BITS.fullmatch(value.text)
    if _LATER_SPELLING.fullmatch(value.text):
        yield from _check_later_spelling(name, value, release)
    elif release in FLOAT_LITERALS and _DECIMAL.fullmatch(value.text):
        yield from _check_rounded_decimal(name, value)
    elif _INTEGER.fullmatch(value.text):
        message = f"a `{name}` needs a decimal point"
        yield complaint(BAD_CONSTANT, message, [f"{value.text}.0"])(value.span)
    elif bits and bits[1]:
        if bits[1] != form.letter:
            yield BAD_CONSTANT.at(value.span, f"the bits of a `{name}` start `0x{form.letter}`")
    elif bits or _DECIMAL.fullmatch(value.text):
        if not form.precision:
            message = f"a `{name}` is written as its bits, after `0x{form.letter}`"
            yield BAD_CONSTANT.at(value.span, message)
            return
        double = int(bits[2], 16) % (1 << 64) if bits else _bits_of(float(value.text))
        if (closest := _rounded(double, form)) != double:
            edit = Edit(value.span, f"0x{closest or 0:016X}")
            fixes = [] if closest is None else [Fix(f"Round to the nearest `{name}`", (edit,))]
            message = f"a `{name}` cannot hold {value.text} exactly, and LLVM does not round it"
            message += "" if bits else f" ({FLOAT_LITERALS} do)"
            yield BAD_CONSTANT.at(value.span, message, fixes=fixes)


def _check_later_spelling(name: str, value: Word, release: int) -> Iterator[Problem]:
    """LLVM 24 prints `+inf` and `+qnan` in a body, and so they pass, though it cannot load them."""
    digits = FLOAT_BITS[name] // 4
    if release not in FLOAT_LITERALS:
        yield OTHER_RELEASE.at(value.span, lacking(f"`{value.text}`", FLOAT_LITERALS, release))
    elif value.text.startswith("f0x") and len(value.text.removeprefix("f0x")) != digits:
        yield BAD_CONSTANT.at(value.span, f"a `{name}` has {digits} digits after `f0x`")


def _check_rounded_decimal(name: str, value: Word) -> Iterator[Problem]:
    form, number = _FORMATS[name], abs(float(value.text))
    if not form.precision:
        return
    closest = _rounded(_bits_of(number), form)
    if closest is None or math.isinf(number):
        yield BAD_CONSTANT.at(value.span, f"{value.text} is too large for a `{name}`")
    elif number and not closest:
        yield BAD_CONSTANT.at(value.span, f"{value.text} is too small for a `{name}`")


def _bits_of(value: float) -> int:
    return int.from_bytes(struct.pack(">d", value))


def _rounded(double: int, form: _Format) -> int | None:
    """Both are the bits of a double. None if the value is too large."""
    value: float = struct.unpack(">d", double.to_bytes(8))[0]
    if not math.isfinite(value):
        return double & -1 << _FORMATS["double"].precision - form.precision
    exponent = max(math.frexp(value)[1], form.exponents.start)
    scale = form.precision - exponent
    significand = round(math.ldexp(value, scale))
    if significand.bit_length() - scale >= form.exponents.stop:
        return None
    return _bits_of(math.copysign(math.ldexp(significand, -scale), value))


def _check_block_address(context: Context, words: PhraseWords) -> Iterator[Problem]:
    owner, block = with_role(words, "GLOBAL", "FOREIGN_BLOCK")
    key, module = key_of(owner.text[1:]), context.module
    if module is None or module.global_(key) is None:
        return
    function, name = module.function(key), block.text.removeprefix("%ir-block.")
    if function is None:
        yield BAD_CONSTANT.at(owner.span, f"`{owner.text}` is not a function, so it has no blocks")
    elif function.block(key_of(name)) is None:
        message, meant = f"`{owner.text}` has no block `{name}`", function.block_names()
        yield complaint(UNDEFINED_IN_IR, message, nearest(name, meant), "%ir-block.")(block.span)


BY_ROLE: dict[str, Rule] = {
    "INTEGER_TYPE": check_scalar,
    "FLOAT_TYPE": check_scalar,
    "BLOCKADDRESS": _check_block_address,
}

"""Parses the lines of a body.

Compiler output rarely repeats a line, but often its shape: the line with every digit turned to 0.
lark therefore sees one line of each shape, and the others are sliced at the same columns, when
something asks for them.

Guarded by tests/syntax/test_line.py, which compares this with parsing every line afresh.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from lark import UnexpectedInput

from mir_analysis import limits
from mir_analysis.syntax import grammar
from mir_analysis.syntax.expectations import explain
from mir_analysis.syntax.nodes import Line, Mistake
from mir_analysis.syntax.salvage import salvage
from mir_analysis.syntax.shapes import LineShape
from mir_analysis.text import has_content

BLANK = LineShape("", ())

_REMEMBERED_SHAPES = 20_000
_ZEROED = bytes.maketrans(b"123456789", b"0" * 9)
_FALSE_HEX = re.compile(r"[1-9][xX]")
# Only a well-formed list may be so long: other text of that length takes far longer to read.
_SUCCESSOR = r"%bb\.[0-9]++[-\w.$]*+(?:\(\w++\))?"
_INCOMING = r"(?:undef |killed )?%[\w.]++(?::\w++)?(?:\([^()]++\))?, *+%bb\.[0-9]++[-\w.$]*+"
_BLOCK_LIST = re.compile(
    rf"\s*+(?:successors: *+{_SUCCESSOR}(?:, *+{_SUCCESSOR})*+"
    rf"|[^=]{{1,200}}= (?:[a-z]++ )*+(?:G_)?PHI {_INCOMING}(?:, *+{_INCOMING})*+"
    r"(?:, debug-\w++(?:-number)? !?[0-9]++)*+)\s*+(?:;.*+)?"
)
_shapes: dict[bytes, LineShape] = {}


def parse_line(text: str) -> Line:
    """A `#` line is YAML's business, and gives nothing here, like a `;` comment."""
    return shapes_of([text])[0].line(text)


def shapes_of(texts: Sequence[str]) -> list[LineShape]:
    # As bytes and all at once, this is thirty times faster than `str.translate` on each line.
    keys = "\n".join(texts).encode(errors="surrogatepass").translate(_ZEROED).split(b"\n")
    known = _shapes.get
    return [known(key) or _new_shape(text, key) for text, key in zip(texts, keys, strict=False)]


def forget_shapes() -> None:
    _shapes.clear()


def _new_shape(text: str, key: bytes) -> LineShape:
    if not has_content(text):
        return BLANK
    if mistake := _past_limits(text, key):
        return LineShape(text, (), mistake)
    if b"0x" in key or b"0X" in key:
        # `0x1` is a number and `1x1` is not, so such lines are told apart here each time.
        if _FALSE_HEX.search(text):
            return _parsed(text)
        key += b"\n"
    shape = _shapes.get(key) or _parsed(text)
    if shape.mistake is None:
        if len(_shapes) > _REMEMBERED_SHAPES:
            _shapes.clear()
        _shapes[key] = shape
    return shape


@lru_cache(maxsize=256)
def _parsed(text: str) -> LineShape:
    try:
        return LineShape(text, grammar.parse(text))
    except UnexpectedInput as error:
        return LineShape(text, salvage(text), explain(text, error))


def is_too_long(text: str) -> bool:
    if len(text) <= limits.LINE_CHARACTERS:
        return False
    return len(text) > limits.BLOCK_LIST_CHARACTERS or not _BLOCK_LIST.fullmatch(text)


def _past_limits(text: str, key: bytes) -> Mistake | None:
    if is_too_long(text):
        return Mistake(0, 80, limits.LONG_LINE)
    if b"0" * limits.NUMBER_DIGITS in key:
        return Mistake(0, 80, f"mir-ls reads numbers of under {limits.NUMBER_DIGITS:,} digits")
    return None

"""Parses one line of a body.

Compiler output rarely repeats a line, but often its shape: the line with every digit turned to 0.
lark therefore sees one line of each shape, and the others are sliced at the same columns.

Guarded by tests/syntax/test_line.py, which compares this with parsing every line afresh.
"""

import re

from lark import UnexpectedInput

from mir_analysis import limits
from mir_analysis.syntax import grammar
from mir_analysis.syntax.expectations import explain
from mir_analysis.syntax.nodes import Line, Mistake
from mir_analysis.syntax.salvage import salvage
from mir_analysis.syntax.templates import Template
from mir_analysis.text import has_content

NOTHING = Line()

_REMEMBERED_SHAPES = 20_000
_ZEROED = str.maketrans("123456789", "0" * 9)
_FALSE_HEX = re.compile(r"[1-9][xX]")
_shapes: dict[str, tuple[Template, ...]] = {}


def parse_line(text: str) -> Line:
    """A `#` line is YAML's business, and gives nothing here, like a `;` comment."""
    if not has_content(text):
        return NOTHING
    shape = text.translate(_ZEROED)
    if len(text) > limits.NUMBER_DIGITS and (mistake := _past_limits(shape)):
        return Line((), mistake)
    if ("0x" in shape or "0X" in shape) and _FALSE_HEX.search(text):
        shape = text
    templates = _shapes.get(shape)
    if templates is None:
        try:
            templates = grammar.parse(text)
        except UnexpectedInput as error:
            return Line(salvage(text), explain(text, error))
        if len(_shapes) > _REMEMBERED_SHAPES:
            _shapes.clear()
        _shapes[shape] = templates
    return Line(tuple([template(text) for template in templates]))


def _past_limits(shape: str) -> Mistake | None:
    if len(shape) > limits.LINE_CHARACTERS:
        return Mistake(0, 80, f"mir-ls reads lines of up to {limits.LINE_CHARACTERS:,} characters")
    if (start := shape.find("0" * limits.NUMBER_DIGITS)) >= 0:
        message = f"mir-ls reads numbers of under {limits.NUMBER_DIGITS:,} digits"
        return Mistake(start, start + limits.NUMBER_DIGITS, message)
    return None

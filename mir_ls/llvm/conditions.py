"""Whether lit skips a test for its REQUIRES and UNSUPPORTED lines.

Only the suite's configuration knows most features, so an expression may be true, false or unknown.

Guarded by tests/lsp/test_run_lens.py.
"""

import ast
import re

from mir_ls.llvm.directives import Directive
from mir_ls.llvm.llc import Llc

_FEATURE = re.compile(r"(?:[-+=.\w]|\{\{.+?\}\})++")
_OPERATORS = {"&&": " and ", "||": " or ", "!": " not "}


def skips(condition: Directive, llc: Llc) -> bool | None:
    """None if that depends on a feature that mir-ls cannot know."""
    features = {"true": True, "asserts": llc.has_assertions}
    # A comma stands for `&&` in REQUIRES, and for `||` in UNSUPPORTED.
    values = [_value(term, features) for term in condition.terms if term]
    if condition.keyword == "REQUIRES:":
        values = [_negated(value) for value in values]
    return _any(values)


def _value(expression: str, features: dict[str, bool | None]) -> bool | None:
    """lit's operators bind as Python's do, so Python's parser reads the expression."""
    text = _FEATURE.sub(lambda feature: f" {features.get(feature[0])} ", expression)
    for operator, word in _OPERATORS.items():
        text = text.replace(operator, word)
    try:
        return _evaluated(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _evaluated(node: ast.expr) -> bool | None:
    match node:
        case ast.Constant(bool(value)):
            return value
        case ast.UnaryOp(ast.Not(), operand):
            return _negated(_evaluated(operand))
        case ast.BoolOp(ast.Or(), operands):
            return _any([_evaluated(operand) for operand in operands])
        case ast.BoolOp(ast.And(), operands):
            return _negated(_any([_negated(_evaluated(operand)) for operand in operands]))
    return None


def _any(values: list[bool | None]) -> bool | None:
    if True in values:
        return True
    return None if None in values else False


def _negated(value: bool | None) -> bool | None:
    return None if value is None else not value

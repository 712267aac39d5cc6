"""Matches a FileCheck pattern against a line, closely enough to tell a number from a name.

The file's own regular expressions are never run, since one could take any time. A run of digits
is understood, and anything else in `{{ }}` or `[[ ]]` matches any text.

Guarded by tests/lsp/test_rename.py.
"""

import re

_BLOCK = re.compile(r"\{\{(.{0,200}?)\}\}(?!\})|\[\[(.{0,200}?)\]\](?!\])")
_DIGITS = re.compile(r"(%?)\[[0-9-]+\]([+*]?)([^|]*)")


class CheckPattern:
    def __init__(self, text: str) -> None:
        text = " ".join(text.replace("[[:digit:]]", "[0-9]").split())
        #: Regular expressions that must match in this order, with any text between them.
        self._parts = [""]
        end = 0
        for block in _BLOCK.finditer(text):
            self._parts[-1] += re.escape(text[end : block.start()])
            self._add(block[1] or _expression_of_variable(block[2] or ""))
            end = block.end()
        self._parts[-1] += re.escape(text[end:])

    def matches(self, line: str) -> bool:
        """`line` has single spaces."""
        start = 0
        for part in self._parts:
            if not (found := re.compile(part).search(line, start)):
                return False
            start = found.end()
        return True

    def _add(self, expression: str) -> None:
        digits = _DIGITS.fullmatch(expression)
        if digits:
            sigil, repeat = digits[1], digits[2]
            self._parts[-1] += f"{sigil}[0-9]{repeat}+" if repeat else f"{sigil}[0-9]"
        if not digits or digits[3]:
            self._parts.append("")


def _expression_of_variable(text: str) -> str:
    """Of what stands in `[[ ]]`. It is empty for a use of a string variable."""
    return "[0-9]+" if text.startswith("#") else text.partition(":")[2]

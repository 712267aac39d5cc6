"""Tokens of a YAML field, from two sources that agree wherever both apply.

`common_tokens` knows only what llc itself writes. It spares most files the import of PyYAML,
which takes longer than reading all of their fields. It gives an ERROR for any other word or
string and goes on, so completion uses it on half-typed text. `all_tokens` is PyYAML's scanner.

Guarded by tests/syntax/test_yaml_parser.py.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mir_analysis import limits

PLAIN = "plain"
QUOTED = "quoted"
BLOCK = "block"
ERROR = "error"


class YamlToken(NamedTuple):
    """`kind` is punctuation or a constant above. An ERROR's `text` says what is wrong."""

    kind: str
    row: int
    start: int
    end: int
    text: str = ""


_COMMON = re.compile(
    r"""[ ]*+(?:
      (?P<plain>(?:[\w$.]|-(?=\d))[\w$.-]*+(?=[ ,\]}]|:[ ]|:?$))
    | (?P<mark>[\[\]{},]|[-:](?=[ ]|$))
    | (?P<quoted>'[^']*+'(?!'))
    | (?<![^ ])\#.* | $
    | (?P<other>'[^']*+'? | "[^"]*+"? | [\w$.-]++ | .)
    )""",
    re.VERBOSE,
)

# PyYAML refuses these, or breaks lines at them. LLVM does neither.
_AWKWARD = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")

_SCANNER_ERRORS = {
    "while scanning a simple key": "expected 'key: value' here",
    "while scanning a quoted scalar": "this string has no closing quote",
    "while scanning for the next token": "a value that starts with this character needs quotes",
}


def common_tokens(text: str, first_row: int) -> Iterator[YamlToken]:
    for row, line in enumerate(text.split("\n"), first_row):
        for match in _COMMON.finditer(line):
            kind = match.lastgroup
            if kind is None:
                break
            start, end = match.span(kind)
            if kind == PLAIN:
                yield YamlToken(PLAIN, row, start, end, match[kind])
            elif kind == QUOTED:
                yield YamlToken(QUOTED, row, start, end, match[kind][1:-1])
            else:
                yield YamlToken(match[kind] if kind == "mark" else ERROR, row, start, end)


def all_tokens(text: str, first_row: int) -> Iterator[YamlToken]:
    import yaml

    text = _AWKWARD.sub("\ufffd", text.replace("\t", " "))
    lines = text.split("\n")
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    marks = {
        yaml.BlockEntryToken: "-",
        yaml.ValueToken: ":",
        yaml.FlowEntryToken: ",",
        yaml.FlowSequenceStartToken: "[",
        yaml.FlowSequenceEndToken: "]",
        yaml.FlowMappingStartToken: "{",
        yaml.FlowMappingEndToken: "}",
    }
    try:
        for token in yaml.scan(text, loader):
            row, start = token.start_mark.line, token.start_mark.column
            end = token.end_mark.column if token.end_mark.line == row else len(lines[row])
            if isinstance(token, yaml.ScalarToken):
                kind = PLAIN if token.plain else BLOCK if token.style in ("|", ">") else QUOTED
                yield YamlToken(kind, first_row + row, start, end, token.value)
            elif isinstance(token, yaml.AliasToken):
                message = "LLVM does not follow YAML aliases; write the value out"
                yield YamlToken(ERROR, first_row + row, start, end, message)
            elif type(token) in marks:
                yield YamlToken(marks[type(token)], first_row + row, start, end)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        row, start = (min(mark.line, len(lines) - 1), mark.column) if mark else (0, 0)
        fallback = f"this is not valid YAML: {error.problem}"
        message = _SCANNER_ERRORS.get(error.context or "", fallback)
        if (error.problem or "").startswith("mapping values"):
            message = "a key cannot stand here; check this line's indentation and spaces"
        elif "nesting depth" in (error.problem or ""):
            message = limits.DEEP_YAML
        yield YamlToken(ERROR, first_row + row, start, max(start + 1, len(lines[row])), message)

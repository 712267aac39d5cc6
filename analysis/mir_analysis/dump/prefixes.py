"""The prefix that a log, lit or a mail puts on each line of a dump or of a body.

No list of prefixes is kept. What stands before a line that is plainly llc's is the prefix, and
other lines have it if they differ from it only in numbers and spacing.

Invariant: every line keeps its number and every name its columns.

Guarded by tests/dump/test_pasted.py.
"""

import re
from collections import Counter

from mir_analysis.dump.marks import HEADING, REPORT
from mir_analysis.text import BOM

#: How many lines below a heading are searched for its prefix.
LINES_BELOW_HEADING = 2

_LONGEST = 200
_REGISTER = r"(?:(?:undef|dead|renamable|early-clobber) )*+[%$][\w.:]++(?:\([^()]*+\))?"
#: A block's label, or an instruction with results. A slot index may stand before either.
STATEMENT = re.compile(
    r"(?<![\w%$.])(?:[0-9]++B\s++)?"
    rf"(?:bb\.[0-9]++[^:]*+:\s*+(?:;|$)|{_REGISTER}(?:, {_REGISTER})*+ = [-a-z ]*+[a-z0-9]*+[A-Z])"
)
_CHECK = re.compile(r"\s*+[#;]++\s*+[A-Z][-\w]*+:")
_COMMENT = re.compile(r"[\s#;]*+")
_PIECE = re.compile(r"([0-9]++)|(\S)")


def without_prefixes(lines: list[str], at_headings: dict[int, str]) -> list[str]:
    """With spaces in the place of each prefix. What others wrote in between is blanked too."""
    starts = at_headings or {0: _of_statements([_line(lines, 0), *lines[1:]])}
    return bare_rows(lines, range(len(lines)), starts)


def bare_rows(lines: list[str], rows: range, starts: dict[int, str]) -> list[str]:
    """`starts` has the pattern that holds from each line on. The first holds above it too."""
    above = (starts[number] for number in reversed(starts) if number <= rows.start)
    pattern, bare_lines = next(above, next(iter(starts.values()))), []
    for number in rows:
        text, pattern = _line(lines, number), starts.get(number, pattern)
        if not pattern:
            bare_lines.append(text)
        elif prefix := re.match(pattern, text):
            bare_lines.append(" " * prefix.end() + text[prefix.end() :])
        else:
            # Code with another prefix is better reported than silently left out.
            bare_lines.append(text if find_statement(text) else " " * len(text))
    return bare_lines


def find_statement(text: str) -> re.Match[str] | None:
    return STATEMENT.search(text[: 2 * _LONGEST])


def is_prefix(text: str) -> bool:
    """Indentation, a comment's mark and FileCheck's `CHECK:` are none."""
    return not (_COMMENT.fullmatch(text) or _CHECK.match(text))


def patterns_at_headings(lines: list[str], rows: range) -> dict[int, str]:
    """The pattern that holds from each dump or report on, for those that start in these rows."""
    starts = {}
    for number in [row for row in rows if "achine code" in lines[row]]:
        text = _line(lines, number)
        for mark in (HEADING, REPORT):
            prefix, found, _ = text.partition(mark)
            if not found or len(prefix) > _LONGEST or _CHECK.match(prefix):
                continue
            # A sentence that quotes a heading has no second line like it.
            pattern, following = (
                pattern_of(prefix),
                lines[number + 1 : number + 1 + LINES_BELOW_HEADING],
            )
            if not pattern or any(re.match(pattern, line) for line in following):
                starts[number] = pattern
    return starts


def _line(lines: list[str], number: int) -> str:
    return lines[number] if number else lines[0].replace(BOM, " ")


def _of_statements(lines: list[str]) -> str:
    """The commonest pattern. Code that is commented out stays so."""
    prefixes = (text[: found.start()] for text in lines if (found := find_statement(text)))
    counts = Counter(pattern_of(prefix) if is_prefix(prefix) else "" for prefix in prefixes)
    pattern = max(counts, key=counts.__getitem__, default="")
    is_repeated = sum(1 for text in lines if re.match(pattern, text)) > 1
    return pattern if is_repeated else ""


def pattern_of(prefix: str) -> str:
    pieces = ("[0-9]++" if number else re.escape(other) for number, other in _PIECE.findall(prefix))
    return "".join(rf"\s*+{piece}" for piece in pieces)

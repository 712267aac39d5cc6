"""Finds bodies, or parts of bodies, that were pasted with no YAML and no heading around them.

They are read as dumps are, since either printer's spelling may have been copied.

Guarded by tests/dump/test_pasted.py.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from mir_analysis.dump.fields import fields_of
from mir_analysis.dump.outline import SAMPLE_LINES, Dump
from mir_analysis.dump.prefixes import STATEMENT
from mir_analysis.dump.spelling import LABEL, in_place, indent_of
from mir_analysis.syntax.body import Body
from mir_analysis.syntax.outline import BAD_DOCUMENT, Outline
from mir_analysis.target.tables import Target
from mir_analysis.text import Span

_NO_YAML = "llc does not load a body with no YAML around it; `mir-ls convert` makes a file of it"
_FLAGS = r"(?:[a-z][-a-z]*+ )*+"
# A word of prose may start with a capital too, so an opcode needs an operand or a second capital.
_WITH_REGISTER = re.compile(rf"{_FLAGS}\w*?[A-Z]\w*+ (?:-?[0-9]++, )*+{_FLAGS}[%$]\w")
_OTHER_CODE = re.compile(
    rf"(?:liveins|successors): [%$]|\}}\s*+$"
    rf"|{_FLAGS}[a-z0-9]*+[A-Z][a-z0-9]*+[A-Z_]\w*+(?:\s*+$| [-0-9@&]| csr_| target-flags)"
)


def fragment_outline(
    lines: list[str], choose: Callable[[list[str]], Target | None], *, is_refused: bool
) -> Outline | None:
    """None if there is no body. `is_refused` says that llc would not load the text as YAML."""
    extents = list(_extents(lines))
    if not extents:
        return None
    rows = islice((row for extent in extents for row in extent), SAMPLE_LINES)
    target = choose([in_place(lines[row], None) for row in rows])
    found = Outline()
    for count, extent in enumerate(extents, 1):
        name = "pasted" if len(extents) == 1 else f"pasted{count}"
        found.sections.append(_fragment(name, lines, extent, target))
        found.sections[-1].file = found.files[0]
    if is_refused:
        first = lines[extents[0].start]
        span = Span(None, extents[0].start, indent_of(first), len(first.rstrip()))
        found.problems.append(BAD_DOCUMENT.at(span, _NO_YAML))
    return found


def _extents(lines: list[str]) -> Iterator[range]:
    """From a body's first line of code to its last. A label that comes again starts the next."""
    rows: list[int] = []
    labels: set[str] = set()
    is_certain = is_ir = False
    for row, line in enumerate(lines):
        text = line[indent_of(line) :][:400]
        # A whole file that is quoted has its IR between two of YAML's markers.
        if text.startswith(("---", "...")):
            is_ir = text.rstrip() == "--- |"
        if is_ir:
            continue
        if label := LABEL.match(text):
            if label[0] in labels and is_certain:
                yield range(rows[0], rows[-1] + 1)
                rows, labels, is_certain = [], set(), False
            labels.add(label[0])
        if STATEMENT.match(text) or _WITH_REGISTER.match(text):
            is_certain = True
            rows.append(row)
        elif _OTHER_CODE.match(text):
            rows.append(row)
    if is_certain:
        yield range(rows[0], rows[-1] + 1)


def _fragment(name: str, lines: list[str], extent: range, target: Target | None) -> Dump:
    body = lines[extent.start : extent.stop]
    made = fields_of(["TracksLiveness"], [], "\n".join(body), target)
    # As in a file that does not say, the code shows whether it is in SSA form.
    del made["isSSA"]
    return Dump(
        extent.start,
        indent=0,
        rows={"name": 0, "body": -1},
        fields={"name": f"name: {name}"} | {key: each.text for key, each in made.items()},
        body=Body([in_place(line, target) for line in body]),
        is_dump=True,
        is_fragment=True,
        origins={"name": (0,)} | {key: each.rows for key, each in made.items()},
    )

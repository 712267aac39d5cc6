"""Splits llc's output into the machine functions that it dumps. All other text is passed over.

Invariant: a body has a line for each line of the dump, with every name in the same columns, so
the features of a `.mir` file work on a dump unchanged.

Guarded by tests/dump/.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from mir_analysis.cancel import checkpoint
from mir_analysis.dump.fields import fields_of, quoted
from mir_analysis.dump.marks import HEADING, bare
from mir_analysis.dump.spelling import LABEL, in_place, indent_of
from mir_analysis.syntax.body import Body
from mir_analysis.syntax.line import parse_line
from mir_analysis.syntax.nodes import Instruction
from mir_analysis.syntax.outline import Outline, Section
from mir_analysis.target.tables import Target
from mir_analysis.text import has_content

#: Why a feature that rewrites or allocates a function leaves this one alone.
NOT_MIR = "it is a dump, which must be converted first"
SAMPLE_LINES = 2000

_PREDECESSORS = "; predecessors:"
_TITLE = re.compile(r"(?:# )?(?:\*\*\* IR Dump |(?=After |Before ))(.*)")
_LINES_TO_TITLE = 2


@dataclass
class Dump(Section):
    """`title` is such as "After Greedy Register Allocator (greedy)", or empty."""

    title: str = ""


def dump_outline(lines: list[str], choose: Callable[[list[str]], Target | None]) -> Outline:
    """`choose` gives the target, from a sample of the instructions."""
    extents = list(_extents(lines))
    bodies = (lines[line] for _, start, end in extents for line in range(start, end))
    target = choose([in_place(line, None) for line in islice(bodies, SAMPLE_LINES)])
    found = Outline([_dump(lines, extent, target) for extent in extents])
    for section in found.sections:
        section.file = found.files[0]
    return found


def falls_off_its_end(block: list[str], target: Target | None) -> bool:
    """Whether a block of MIR lists no successor, though llc's parser would infer the next block."""
    texts = list(filter(has_content, block))
    if any(text.lstrip().startswith("successors:") for text in texts[:3]):
        return False
    last = parse_line(texts[-1]).statements if texts else ()
    names = [each.opcode for each in last if isinstance(each, Instruction)]
    opcode = target.opcode(names[-1]) if target and names else None
    return not (opcode and opcode.is_barrier)


def _extents(lines: list[str]) -> Iterator[tuple[int, int, int]]:
    """Of each dump: the line of its heading, of its first block, and after its last."""
    heading = start = None
    for number, line in enumerate([*lines, "# End"]):
        text = bare(line)
        if heading is not None and text.startswith(("# ", "***")):
            yield heading, number if start is None else start, number
            heading = start = None
        if text.startswith(HEADING):
            heading = number
        elif heading is not None and start is None and LABEL.match(line, indent_of(line)):
            start = number


def _dump(lines: list[str], extent: tuple[int, int, int], target: Target | None) -> Dump:
    checkpoint()
    heading, start, end = extent
    column = lines[heading].index(HEADING) + len(HEADING)
    name, colon, properties = lines[heading][column:].rstrip().rpartition(":")
    name = name if colon else properties
    body = lines[start:end]
    words = properties.replace(",", " ").split()
    made = fields_of(words, lines[heading + 1 : start], "\n".join(body), target)
    fields = {"name": "name:".ljust(column - 1) + quoted(name)}
    title_line, title = _title(lines, heading)
    return Dump(
        heading,
        indent=0,
        rows={"name": 0, "body": start - heading - 1},
        fields=fields | {key: each.text for key, each in made.items()},
        body=Body(_body(body, target)),
        is_dump=True,
        title=title,
        title_distance=heading - title_line,
        origins={key: each.rows for key, each in made.items()},
    )


def _body(lines: list[str], target: Target | None) -> list[str]:
    texts = [in_place(line, target) for line in lines]
    labels = [row for row, text in enumerate(texts) if text.lstrip().startswith("bb.")]
    for first, last in pairwise(labels):
        spare = texts[first + 1]
        if _PREDECESSORS in spare and falls_off_its_end(texts[first:last], target):
            texts[first + 1] = spare.partition(";")[0] + "successors:"
    return texts


def _title(lines: list[str], heading: int) -> tuple[int, str]:
    """With its line. A verifier's dump may have live intervals between title and heading."""
    above = heading
    if above and "** MACHINEINSTRS **" in lines[above - 1]:
        marks = (n for n in reversed(range(above - 1)) if bare(lines[n]).startswith(("#", "*")))
        above = next(marks, 0)
    for line in reversed(range(max(0, above - _LINES_TO_TITLE), above)):
        if found := _TITLE.match(bare(lines[line])):
            return line, found[1].rstrip(":* ")
    return heading, ""

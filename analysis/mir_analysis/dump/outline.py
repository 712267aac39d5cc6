"""Splits llc's output into the machine functions that it dumps. All other text is passed over.

Invariant: a body has a line for each line of the dump, with every name in the same columns, so
the features of a `.mir` file work on a dump unchanged.

Guarded by tests/dump/.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import NamedTuple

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
#: How far above its heading a dump's title may be.
LINES_TO_TITLE = 2

_PREDECESSORS = "; predecessors:"
_TITLE = re.compile(r"(?:# )?(?:\*\*\* IR Dump |(?=After |Before ))(.*)")


@dataclass(eq=False)
class Dump(Section):
    """`title` is such as "After Greedy Register Allocator (greedy)", or empty."""

    title: str = ""

    @property
    def extent(self) -> "DumpExtent":
        return DumpExtent(self.line, self.body_line, self.body_line + len(self.body.texts))


class DumpExtent(NamedTuple):
    """The line of a dump's heading, that of its first block, and the one after its last."""

    heading: int
    start: int
    end: int


@dataclass
class DumpOutline(Outline):
    """Has what is needed to read a part of the text again."""

    #: The pattern of the prefix that the lines have, from each heading on.
    patterns: dict[int, str] = field(default_factory=dict)
    #: The instructions from which the target was chosen, as printed.
    sample: list[str] = field(default_factory=list)
    target: Target | None = None
    #: Whether some line looks like a part of a `.mir` file.
    has_yaml: bool = False
    #: Each line of the body that was read last, as MIR. The next pass or edit leaves most alone.
    respelt: dict[str, str] = field(default_factory=dict)


def dump_outline(
    lines: list[str], patterns: dict[int, str], choose: Callable[[list[str]], Target | None]
) -> DumpOutline:
    """`lines` have no prefixes. `choose` gives the target, from a sample of the instructions."""
    extents = list(dump_extents(lines, range(len(lines))))
    found = DumpOutline(patterns=patterns, sample=sample_of(lines, extents))
    found.target = choose([in_place(line, None) for line in found.sample])
    for extent in extents:
        checkpoint()
        found.sections.append(read_dump(lines, extent, found))
    return found


def sample_of(lines: list[str], extents: Iterable[DumpExtent]) -> list[str]:
    bodies = (lines[line] for _, start, end in extents for line in range(start, end))
    return list(islice(bodies, SAMPLE_LINES))


def falls_off_its_end(block: list[str], target: Target | None) -> bool:
    """Whether a block of MIR lists no successor, though llc's parser would infer the next block."""
    texts = list(filter(has_content, block))
    if any(text.lstrip().startswith("successors:") for text in texts[:3]):
        return False
    last = parse_line(texts[-1]).statements if texts else ()
    names = [each.opcode for each in last if isinstance(each, Instruction)]
    opcode = target.opcode(names[-1]) if target and names else None
    return not (opcode and opcode.is_barrier)


def dump_extents(lines: list[str], rows: range) -> Iterator[DumpExtent]:
    """Of the dumps in these rows."""
    marks = [row for row in rows if "# " in lines[row] or "***" in lines[row]]
    marks = [row for row in marks if bare(lines[row]).startswith(("# ", "***"))]
    for heading, end in pairwise([*marks, rows.stop]):
        if bare(lines[heading]).startswith(HEADING):
            below = range(heading + 1, end)
            labels = (row for row in below if LABEL.match(lines[row], indent_of(lines[row])))
            yield DumpExtent(heading, next(labels, end), end)


def read_dump(lines: list[str], extent: DumpExtent, found: DumpOutline) -> Dump:
    target = found.target
    heading, start, end = extent
    column = lines[heading].index(HEADING) + len(HEADING)
    name, colon, properties = lines[heading][column:].rstrip().rpartition(":")
    name = name if colon else properties
    body = lines[start:end]
    words = properties.replace(",", " ").split()
    made = fields_of(words, lines[heading + 1 : start], "\n".join(body), target)
    known = found.respelt
    found.respelt = {line: known.get(line) or in_place(line, target) for line in body}
    fields = {"name": "name:".ljust(column - 1) + quoted(name)}
    title_line, title = title_of(lines, heading)
    return Dump(
        heading,
        indent=0,
        rows={"name": 0, "body": start - heading - 1},
        fields=fields | {key: each.text for key, each in made.items()},
        body=Body(_with_empty_successors([found.respelt[line] for line in body], target)),
        is_dump=True,
        file=found.files[0],
        title=title,
        title_distance=heading - title_line,
        origins={key: each.rows for key, each in made.items()},
    )


def _with_empty_successors(texts: list[str], target: Target | None) -> list[str]:
    """Writes `successors:` on a spare line of each block for which MIR would infer one."""
    labels = [row for row, text in enumerate(texts) if text.lstrip().startswith("bb.")]
    for first, last in pairwise(labels):
        spare = texts[first + 1]
        if _PREDECESSORS in spare and falls_off_its_end(texts[first:last], target):
            texts[first + 1] = spare.partition(";")[0] + "successors:"
    return texts


def title_of(lines: list[str], heading: int) -> tuple[int, str]:
    """With its line. A verifier's dump may have live intervals between title and heading."""
    above = heading
    if above and "** MACHINEINSTRS **" in lines[above - 1]:
        marks = (n for n in reversed(range(above - 1)) if bare(lines[n]).startswith(("#", "*")))
        above = next(marks, 0)
    for line in reversed(range(max(0, above - LINES_TO_TITLE), above)):
        if found := _TITLE.match(bare(lines[line])):
            return line, found[1].rstrip(":* ")
    return heading, ""

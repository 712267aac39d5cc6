"""The verifier's "Bad machine code" reports."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from mir_analysis.dump.marks import REPORT, bare

_DETAIL = re.compile(r"- ([a-z. ]{1,20}?)(?: ([0-9]{1,9}))?:\s*+(.*)")
_AFTER_A_REPORT = ("#", "***", "LLVM ERROR")
_MOST_LINES = 40


class Report(NamedTuple):
    """One report, read from a pasted dump or from the output of a run of llc.

    `details` maps the label of a line such as `- function: f` to its text. `remarks` are the
    lines without a label, such as "Expected a VGPR_32 register".
    """

    lines: range
    message: str
    details: dict[str, str]
    operand: int | None
    remarks: tuple[str, ...]

    @property
    def wording(self) -> tuple[object, ...]:
        """Equal for reports that read the same, as those on equal instructions do."""
        return self.message, *self.details.values(), self.operand, self.remarks


def reports(lines: list[str]) -> Iterator[Report]:
    for number, line in enumerate(lines):
        if REPORT in line and bare(line).startswith(REPORT):
            yield _report(lines, number)


def _report(lines: list[str], start: int) -> Report:
    details: dict[str, str] = {}
    operand, end = None, start + 1
    below = (line.strip() for line in lines[end : end + _MOST_LINES])
    texts = list(takewhile(lambda text: not text.startswith(_AFTER_A_REPORT), below))
    for number, line in enumerate(texts, end):
        if not line and "instruction" in details:
            break
        if found := _DETAIL.match(line):
            details.setdefault(found[1], found[3])
            operand = int(found[2]) if found[1] == "operand" and found[2] else operand
            end = number + 1
    message = lines[start].partition(REPORT)[2].rstrip().removesuffix("***").rstrip()
    remarks = tuple(text for text in takewhile(bool, texts) if not text.startswith("- "))
    return Report(range(start, end), message, details, operand, remarks)

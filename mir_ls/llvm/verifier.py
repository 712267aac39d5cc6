"""Finds the source line of each "Bad machine code" report.

A report has no line, and llc has renumbered its blocks and registers. But llc prints the function
first, in the source's order. So a report is looked up in that print, and its position there is its
position in the source, provided that the two blocks have the same opcodes.

Guarded by tests/llvm/test_verdict.py.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from mir_analysis.dump.marks import HEADING
from mir_analysis.dump.reports import Report, reports
from mir_analysis.snapshot import Document
from mir_analysis.text import Span
from mir_analysis.unit import Unit

_LABEL = re.compile(r"bb\.(\d+)")
_NO_INSTRUCTION = (";", "successors:", "liveins:", "}")
# In a report an instruction is printed with more classes, types and ties than in its function.
_DETAIL = re.compile(r"\([^()]*+\)|:\w++| \{$")
_TAIL = re.compile(r" :: |,? debug-location |;")
_MOST_NOTES = 3


class _PrintedFunction(NamedTuple):
    """A function as llc printed it. `banner` names the last pass, or is "" before any."""

    banner: str
    blocks: dict[str, list[str]]


def placed_reports(output: list[str], document: Document) -> Iterator[tuple[int, str]]:
    """The source line and the message of each report in llc's output."""
    units = {unit.name: unit for unit in document.units}
    for printed, found in _functions(output):
        counts, seen = Counter(report.wording for report in found), Counter[object]()
        for report in found:
            line, is_exact = 0, False
            if unit := units.get(report.details.get("function", "")):
                nth, count = seen[report.wording], counts[report.wording]
                line, is_exact = _place(document, unit, printed, report, nth, count)
            seen[report.wording] += 1
            yield line, _message(report, printed.banner, is_exact)


def _functions(output: list[str]) -> list[tuple[_PrintedFunction, list[Report]]]:
    """Each function that llc printed, with the reports that follow it."""
    report_at = {report.lines.start: report for report in reports(output)}
    found: list[tuple[_PrintedFunction, list[Report]]] = [(_PrintedFunction("", {}), [])]
    for index, line in enumerate(output):
        if line.startswith(HEADING):
            above = output[index - 1] if index else ""
            banner = (above[1:].strip() or "After a pass") if above.startswith("#") else ""
            below = (output[later] for later in range(index + 1, len(output)))
            found.append((_PrintedFunction(banner, _blocks(below)), []))
        elif index in report_at:
            found[-1][1].append(report_at[index])
    return found


def _blocks(lines: Iterator[str]) -> dict[str, list[str]]:
    blocks: dict[str, list[str]] = {}
    block: list[str] = []
    for line in takewhile(lambda line: not line.startswith("# "), lines):
        if label := _LABEL.match(line):
            block = blocks[label[1]] = []
        elif (text := line.strip()) and not text.startswith(_NO_INSTRUCTION):
            block.append(text)
    return blocks


def _place(
    document: Document, unit: Unit, printed: _PrintedFunction, report: Report, nth: int, count: int
) -> tuple[int, bool]:
    """The report's line, and whether that is the line of its instruction.

    The report is the `nth` of `count` that read the same.
    """
    instruction = report.details.get("instruction", "")
    label, blocks = _LABEL.search(report.details.get("basic block", "")), unit.function.blocks
    is_source = not printed.banner and len(printed.blocks) == len(blocks)
    if not (is_source and label and label[1] in printed.blocks):
        return unit.section.name_line, False
    index, texts = list(printed.blocks).index(label[1]), printed.blocks[label[1]]
    given = unit.machine.blocks[index].instructions
    wanted = _comparable_words(instruction)
    places = [place for place, text in enumerate(texts) if _comparable_words(text) == wanted]
    if len(places) > 1:
        accesses = _memory_operands(instruction)
        places = [place for place in places if _memory_operands(texts[place]) == accesses] or places
    # Equal instructions get one report each, in order.
    # If only some of them were reported, nothing says which.
    if (
        len(places) in (1, count)
        and len(given) == len(texts)
        and all(instr.opcode in text for instr, text in zip(given, texts, strict=True))
    ):
        return document.locate(given[places[nth % len(places)]].origin.span, unit).start.line, True
    chunk = unit.function.chunks[blocks[index].chunks.start]
    row = chunk.landmarks[0][0] if chunk.label else 0
    return document.locate(Span(chunk, row, 0, 0), unit).start.line, False


def _comparable_words(instruction: str) -> list[str]:
    return _DETAIL.sub("", _TAIL.split(instruction, maxsplit=1)[0]).split()


def _memory_operands(instruction: str) -> str:
    return instruction.partition(" :: ")[2].partition(";")[0].removesuffix(" {")


def _message(report: Report, banner: str, is_exact: bool) -> str:
    notes = []
    if not is_exact and (instruction := report.details.get("instruction")):
        notes.append(f"llc prints the instruction as `{instruction}`")
    if report.operand is not None:
        # llc may have renumbered a virtual register, so its name would mislead.
        operand = report.details["operand"]
        notes.append(f"operand {report.operand}" + ("" if "%" in operand else f": {operand}"))
    notes = [*notes, *report.remarks][:_MOST_NOTES]
    if banner:
        notes.append(banner)
    message = f"Bad machine code: {report.message}"
    return f"{message} ({'; '.join(notes)})" if notes else message

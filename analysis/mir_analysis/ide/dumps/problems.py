"""Which of our own checks mean something in a dump."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from mir_analysis.ide.dumps.reports import Placed
from mir_analysis.problems import Problem
from mir_analysis.snapshot import Document
from mir_analysis.unit import Unit
from mir_analysis.verify.control.physical import explain_reported_reads

_UNDEFINED_READ = "Using an undefined physical register"
_PHYSICAL = re.compile(r"\$\w+")

# A dump has no IR, and does not say which registers the function reserves.
_NOT_IN_DUMPS = frozenset(
    {"indentation", "undefined-in-ir", "undefined-physical-register", "yaml-unknown-key"}
)
# These may only mean that the rest of the function was not pasted.
_NOT_IN_FRAGMENTS = _NOT_IN_DUMPS | {
    "allocatable-live-in",
    "block-end",
    "call-frame",
    "extra-successor",
    "misplaced-line",
    "missing-class",
    "missing-type",
    "not-dominated",
    "not-live-out",
    "phi-inputs",
    "undefined-block",
    "undefined-object",
    "undefined-virtual-register",
    "unwritten-lanes",
}


def problems_in_dump(unit: Unit) -> list[Problem]:
    unsure = _NOT_IN_FRAGMENTS if unit.section.is_fragment else _NOT_IN_DUMPS
    return [p for p in unit.problems if p.code.name not in unsure and not p.is_misprint]


def explanations(document: Document, reports: Iterable[Placed]) -> Iterator[tuple[Unit, Problem]]:
    """Why the physical registers that llc reports have no value. Without its word for it, any of
    them might be reserved, and so need none."""
    reads: dict[Unit, set[tuple[int, str]]] = defaultdict(set)
    for report, ((line, start), (_, end)), _, unit in reports:
        if unit and report.message == _UNDEFINED_READ:
            names = _PHYSICAL.findall(document.lines[line][start:end])
            reads[unit].update((line, name) for name in names if len(names) == 1)
    for unit, places in reads.items():
        lines = {line for line, _ in places}
        for problem in explain_reported_reads(unit.facts, (name for _, name in places)):
            if document.locate(problem.span, unit).start.line in lines:
                yield unit, problem

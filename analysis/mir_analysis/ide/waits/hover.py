"""Hover on a wait: the accesses that it covers, and those that it leaves running."""

from collections.abc import Sequence

from mir_analysis.ide.markdown import Linker, paragraphs
from mir_analysis.ide.waits.results import RunningAccess
from mir_analysis.snapshot import Document
from mir_analysis.target.backend import backend_of
from mir_analysis.unit import Unit

_MOST_LISTED = 12


def describe_coverage(document: Document, unit: Unit, index: int, row: int, link: Linker) -> str:
    """For a row of the chunk with this index. Empty unless a wait stands there."""
    coverage = backend_of(unit.context.target).wait_coverage(unit.facts, index, row)
    if coverage is None:
        return ""

    def line_of(access: RunningAccess) -> int:
        return document.locate(access.span, unit).start.line + 1 if access.span else 0

    def item(access: RunningAccess) -> str:
        place = f"{link(access.span, f'line {line_of(access)}')}: " if access.span else ""
        return f"- {place}{access.description}"

    def listing(heading: str, accesses: Sequence[RunningAccess]) -> str:
        ordered = sorted(accesses, key=lambda access: (line_of(access), access.description))
        items = [item(access) for access in ordered[:_MOST_LISTED]]
        if len(ordered) > _MOST_LISTED:
            items.append(f"- and {len(ordered) - _MOST_LISTED} more")
        return paragraphs(f"**{heading}**", "\n".join(items)) if items else ""

    needless = "**Needless:** on every path, all that it waits for has already finished."
    return paragraphs(
        listing("Covers", coverage.covered) or needless,
        listing("Leaves running", coverage.left_running),
    )

"""llc's own registers, spills and occupancy for the lenses of a file that was saved.

Functions are compiled one after another, so that a file with hundreds costs the main thread one
function's work at a time. Where llc fails, the lens keeps the estimate and nothing is said.

Guarded by tests/lsp/test_llc_figures.py.
"""

import time
from contextlib import suppress

from mir_analysis.ide.allocation.report import refusal_for_errors
from mir_analysis.ide.allocation.view import is_allocatable
from mir_analysis.unit import Unit
from mir_ls.llvm.llc import Llc
from mir_ls.llvm.process import Failure
from mir_ls.llvm.usage import Comparison, comparison
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.llc.runs import Run, Runs


def measure(runs: Runs, buffer: Buffer) -> None:
    """No function is started later than the time limit of one run from now."""
    deadline = time.monotonic() + runs.server.settings.llc_seconds
    _measure_from(runs, buffer, 0, deadline)


def _measure_from(runs: Runs, buffer: Buffer, first: int, deadline: float) -> None:
    server = runs.server
    if not server.settings.allocation or time.monotonic() > deadline:
        return
    found = _next_function(buffer, first)
    if found is None:
        return
    index, unit, prepared = found

    def work(llc: Llc, seconds: float) -> str | None:
        with suppress(Failure):
            return prepared.summary(llc, seconds)
        return None

    def use(_: Llc, summary: str | None) -> None:
        if summary:
            if not buffer.llc_summaries:
                buffer.at_next_change.append(server.estimates.announce_soon)
            buffer.llc_summaries[unit] = summary
            server.estimates.announce_soon()
        elif buffer.llc_summaries.pop(unit, None):
            server.estimates.announce_soon()
        # This is a task of its own, because a request may interrupt it and it then starts again.
        server.protocol.scheduler.in_background((buffer.uri, __name__), go_on)

    def go_on() -> None:
        if is_wanted():
            _measure_from(runs, buffer, index + 1, deadline)

    title, is_wanted = f"Allocating {unit.name} with llc", buffer.stays_the_same()
    run = Run(title, buffer.document.release, work, use, is_asked=False, is_wanted=is_wanted)
    runs.start((buffer.uri, __name__), run)


def _next_function(buffer: Buffer, first: int) -> tuple[int, Unit, Comparison] | None:
    for index, unit in enumerate(buffer.document.units[first:], first):
        if is_allocatable(unit) and not refusal_for_errors(unit):
            with suppress(Failure):
                return index, unit, comparison(buffer.document, unit, is_asked=False)
    return None

"""Keeps an allocation estimate for each open function. The worker process makes them.

Guarded by tests/lsp/test_allocation.py.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from threading import Event, Timer

from mir_analysis.cancel import with_checkpoints
from mir_analysis.faults import contained
from mir_analysis.ide.allocation.report import refusal_for_errors
from mir_analysis.ide.allocation.view import Estimate, estimate_at, is_allocatable
from mir_analysis.ir.function import Function
from mir_analysis.regalloc.events import Refusal
from mir_analysis.snapshot import Document, Snapshot
from mir_analysis.unit import Unit
from mir_ls.lsp.scheduler import Scheduler
from mir_ls.worker import Job, JobFailed, Worker

# While the user types, an allocation would only be thrown away.
_SECONDS_TO_SETTLE = 0.15
_MORE_FOR_EACH_LINE = 20e-6
# Each announcement makes the editor ask for all lenses again, and a file may have hundreds.
_SECONDS_BETWEEN_ANNOUNCEMENTS = 0.2
# The lenses of a function take some tens of microseconds, and must leave most time for typing.
_MORE_FOR_EACH_FUNCTION = 1e-3


@dataclass(eq=False)
class _WantedEstimate:
    function: Function
    result: Estimate | Refusal | None
    cancelled: Event = field(default_factory=Event)


class Estimates:
    def __init__(
        self,
        scheduler: Scheduler,
        worker: Worker,
        announce: Callable[[], None],
        report: Callable[[Exception], None],
    ) -> None:
        self._scheduler, self._worker = scheduler, worker
        self._announce, self._report = announce, report
        self._wanted: dict[str, dict[Unit, _WantedEstimate]] = {}
        self._is_announcement_due = False

    def of(self, uri: str, unit: Unit) -> Estimate | Refusal | None:
        """None unless there is a result for the function as it is now."""
        wanted = self._wanted.get(uri, {}).get(unit)
        return wanted.result if wanted and wanted.function is unit.function else None

    def covers(self, uri: str, unit: Unit) -> bool:
        """Whether the function has a result, or had one or was to get one when last seen."""
        return unit in self._wanted.get(uri, {})

    def update(self, uri: str, document: Document) -> None:
        """Allocates the functions that have changed, the shortest first."""
        allocatable = []
        for index, unit in enumerate(with_checkpoints(document.units)):
            with contained():
                if is_allocatable(unit):
                    allocatable.append((index, unit, refusal_for_errors(unit)))
        allocatable.sort(key=lambda entry: len(entry[1].section.body.texts))
        old, new, snapshot = self._wanted.get(uri, {}), {}, None
        for index, unit, refusal in allocatable:
            if unit in old and old[unit].function is unit.function:
                new[unit] = old.pop(unit)
                continue
            new[unit] = _WantedEstimate(unit.function, refusal)
            if refusal:
                self.announce_soon()
            else:
                snapshot = snapshot or document.snapshot()
                self._submit(new[unit], snapshot, index, len(unit.section.body.texts))
        if any(unit in old and unit not in new for unit in document.units):
            # No result will come, but the editor still shows the function's lens.
            self.announce_soon()
        self.forget(uri)
        if new:
            self._wanted[uri] = new

    def forget(self, uri: str) -> None:
        for wanted in self._wanted.pop(uri, {}).values():
            wanted.cancelled.set()

    def _submit(self, wanted: _WantedEstimate, snapshot: Snapshot, index: int, lines: int) -> None:
        def done(result: Estimate | Refusal | JobFailed) -> None:
            self._scheduler.submit(partial(self._receive, wanted, result), keeps_text=True)

        start = time.monotonic() + _SECONDS_TO_SETTLE + _MORE_FOR_EACH_LINE * lines
        compute = partial(estimate_at, index)
        self._worker.submit(Job(snapshot, compute, done, start, wanted.cancelled))

    def _receive(self, wanted: _WantedEstimate, result: Estimate | Refusal | JobFailed) -> None:
        if wanted.cancelled.is_set():
            return
        if isinstance(result, JobFailed):
            self._report(result)
            result = Refusal("mir-ls hit a bug of its own")
        wanted.result = result
        self.announce_soon()

    def announce_soon(self) -> None:
        """Has the editor ask for the lenses again."""
        if self._is_announcement_due:
            return
        self._is_announcement_due = True
        submit = partial(self._scheduler.submit, self._announce_now, keeps_text=True)
        functions = sum(map(len, self._wanted.values()))
        timer = Timer(_SECONDS_BETWEEN_ANNOUNCEMENTS + _MORE_FOR_EACH_FUNCTION * functions, submit)
        timer.daemon = True
        timer.start()

    def _announce_now(self) -> None:
        self._is_announcement_due = False
        self._announce()

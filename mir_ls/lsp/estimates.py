"""Allocates functions on a thread of its own, which runs only while the worker has nothing to do.

An allocation cannot be resumed from caches as the worker's jobs are, so at each checkpoint the
thread waits for the worker instead. It reads only immutable functions, and its results reach the
worker as tasks.

Guarded by tests/lsp/test_allocation.py.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from threading import Thread

from mir_analysis.cancel import Cancelled, checkpoint, interruptible
from mir_analysis.faults import contained
from mir_analysis.ide.allocation.report import refusal_for_errors
from mir_analysis.ide.allocation.view import Estimate, is_allocatable
from mir_analysis.ir.function import Function
from mir_analysis.regalloc.events import Refusal
from mir_analysis.unit import Unit
from mir_ls.lsp.scheduler import Scheduler

# While the user types, an allocation would only be thrown away.
_SECONDS_TO_SETTLE = 0.15
_MORE_FOR_EACH_LINE = 20e-6
# Each delivery makes the editor ask for all lenses again, and a file may have hundreds.
_SECONDS_BETWEEN_DELIVERIES = 0.25


@dataclass(eq=False)
class _Job:
    function: Function
    not_before: float
    is_wanted: bool = True
    result: Estimate | Refusal | None = None


_Finished = list[tuple[_Job, Estimate | Exception]]


class Estimates:
    def __init__(
        self,
        scheduler: Scheduler,
        announce: Callable[[], None],
        report: Callable[[Exception], None],
    ) -> None:
        self._scheduler, self._announce, self._report = scheduler, announce, report
        self._jobs: dict[str, dict[Unit, _Job]] = {}
        self._queue: SimpleQueue[_Job] = SimpleQueue()
        self._finished: _Finished = []
        self._delivered_at = 0.0
        Thread(target=self._run, name="allocator", daemon=True).start()

    # On the worker's thread.

    @property
    def is_busy(self) -> bool:
        return any(job.result is None for jobs in self._jobs.values() for job in jobs.values())

    def of(self, uri: str, unit: Unit) -> Estimate | Refusal | None:
        """None unless there is a result for the function as it is now."""
        job = self._jobs.get(uri, {}).get(unit)
        return job.result if job and job.function is unit.function else None

    def covers(self, uri: str, unit: Unit) -> bool:
        """Whether the function has a result, or had one or was to get one when last seen."""
        return unit in self._jobs.get(uri, {})

    def want(self, uri: str, units: list[Unit]) -> None:
        """These are now all of a buffer's functions. Work on any others is abandoned."""
        wanted = {}
        for unit in units:
            with contained():
                if is_allocatable(unit):
                    wanted[unit] = refusal_for_errors(unit)
        old, new = self._jobs.pop(uri, {}), {}
        for unit in sorted(wanted, key=lambda unit: len(unit.section.body.texts)):
            if unit in old and old[unit].function is unit.function:
                new[unit] = old.pop(unit)
            else:
                wait = _SECONDS_TO_SETTLE + _MORE_FOR_EACH_LINE * len(unit.section.body.texts)
                new[unit] = _Job(unit.function, time.monotonic() + wait)
                self._queue.put(new[unit])
                if refusal := wanted[unit]:
                    new[unit].result = refusal
        for job in old.values():
            job.is_wanted = False
        if new:
            self._jobs[uri] = new
        if any(unit in old and unit not in new for unit in units):
            # No result will come, but the editor still shows the function's lens.
            self._announce()

    def _receive(self, finished: _Finished) -> None:
        wanted = [(job, result) for job, result in finished if job.is_wanted]
        for job, result in wanted:
            if isinstance(result, Estimate | Refusal):
                job.result = result
            else:
                job.result = Refusal("mir-ls hit a bug of its own")
                self._report(result)
        if wanted:
            self._announce()

    # On the allocator's thread.

    def _run(self) -> None:
        while True:
            self._allocate(self._queue.get())
            if self._queue.empty():
                self._deliver()

    def _allocate(self, job: _Job) -> None:
        if job.is_wanted:
            time.sleep(max(0, job.not_before - time.monotonic()))
        with suppress(Cancelled), interruptible(partial(self._should_stop, job)):
            checkpoint()
            try:
                result: Estimate | Exception = job.result or Estimate(job.function)
            except Refusal as refusal:
                # Its traceback would keep all of the allocator's state alive.
                result = Refusal(str(refusal), refusal.row)
            except Exception as error:
                result = error
            self._finished.append((job, result))

    def _should_stop(self, job: _Job) -> bool:
        if self._finished and time.monotonic() > self._delivered_at + _SECONDS_BETWEEN_DELIVERIES:
            self._deliver()
        self._scheduler.wait_until_idle()
        return not job.is_wanted

    def _deliver(self) -> None:
        if self._finished:
            self._scheduler.submit(partial(self._receive, self._finished))
            self._finished, self._delivered_at = [], time.monotonic()

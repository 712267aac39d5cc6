"""Keeps a sample run of each function that the user has asked to run. The worker makes them.

Invariant: nothing runs before it is asked for, and this process never loads NumPy.
Guarded by tests/lsp/test_sample_runs.py.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from threading import Event

from pygls.uris import to_fs_path

from mir_analysis.ide.running.results import SampleRun
from mir_analysis.text import Unreadable
from mir_analysis.unit import Unit
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.scheduler import Scheduler
from mir_ls.sample_job import sample_at
from mir_ls.worker import Job, JobFailed, Worker

# While the user types, a run would only be thrown away.
_SECONDS_TO_SETTLE = 0.3

#: A run, or why there is none.
SampleOutcome = SampleRun | Unreadable | JobFailed


@dataclass(eq=False)
class _WantedSample:
    """`is_current` is about the whole text, since a function may call others."""

    is_current: Callable[[], bool]
    outcome: SampleOutcome | None = None
    cancelled: Event = field(default_factory=Event)


class SampleRuns:
    def __init__(
        self,
        scheduler: Scheduler,
        worker: Worker,
        announce: Callable[[], None],
        report: Callable[[Exception], None],
    ) -> None:
        self._scheduler, self._worker = scheduler, worker
        self._announce, self._report = announce, report
        self._wanted: dict[str, dict[Unit, _WantedSample]] = {}

    def follows(self, buffer: Buffer, unit: Unit) -> bool:
        return unit in self._wanted.get(buffer.uri, {})

    def of(self, buffer: Buffer, unit: Unit) -> SampleOutcome | None:
        """None unless there is one for the text as it is now."""
        wanted = self._wanted.get(buffer.uri, {}).get(unit)
        return wanted.outcome if wanted and wanted.is_current() else None

    def start(self, buffer: Buffer, unit: Unit, then: Callable[[SampleOutcome], None]) -> None:
        """Runs the function now and after each edit. `then` hears of this first run only."""
        self._submit(buffer, unit, 0.0, then)
        self._announce()

    def stop(self, buffer: Buffer, unit: Unit) -> None:
        if wanted := self._wanted.get(buffer.uri, {}).pop(unit, None):
            wanted.cancelled.set()
            self._announce()

    def update(self, buffer: Buffer) -> None:
        for unit, wanted in list(self._wanted.get(buffer.uri, {}).items()):
            if unit not in buffer.document.units:
                self.stop(buffer, unit)
            elif not wanted.is_current():
                self._submit(buffer, unit, time.monotonic() + _SECONDS_TO_SETTLE, None)

    def forget(self, uri: str) -> None:
        for wanted in self._wanted.pop(uri, {}).values():
            wanted.cancelled.set()

    def _submit(
        self, buffer: Buffer, unit: Unit, start: float, then: Callable[[SampleOutcome], None] | None
    ) -> None:
        def receive(outcome: SampleOutcome) -> None:
            if wanted.cancelled.is_set():
                return
            if isinstance(outcome, JobFailed):
                self._report(outcome)
            wanted.outcome = outcome
            if then:
                then(outcome)
            self._announce()

        def done(outcome: SampleOutcome) -> None:
            self._scheduler.submit(partial(receive, outcome), keeps_text=True)

        document, followed = buffer.document, self._wanted.setdefault(buffer.uri, {})
        path = to_fs_path(buffer.uri) if buffer.uri.startswith("file:") else None
        compute = partial(sample_at, document.units.index(unit), Path(path) if path else None)
        snapshot = document.snapshot()
        if unit in followed:
            followed[unit].cancelled.set()
        wanted = followed[unit] = _WantedSample(buffer.stays_the_same())
        self._worker.submit(Job(snapshot, compute, done, start, wanted.cancelled))

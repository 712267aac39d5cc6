"""Runs long jobs on snapshots in a process of their own, one at a time.

The process starts with the first job. It keeps the last snapshot's document, so later jobs reuse
its analyses, and it ends when it has long been idle or when its parent ends in any way. A job that
is cancelled stops at its next `cancel.checkpoint`; if it reaches none, the process is killed.

Guarded by tests/test_worker.py.
"""

from __future__ import annotations

import gc
import os
import signal
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from mir_analysis.cancel import Cancelled, checkpoint, interruptible
from mir_analysis.snapshot import Document, Snapshot

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_Result = TypeVar("_Result")

_SECONDS_IDLE = 60.0
_SECONDS_TO_STOP = 3.0
_SECONDS_BETWEEN_LOOKS = 0.05
_CANCEL = "cancel"
# Pickling stops all other threads: for 1 ms with this many lines, and for 30 with a large file's.
_LINES_AT_ONCE = 4000


class JobFailed(Exception):
    """The job raised an exception, or its process ended."""


@dataclass(frozen=True, eq=False)
class Job(Generic[_Result]):
    """`compute` and its result are pickled: use a module's function, or a `partial` of one.

    `done` is called on another thread, unless the job was cancelled first. `not_before` is a time
    of `time.monotonic`.
    """

    snapshot: Snapshot
    compute: Callable[[Document], _Result]
    done: Callable[[_Result | JobFailed], None]
    not_before: float = 0.0
    cancelled: Event = field(default_factory=Event)


def _do_nothing() -> None:
    pass


class Worker:
    def __init__(self) -> None:
        self._jobs: SimpleQueue[Job[Any] | Callable[[], None]] = SimpleQueue()
        self._process: _WorkerProcess | None = None
        Thread(target=self._feed, name="worker's feeder", daemon=True).start()

    def submit(self, job: Job[_Result]) -> None:
        self._jobs.put(job)

    def wait_for(self, snapshot: Snapshot, compute: Callable[[Document], _Result]) -> _Result:
        """Runs a job for a thread that may block. Cancelling that thread cancels the job."""
        results: SimpleQueue[_Result | JobFailed] = SimpleQueue()
        job = Job(snapshot, compute, results.put)
        self.submit(job)
        try:
            while True:
                checkpoint()
                with suppress(Empty):
                    result = results.get(timeout=_SECONDS_BETWEEN_LOOKS)
                    break
        finally:
            job.cancelled.set()
        if isinstance(result, JobFailed):
            raise result
        return result

    def release(self, then: Callable[[], None] = _do_nothing) -> None:
        """Ends the process after the jobs submitted so far, which frees its document.

        `then` is called on another thread, once nothing here refers to those jobs.
        """
        self._jobs.put(then)

    def _feed(self) -> None:
        while True:
            self._take_next()

    def _take_next(self) -> None:
        try:
            job = self._jobs.get(timeout=_SECONDS_IDLE)
        except Empty:
            job = _do_nothing
        if not isinstance(job, Job):
            self._end_process()
            job()
        elif not job.cancelled.wait(job.not_before - time.monotonic()):
            result = self._run(job)
            if not job.cancelled.is_set():
                job.done(result)

    def _run(self, job: Job[_Result]) -> _Result | JobFailed:
        try:
            if not (self._process and self._process.is_alive()):
                self._end_process()
                self._process = _WorkerProcess()
            return self._process.run(job)
        except Exception as error:
            self._end_process()
            return JobFailed(f"the worker process gave no result: {error!r}")

    def _end_process(self) -> None:
        if self._process:
            self._process.kill()
            self._process = None


class _WorkerProcess:
    """The parent's end of it."""

    def __init__(self) -> None:
        from multiprocessing import get_context

        # A fork would copy the locks that other threads hold, and Windows has none.
        spawn = get_context("spawn")
        self._pipe, other_end = spawn.Pipe()
        self._process = spawn.Process(target=_work, args=(other_end,), daemon=True)
        with other_end:
            self._process.start()
        self._snapshot: Snapshot | None = None

    def is_alive(self) -> bool:
        return self._process.is_alive()

    def run(self, job: Job[_Result]) -> _Result | JobFailed:
        if job.snapshot is self._snapshot:
            self._pipe.send((None, job.compute))
        else:
            lines = job.snapshot.lines
            for start in range(0, len(lines), _LINES_AT_ONCE):
                self._pipe.send(list(lines[start : start + _LINES_AT_ONCE]))
            self._pipe.send((replace(job.snapshot, lines=()), job.compute))
        self._snapshot = job.snapshot
        while not self._pipe.poll(_SECONDS_BETWEEN_LOOKS):
            if job.cancelled.is_set():
                self._pipe.send(_CANCEL)
                if not self._pipe.poll(_SECONDS_TO_STOP):
                    raise TimeoutError
        result: _Result | JobFailed = self._pipe.recv()
        return result

    def kill(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()


# In the worker process.

_WorkOrder = tuple[Snapshot | None, Callable[[Document], object], Event]


def _work(pipe: Connection) -> None:
    # Standard output is the parent's channel to its editor, and Ctrl-C is the parent's to handle.
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        os.nice(5)
    # A job makes many objects that stay. Garbage is collected when the snapshot changes.
    gc.set_threshold(50_000, 20, 100)
    orders: SimpleQueue[_WorkOrder] = SimpleQueue()
    Thread(target=_listen, args=(pipe, orders), daemon=True).start()
    document = Document("")
    with suppress(BrokenPipeError):
        while True:
            snapshot, compute, cancelled = orders.get()
            if snapshot:
                document.restore(snapshot)
                gc.collect()
            pipe.send(_outcome(compute, document, cancelled))


def _listen(pipe: Connection, orders: SimpleQueue[_WorkOrder]) -> None:
    """A new snapshot's lines come ahead of it, in lists.

    The pipe closes when the parent ends, even if it was killed.
    """
    cancelled = Event()
    lines: list[str] = []
    try:
        while True:
            message = pipe.recv()
            if message == _CANCEL:
                cancelled.set()
            elif isinstance(message, list):
                lines += message
            else:
                snapshot, compute = message
                cancelled = Event()
                orders.put((snapshot and replace(snapshot, lines=tuple(lines)), compute, cancelled))
                lines = []
    except (EOFError, OSError):
        pass
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)


def _outcome(compute: Callable[[Document], object], document: Document, cancelled: Event) -> object:
    try:
        with interruptible(cancelled.is_set):
            return compute(document)
    except Cancelled:
        return JobFailed("it was cancelled")
    except Exception as error:
        failure = JobFailed(repr(error))
        failure.add_note(traceback.format_exc())
        return failure

"""Does a list of jobs in several processes, and gives the results in the order of the list.

No worker outlives its use, whether the caller stops early or is killed.
Guarded by tests/cli/test_workers.py.
"""

import gc
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager
from multiprocessing import Pipe, parent_process
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

# How far each worker may run ahead of a slow job or a slow reader, which bounds the memory held.
_LEAD = 32
# A worker holds this except during a job. To end it halfway through sending a result would leave
# the pool waiting for the rest.
_between_jobs = threading.Lock()
# A worker is given this once, not with each job: it may be as large as the whole list of them.
_work: Callable[[Any], Any]


def in_order(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int, lost: Callable[[Job], Result]
) -> Generator[Result, None, None]:
    """Yields the jobs' results in order.

    `lost` gives the result of a job that kills its worker, as by taking all the memory.
    """
    done = 0
    while done < len(jobs):
        try:
            with closing(_results(work, jobs[done:], workers)) as results:
                for result in results:
                    done += 1
                    yield result
        except BrokenProcessPool:
            # Any of the running jobs may be to blame, so the first gets a pool to itself.
            try:
                [result] = _results(work, [jobs[done]], 1)
            except BrokenProcessPool:
                result = lost(jobs[done])
            done += 1
            yield result


def _results(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int
) -> Generator[Result, None, None]:
    with _pool(work, workers) as pool:
        pending: deque[Future[Result]] = deque()
        for job in jobs:
            pending.append(pool.submit(_do, job))
            if len(pending) > _LEAD * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def _pool(work: Callable[[Job], Result], workers: int) -> Iterator[ProcessPoolExecutor]:
    listener, stop = Pipe(duplex=False)
    given = (pickle.dumps(work), listener, gc.get_threshold())
    pool = ProcessPoolExecutor(workers, initializer=_start, initargs=given)
    with listener, stop, pool:
        try:
            yield pool
        finally:
            stop.send(None)


def _start(work: bytes, stop: Connection, thresholds: tuple[int, int, int]) -> None:
    global _work
    # A terminal sends Ctrl-C to every process, and only the parent should answer it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(*thresholds)
    # This comes last: it may import much, and Ctrl-C during that would print a traceback.
    _work = pickle.loads(work)
    _between_jobs.acquire()
    parent = parent_process()
    assert parent is not None
    threading.Thread(target=_exit_after, args=(parent.join,), daemon=True).start()
    threading.Thread(
        target=_exit_after, args=(lambda: wait([stop]), _between_jobs.acquire), daemon=True
    ).start()


def _exit_after(*waits: Callable[[], object]) -> None:
    for block in waits:
        block()
    os._exit(1)


def _do(job: object) -> Any:
    _between_jobs.release()
    try:
        return _work(job)
    finally:
        # What outlives a job is in caches. Not visiting it again saves a seventh of the time.
        gc.collect()
        gc.freeze()
        _between_jobs.acquire()

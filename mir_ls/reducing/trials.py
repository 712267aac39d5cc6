"""Tries several smaller files at once, each in a process of its own.

Invariant: the answer is the first that fails in the order given, however many run at once, and no
process outlives the search. Guarded by tests/cli/test_reduce.py.
"""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing.synchronize import Event
from threading import Thread

from mir_analysis.cancel import interruptible
from mir_ls.llvm.process import Failure
from mir_ls.reducing.conditions import FailureCondition, Symptom

#: From some texts and the wanted symptom to the symptom of each, or None where it has gone.
Trial = Callable[[Sequence[str], Symptom], list[Symptom | None]]

#: In a worker, the event that the parent sets when the search is over.
_search_ended: Event


@contextmanager
def trials(condition: FailureCondition, jobs: int) -> Iterator[Trial]:
    if jobs == 1:
        yield lambda texts, wanted: [condition.same_symptom(text, wanted) for text in texts]
        return
    ended = multiprocessing.Event()

    def trial(texts: Sequence[str], wanted: Symptom) -> list[Symptom | None]:
        if len(texts) == 1:
            return [condition.same_symptom(texts[0], wanted)]
        try:
            return list(pool.map(partial(_try, condition, wanted), texts))
        except BrokenExecutor:
            raise Failure("a worker was killed; is memory short?") from None

    with ProcessPoolExecutor(jobs, initializer=_start, initargs=(ended,)) as pool:
        try:
            yield trial
        finally:
            ended.set()


def _start(ended: Event) -> None:
    global _search_ended
    # A terminal sends Ctrl-C to every process, and only the parent should answer it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _search_ended = ended
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _try(condition: FailureCondition, wanted: Symptom, text: str) -> Symptom | None:
    with interruptible(_search_ended.is_set):
        return condition.same_symptom(text, wanted)

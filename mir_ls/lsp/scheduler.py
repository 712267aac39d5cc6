"""Who runs what, and when.

The reader's thread only decodes messages and submits them as tasks. The main thread owns every
document and all other state, and runs the tasks in the order in which they came, so a request sees
exactly the edits that were sent before it and nothing needs a lock.

With no task waiting, the main thread turns to background work, such as diagnostics, the latest
first. A new task is seen at that work's next `cancel.checkpoint`:

- A task that changes no text, such as a hover, runs right there. The work then goes on, and has
  lost nothing.
- Any other task ends the work. It is begun again afterwards, and finds its finished parts cached.

Jobs that take long and cache nothing go to another process (mir_ls/worker.py).

Guarded by tests/lsp/test_scheduler.py and tests/lsp/test_reliability.py.
"""

from collections.abc import Callable, Hashable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import NamedTuple

from mir_analysis.cancel import Cancelled, interruptible

Work = Callable[[], object]

_SECONDS_UNTIL_QUIET = 3


class _Task(NamedTuple):
    """With no `work`, it stops the scheduler."""

    work: Work | None
    keeps_text: bool = False


class Scheduler:
    def __init__(self) -> None:
        self._tasks: SimpleQueue[_Task] = SimpleQueue()
        # A task that was taken at a checkpoint, and waits for the background work to end.
        self._interruption: _Task | None = None
        self._background: dict[Hashable, Work] = {}
        #: Runs once when no task has come for some seconds.
        self.when_quiet: Work = lambda: None

    def submit(self, work: Work, *, keeps_text: bool = False) -> None:
        """From any thread. `keeps_text` promises to change no document's text or options."""
        self._tasks.put(_Task(work, keeps_text))

    def stop(self) -> None:
        """From any thread: end `run` after the tasks that are waiting."""
        self._tasks.put(_Task(None))

    def in_background(self, key: Hashable, work: Work) -> None:
        """From a task. This replaces unfinished work with the same key."""
        self.drop(key)
        self._background[key] = work

    def drop(self, key: Hashable) -> None:
        self._background.pop(key, None)

    def run(self) -> None:
        while work := self._next_task().work:
            work()

    def _next_task(self) -> _Task:
        self._use_idle_time()
        if task := self._interruption:
            self._interruption = None
            return task
        with suppress(Empty):
            return self._tasks.get(timeout=_SECONDS_UNTIL_QUIET)
        self.when_quiet()
        return self._tasks.get()

    def _use_idle_time(self) -> None:
        with suppress(Cancelled), interruptible(self._must_give_way):
            while not self._must_give_way() and self._background:
                key, work = next(reversed(self._background.items()))
                work()
                if self._background.get(key) is work:
                    del self._background[key]

    def _must_give_way(self) -> bool:
        """Runs the waiting tasks, up to the first that may change a text."""
        while not (self._interruption or self._tasks.empty()):
            task = self._tasks.get()
            if task.work and task.keeps_text:
                with interruptible(lambda: False):
                    task.work()
            else:
                self._interruption = task
        return self._interruption is not None

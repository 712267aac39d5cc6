"""The release of the llc that the user named. It is asked on a thread, so nobody waits for it.

Guarded by tests/lsp/test_llc_releases.py.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Event, Thread

from mir_analysis.cancel import Cancelled, interruptible
from mir_ls.llvm.llc import release_of_named
from mir_ls.lsp.scheduler import Scheduler


class LlcRelease:
    """`on_change` is called on the main thread, when an answer has changed `number`."""

    def __init__(self, scheduler: Scheduler, on_change: Callable[[], None]) -> None:
        self.number: int | None = None
        self._scheduler, self._on_change = scheduler, on_change
        self._name: str | None = None
        self._outdated = Event()

    def follow(self, name: str | None) -> None:
        """Switches to the llc with this path or name, and asks it. With None, no program is run."""
        self._name, self.number = name, None
        self.ask()

    def ask(self) -> None:
        self.stop()
        self._outdated = Event()
        if self._name:
            arguments = self._name, self._outdated
            Thread(target=self._work, args=arguments, name="llc --version", daemon=True).start()

    def stop(self) -> None:
        self._outdated.set()

    def _work(self, name: str, outdated: Event) -> None:
        """Runs on a thread of its own."""
        with suppress(Cancelled), interruptible(outdated.is_set):
            self._scheduler.submit(partial(self._answered, release_of_named(name), outdated))

    def _answered(self, number: int | None, outdated: Event) -> None:
        if not outdated.is_set() and number != self.number:
            self.number = number
            self._on_change()

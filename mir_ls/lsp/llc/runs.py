"""Runs llc on threads of their own, so that the main thread goes on answering.

A run's `work` may touch no document. Its result reaches the main thread as a task.

Guarded by tests/lsp/test_llc.py.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from threading import Event, Semaphore, Thread, Timer
from typing import Any, Generic, TypeVar
from uuid import uuid4

from lsprotocol import types

from mir_analysis.cancel import Cancelled, checkpoint, interruptible
from mir_analysis.faults import contained
from mir_analysis.releases import ReleaseChoice
from mir_ls.llvm.llc import Llc, Missing, find_llc
from mir_ls.llvm.process import Failure
from mir_ls.lsp.server import Server

_SECONDS_UNTIL_PROGRESS = 0.3
#: How many of the runs that nobody asked for go on at once. "Save All" may start hundreds.
_AT_ONCE = 2
_POLL_SECONDS = 0.05
_Result = TypeVar("_Result")


@dataclass(eq=False)
class Run(Generic[_Result]):
    """Some work with llc, and what to do with its result.

    `work` runs on a thread of its own, and is given llc and the time limit. `use` runs on the main
    thread. `release` is the file's, by which an llc is chosen from the PATH. A run that nobody
    asked for does not report a missing llc, nor the same failure twice.
    """

    title: str
    release: ReleaseChoice
    work: Callable[[Llc, float], _Result]
    use: Callable[[Llc, _Result], object]
    is_asked: bool = True
    is_wanted: Callable[[], bool] = lambda: True
    token: str = field(default_factory=lambda: str(uuid4()))
    cancelled: Event = field(default_factory=Event)


class Runs:
    def __init__(self, server: Server) -> None:
        self.server = server
        self._latest: dict[Hashable, Run[Any]] = {}
        self._threads: dict[Run[Any], Thread] = {}
        self._last_failure = ""
        self._slots = Semaphore(_AT_ONCE)
        server.until_shutdown.callback(self._end_all)

    def command(self, command: Callable[..., None], *arguments: Any) -> None:
        try:
            command(self, *arguments)
        except Failure as failure:
            self._complain(str(failure))

    def start(self, key: Hashable, run: Run[Any]) -> None:
        """This ends an earlier run with the same key."""
        settings = self.server.settings
        if not settings.llc:
            raise Failure("llc is switched off by the setting mir-ls.llc.enabled")
        if key in self._latest:
            self._latest.pop(key).cancelled.set()
        self._latest[key] = run
        arguments = run, settings.llc_path, settings.llc_seconds
        self._threads[run] = Thread(target=self._work, args=arguments, name="llc", daemon=True)
        self._threads[run].start()

    def _work(self, run: Run[Any], path: str | None, seconds: float) -> None:
        """On the run's thread."""
        submit = self.server.protocol.scheduler.submit
        timer = Timer(_SECONDS_UNTIL_PROGRESS, submit, [partial(self._show_progress, run)])
        outcome: tuple[Llc, object] | BaseException
        try:
            with (
                interruptible(lambda: run.cancelled.is_set() or not run.is_wanted()),
                self._slot_for(run),
            ):
                timer.start()
                llc = find_llc(path, run.release)
                try:
                    outcome = llc, run.work(llc, seconds)
                except Failure as failure:
                    raise llc.explained(failure, run.release) from None
        except (Exception, Cancelled) as error:
            outcome = error
        timer.cancel()
        submit(partial(self._finish, run, outcome))

    @contextmanager
    def _slot_for(self, run: Run[Any]) -> Iterator[None]:
        """A run that the user asked for does not wait."""
        if run.is_asked:
            yield
            return
        while not self._slots.acquire(timeout=_POLL_SECONDS):
            checkpoint()
        try:
            checkpoint()
            yield
        finally:
            self._slots.release()

    def _show_progress(self, run: Run[Any]) -> None:
        progress = self.server.work_done_progress

        def begin(_: object) -> None:
            if run not in self._threads:
                progress.tokens.pop(run.token)
                return
            progress.begin(run.token, types.WorkDoneProgressBegin(run.title, cancellable=True))
            progress.tokens[run.token].add_done_callback(lambda _: self._cancel(run))

        if run in self._threads and self.server.client_can("window.work_done_progress"):
            progress.create(run.token, begin)

    def _cancel(self, run: Run[Any]) -> None:
        run.cancelled.set()
        self.server.tell(types.MessageType.Info, f"mir-ls: {run.title}: cancelled.")

    def _finish(self, run: Run[Any], outcome: tuple[Llc, object] | BaseException) -> None:
        self._threads.pop(run, None)
        self._latest = {key: other for key, other in self._latest.items() if other is not run}
        if run.token in self.server.work_done_progress.tokens:
            self.server.work_done_progress.end(run.token, types.WorkDoneProgressEnd())
        if run.cancelled.is_set():
            return
        with contained(), suppress(Cancelled):
            try:
                if not run.is_wanted():
                    if run.is_asked:
                        raise Failure(f"{run.title}: stopped, because the text has changed")
                    return
                if isinstance(outcome, BaseException):
                    raise outcome
                self._use(run, *outcome)
                self._last_failure = ""
            except Missing as missing:
                if run.is_asked:
                    self._complain(f"{missing}; name one in the setting mir-ls.llc.path")
            except Failure as failure:
                # Saving again is no reason to hear the same again.
                if run.is_asked or str(failure) != self._last_failure:
                    self._complain(str(failure))
                self._last_failure = str(failure)

    def _use(self, run: Run[Any], llc: Llc, result: object) -> None:
        if llc.is_named and llc.release != self.server.llc_release.number:
            # It has been built, or built anew, since the setting was read.
            self.server.llc_release.ask()
        try:
            run.use(llc, result)
        except Failure as failure:
            raise llc.explained(failure, run.release) from None

    def _complain(self, message: str) -> None:
        self.server.tell(types.MessageType.Error, f"mir-ls: {message.removesuffix('.')}.")

    def _end_all(self) -> None:
        for run in self._threads:
            run.cancelled.set()
        for thread in self._threads.values():
            thread.join()

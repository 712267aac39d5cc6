"""Moves a run, and tells the editor where it has stopped. Guarded by tests/dap/test_values.py."""

from collections.abc import Callable

from mir_analysis.cancel import Cancelled
from mir_analysis.ide.debugging.values.frames import WaveFrame
from mir_analysis.ide.debugging.values.replay import ValueReplay, ValueStop
from mir_analysis.ide.debugging.values.variables import RunVariable
from mir_ls.dap.mode import DebugClient


class ValueSession:
    def __init__(self, replay: ValueReplay, client: DebugClient) -> None:
        self.replay = replay
        self.stop = replay.here
        #: The frames, and the variables with children, that the editor has seen at this stop.
        #: Their references start at 1.
        self.frames: list[WaveFrame] = []
        self.variables: list[tuple[WaveFrame, RunVariable]] = []
        self._connection, self._points = client.connection, client.points

    @property
    def failure(self) -> str:
        """Why the run cannot go on, unless that is because it is done."""
        ending = self.replay.execution.ending
        return f"{ending.status}: {ending.message}" if ending and not self.replay.is_done else ""

    def start(self, *, stop_on_entry: bool) -> None:
        if stop_on_entry:
            self.arrive(self.replay.here, "entry")
            return
        stop, reason = self._moved(lambda: self.replay.start(self._points.bound()))
        if self.replay.is_done and not stop.hits:
            self._end("No breakpoint was hit. Set `stopOnEntry` to stop at the first instruction.")
        else:
            self.arrive(stop, reason)

    def run_through(self) -> None:
        self.replay.resume({})
        self._end(self.failure or self._length())

    def forward(self, move: Callable[[], ValueStop]) -> None:
        """A run stops once at its end, from where one can look at its results and go back."""
        if self.replay.execution.ending:
            self._end("That was the last instruction.")
        else:
            self.arrive(*self._moved(move))

    def back(self, move: Callable[[], ValueStop]) -> None:
        self.arrive(*self._moved(move))

    def arrive(self, stop: ValueStop, reason: str) -> None:
        if self._connection.is_ending:
            return
        self.stop, self.frames, self.variables = stop, [], []
        ending = self.failure or (self._length() if self.replay.is_done else "")
        why = "\n".join(filter(None, [*stop.hits.values(), ending]))
        if why:
            self._connection.say(why, "stderr" if self.failure else "console")
        if self.failure:
            reason = "exception"
        elif stop.hits:
            reason = self._points.reason(min(stop.hits))
        self._connection.event(
            "stopped",
            reason=reason,
            threadId=stop.wave,
            allThreadsStopped=True,
            description=ending.partition(":")[0] or f"Paused after {stop.moment:,} instructions",
            text=why,
            hitBreakpointIds=sorted(stop.hits),
        )

    def _moved(self, move: Callable[[], ValueStop]) -> tuple[ValueStop, str]:
        try:
            stop = move()
        except Cancelled:
            return self.replay.here, "pause"
        return stop, "step" if stop.moment else "entry"

    def _length(self) -> str:
        return f"The run is done, after {self.replay.execution.steps:,} instructions."

    def _end(self, message: str) -> None:
        self._connection.say(message)
        self._connection.event("terminated")

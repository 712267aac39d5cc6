"""A replay: where it stands, and the events that tell the editor of each move.

Guarded by tests/dap/test_stepping.py.
"""

from contextlib import suppress

from mir_analysis.cancel import Cancelled, interruptible
from mir_analysis.ide.debugging.timeline.following import diff
from mir_analysis.ide.debugging.timeline.replay import FORWARD, Visit, line_of, visits
from mir_analysis.ide.debugging.timeline.steps import Timeline, Variable
from mir_analysis.text import Unreadable
from mir_ls.dap.breakpoints import Breakpoints
from mir_ls.dap.files import Files
from mir_ls.dap.protocol import Connection

THREAD = 1

_DIFF_LINES = 200


class Session:
    def __init__(
        self, timeline: Timeline, files: Files, connection: Connection, points: Breakpoints
    ) -> None:
        self.timeline = timeline
        self.files = files
        self.visit = Visit(0, {})
        #: The variables with children that the editor has seen at this stop. References start at 1.
        self.variables: list[Variable] = []
        self._connection, self._points = connection, points

    @property
    def index(self) -> int:
        return self.visit.step

    @property
    def line(self) -> int:
        with suppress(Unreadable):
            return line_of(self.timeline, self.visit)
        return 0

    @property
    def why(self) -> str:
        """The step's fault, and what its breakpoints say."""
        fault = self.timeline.steps[self.index].fault
        return "\n".join(filter(None, [fault, *(hit.why for hit in self.visit.hits.values())]))

    def start(self, *, stop_on_entry: bool) -> None:
        if stop_on_entry:
            self._stop(Visit(0, {}), "entry")
            return
        visit, reason = self._search(-1, FORWARD)
        if visit and reason:
            self._stop(visit, reason)
        else:
            self._end("No breakpoint was hit. Set `stopOnEntry` to stop at the first step.")

    def run_through(self) -> None:
        """Names the steps that changed the function or failed, and stops at none."""
        timeline = self.timeline
        for visit in visits(timeline, -1, FORWARD, {}):
            self._connection.say(timeline.heading(visit.step))
            if fault := timeline.steps[visit.step].fault:
                self._connection.say(fault, "stderr")
        self._end("Ran without debugging.")

    def step(self, direction: int) -> None:
        self._arrive(
            next(visits(self.timeline, self.index, direction, {}), None), direction, "step"
        )

    def run(self, direction: int) -> None:
        """Runs to the next breakpoint, or else to the last step, from where one can go back."""
        visit, reason = self._search(self.index, direction)
        self._arrive(visit, direction, reason or ("step" if direction == FORWARD else "entry"))

    def _search(self, start: int, direction: int) -> tuple[Visit | None, str | None]:
        """The last step that was visited, and the reason to stop there, if there is one."""
        visit, steps = None, self.timeline.steps
        try:
            with self._connection.progress("Looking for a breakpoint") as show:
                for visit in visits(self.timeline, start, direction, self._points.active()):
                    show(f"step {visit.step + 1} of {len(steps)}")
                    if visit.hits:
                        return visit, self._points.reason(min(visit.hits))
                    if steps[visit.step].fault:
                        return visit, "exception"
        except Cancelled:
            return visit or self.visit, "pause"
        return visit, None

    def _arrive(self, visit: Visit | None, direction: int, reason: str) -> None:
        if visit:
            self._stop(visit, reason)
        elif direction == FORWARD:
            self._end("That was the last step.")
        else:
            self._stop(Visit(0, {}), "entry")

    def _end(self, message: str) -> None:
        self._connection.say(message)
        self._connection.event("terminated")

    def _stop(self, visit: Visit, reason: str) -> None:
        if self._connection.is_ending:
            return
        self.visit, self.variables = visit, []
        step, label = self.timeline.steps[self.index], self.timeline.label(self.index)
        try:
            # A `pause` that caused this stop must not also cut its description short.
            with interruptible(lambda: False):
                self._connection.say("\n".join(self._description()))
                # The reason comes last, where the console is scrolled to.
                for text in dict.fromkeys(filter(None, [step.remarks, self.why])):
                    self._connection.say(text)
        finally:
            self._connection.event(
                "stopped",
                reason="exception" if step.fault else reason,
                threadId=THREAD,
                allThreadsStopped=True,
                description=f"{'Failed in' if step.fault else 'Paused after'} {label}",
                text=self.why or step.title,
                hitBreakpointIds=sorted(visit.hits),
            )

    def _description(self) -> list[str]:
        timeline, index = self.timeline, self.index
        step, earlier = timeline.steps[index], timeline.earlier(index)
        lines = [f"== {timeline.label(index)}: {step.title}"]
        if earlier is not None and timeline.steps[earlier].state is not step.state:
            names = timeline.label(earlier), timeline.label(index)
            changes = diff(timeline.steps[earlier].state, step.state, names)
            more = len(changes) - _DIFF_LINES
            lines += changes[:_DIFF_LINES]
            if more > 0:
                lines.append(f"… and {more:,} more lines")
        elif not timeline.is_stop(index):
            lines.append("It changed nothing.")
        if not any(map(timeline.is_stop, range(index + 1, len(timeline.steps)))):
            lines.append("No later step changes the function.")
        return lines

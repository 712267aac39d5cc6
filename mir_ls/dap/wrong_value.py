"""The breakpoint "Wrong value" of a session that steps through passes. Importing it loads NumPy.

Guarded by tests/dap/test_wrong_value.py.
"""

from collections.abc import Callable
from functools import cached_property

from mir_analysis.execution.launch import RunLaunch
from mir_analysis.ide.debugging.timeline.breakpoints import Hit
from mir_analysis.ide.debugging.timeline.steps import Timeline
from mir_analysis.ide.debugging.timeline.wrong_value import GuiltyStep, check_values


class WrongValueBreakpoint:
    """The steps are run once, when the replay first asks."""

    def __init__(
        self, timeline: Timeline, launch: RunLaunch | None, say: Callable[[str], object]
    ) -> None:
        self._timeline, self._launch, self._say = timeline, launch, say

    def __call__(self, index: int) -> Hit | None:
        guilty = self.guilty
        if guilty is None or guilty.index != index:
            return None
        top = self._timeline.steps[index].state.unit.section.body_line
        heading = f"{self._timeline.function} differs after {guilty.label}"
        why = "\n".join([heading, *guilty.sentences])
        return Hit(why, None if guilty.row is None else top + guilty.row)

    @cached_property
    def guilty(self) -> GuiltyStep | None:
        check = check_values(self._timeline, self._launch)
        for label, why in check.skipped:
            self._say(f"Wrong value: skipped {label}: {why}")
        if check.guilty is None:
            self._say(f"Wrong value: {check.verdict}: {check.reason}")
        return check.guilty

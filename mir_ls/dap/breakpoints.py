"""The breakpoints that the editor has set. Those set before the launch wait for it.

Guarded by tests/dap/test_breakpoints.py.
"""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from mir_analysis.ide.debugging.timeline.breakpoints import BadBreakpoint, Breakpoint, Hit
from mir_analysis.ide.debugging.timeline.conditions import BadCondition
from mir_analysis.text import Unreadable
from mir_ls.dap.arguments import DapJson
from mir_ls.dap.protocol import Connection
from mir_ls.llvm.process import Failure

#: A breakpoint of the kind that the launch's mode makes and tests, and what the editor shows of it.
BoundBreakpoint = tuple[Any, DapJson]


class BreakpointRequest(NamedTuple):
    """A breakpoint that the editor has asked for.

    `reason` is the reason that its stops give. `bind` makes the breakpoint for the current
    launch.
    """

    reason: str
    bind: Callable[[], BoundBreakpoint]


class Breakpoints:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._numbers = count(1)
        self._groups: dict[Hashable, list[int]] = {}
        self._requests: dict[int, BreakpointRequest] = {}
        self._bound: dict[int, Any] = {}
        self._is_launched = False

    def replace(self, group: Hashable, requests: Iterable[BreakpointRequest]) -> DapJson:
        numbered = {next(self._numbers): request for request in requests}
        for number in self._groups.get(group, ()):
            del self._requests[number]
            self._bound.pop(number, None)
        self._groups[group] = list(numbered)
        self._requests |= numbered
        return {"breakpoints": [self._bind(number) for number in numbered]}

    def launched(self) -> None:
        """Binds every breakpoint to the first launch, or to a restart."""
        self._is_launched, self._bound = True, {}
        for number in self._requests:
            self._connection.event("breakpoint", reason="changed", breakpoint=self._bind(number))

    def bound(self) -> dict[int, Any]:
        return dict(self._bound)

    def active(self) -> dict[int, Breakpoint]:
        """The breakpoints of a session that steps through passes, as `visits` takes them."""
        return {number: partial(self._hit, number) for number in self._bound}

    def reason(self, number: int) -> str:
        return self._requests[number].reason

    def _bind(self, number: int) -> DapJson:
        if not self._is_launched:
            return {"id": number, "verified": False, "reason": "pending"}
        try:
            self._bound[number], details = self._requests[number].bind()
        except (BadBreakpoint, BadCondition, Unreadable) as error:
            return _failed(number, error)
        return {"id": number, "verified": True, **details}

    def _hit(self, number: int, index: int) -> Hit | None:
        """Tests a breakpoint. If that fails it is switched off, so that the others still work."""
        try:
            return self._bound[number](index) if number in self._bound else None
        except (Failure, Unreadable) as error:
            del self._bound[number]
            self._connection.event(
                "breakpoint", reason="changed", breakpoint=_failed(number, error)
            )
            self._connection.say(f"A breakpoint is switched off: {error}", "stderr")
            return None


def _failed(number: int, error: Exception) -> DapJson:
    return {"id": number, "verified": False, "reason": "failed", "message": str(error)}

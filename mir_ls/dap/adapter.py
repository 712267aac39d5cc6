"""The requests that every session has. The launch's mode answers the others.

Guarded by tests/dap.
"""

from functools import partial

from mir_analysis.ide.debugging.timeline.conditions import SPILL, VERIFIER
from mir_ls.dap.arguments import BadRequest, DapJson, each, optional, required
from mir_ls.dap.breakpoints import BoundBreakpoint, BreakpointRequest, Breakpoints
from mir_ls.dap.files import Files, identity
from mir_ls.dap.mode import DebugClient, DebugMode
from mir_ls.dap.passes import WRONG_VALUE, PassMode
from mir_ls.dap.protocol import Connection, Handler
from mir_ls.dap.session import THREAD
from mir_ls.launches import NumpyMissing, needing_numpy

_FILTERS = {SPILL: "First spill", VERIFIER: "Verifier error", WRONG_VALUE: "Wrong value"}
_CAPABILITIES = {
    "supportsConfigurationDoneRequest": True,
    "supportsFunctionBreakpoints": True,
    "supportsConditionalBreakpoints": True,
    "supportsStepBack": True,
    "supportsEvaluateForHovers": True,
    "supportsExceptionInfoRequest": True,
    "supportsCancelRequest": True,
    "supportsTerminateRequest": True,
    "supportsRestartRequest": True,
    "supportsDataBreakpoints": True,
    "supportsReadMemoryRequest": True,
    "exceptionBreakpointFilters": [
        {"filter": name, "label": label, "default": False} for name, label in _FILTERS.items()
    ],
}
_REQUESTS_FOR_THE_MODE = (
    *("next", "stepIn", "stepOut", "stepBack", "continue", "reverseContinue"),
    *("stackTrace", "scopes", "variables", "evaluate", "source", "exceptionInfo", "readMemory"),
    *("mir-ls/diff", "mir-ls/runStep", "mir-ls/origin"),
)


class Adapter:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._breakpoints = Breakpoints(connection)
        self._client = DebugClient(connection, self._breakpoints)
        self._launched: DebugMode | None = None
        self._files: Files | None = None
        self._arguments: DapJson = {}
        self._stop_on_entry = self._is_only_run = self._is_configured = False
        self.handlers: dict[str, Handler] = {
            "initialize": self._initialize,
            "launch": self._launch,
            "restart": self._restart,
            "setBreakpoints": self._set_line_breakpoints,
            "setFunctionBreakpoints": self._set_named_breakpoints,
            "setExceptionBreakpoints": self._set_filters,
            "setDataBreakpoints": self._set_data_breakpoints,
            "dataBreakpointInfo": self._data_breakpoint_info,
            "configurationDone": self._configuration_done,
            "threads": self._threads,
            **{command: partial(self._ask_mode, command) for command in _REQUESTS_FOR_THE_MODE},
            "terminate": lambda _: connection.afterwards(partial(connection.event, "terminated")),
            "disconnect": lambda _: self.close(),
            # The connection has acted on these already.
            "pause": lambda _: None,
            "cancel": lambda _: None,
        }

    def close(self) -> None:
        if self._files:
            self._files.close()

    @property
    def _mode(self) -> DebugMode:
        if self._launched is None:
            raise BadRequest("nothing has been launched")
        return self._launched

    def _ask_mode(self, command: str, arguments: DapJson) -> DapJson | None:
        if command not in self._mode.handlers:
            mode = self._arguments.get("mode") or "passes"
            raise BadRequest(f"a session that debugs {mode} has no {command!r}")
        return self._mode.handlers[command](arguments)

    def _initialize(self, arguments: DapJson) -> DapJson:
        if optional(arguments, "pathFormat", str) == "uri":
            raise BadRequest("mir-ls takes paths, not URIs")
        self._client.first_line = int(optional(arguments, "linesStartAt1", bool) is not False)
        self._client.first_column = int(optional(arguments, "columnsStartAt1", bool) is not False)
        self._connection.shows_progress = bool(arguments.get("supportsProgressReporting"))
        self._connection.afterwards(partial(self._connection.event, "initialized"))
        return _CAPABILITIES

    def _launch(self, arguments: DapJson) -> None:
        if self._launched:
            raise BadRequest("this session has been launched already")
        self._begin(arguments)

    def _restart(self, arguments: DapJson) -> None:
        if self._launched is None:
            raise BadRequest("nothing has been launched")
        self._begin(optional(arguments, "arguments", dict) or self._arguments)

    def _begin(self, arguments: DapJson) -> None:
        """If this fails, an earlier launch stays as it is."""
        stop_on_entry = bool(optional(arguments, "stopOnEntry", bool))
        is_only_run = bool(optional(arguments, "noDebug", bool))
        self._launched, self._arguments = self._new_mode(arguments), arguments
        self._stop_on_entry, self._is_only_run = stop_on_entry, is_only_run
        self._breakpoints.launched()
        self._start_if_ready()

    def _new_mode(self, arguments: DapJson) -> DebugMode:
        mode = optional(arguments, "mode", str) or "passes"
        if mode == "passes":
            self._files = self._files or Files()
            return PassMode(self._client, arguments, self._files)
        if mode != "values":
            raise BadRequest('`mode` must be "passes" or "values"')
        try:
            with needing_numpy():
                from mir_ls.dap.values import ValueMode
        except NumpyMissing as error:
            raise BadRequest(str(error)) from None
        return ValueMode(self._client, arguments)

    def _configuration_done(self, _: DapJson) -> None:
        if not self._is_configured:
            self._is_configured = True
            self._start_if_ready()

    def _start_if_ready(self) -> None:
        if self._launched and self._is_configured:
            start = partial(self._launched.start, stop_on_entry=self._stop_on_entry)
            self._connection.afterwards(self._launched.run_through if self._is_only_run else start)

    def _threads(self, arguments: DapJson) -> DapJson | None:
        if self._launched is None:
            return {"threads": [{"id": THREAD, "name": "mir-ls"}]}
        return self._ask_mode("threads", arguments)

    def _set_line_breakpoints(self, arguments: DapJson) -> DapJson:
        path, first = (
            required(required(arguments, "source", dict), "path", str),
            self._client.first_line,
        )

        def bind(line: int, condition: str) -> BoundBreakpoint:
            point, line = self._mode.line_breakpoint(path, line - first, condition)
            return point, {"line": line + first, "source": {"path": path}}

        given = each(arguments, "breakpoints", dict)
        binds = [partial(bind, required(one, "line", int), _condition(one)) for one in given]
        return self._breakpoints.replace(
            identity(path), (BreakpointRequest("breakpoint", one) for one in binds)
        )

    def _set_named_breakpoints(self, arguments: DapJson) -> DapJson:
        def bind(name: str, condition: str) -> BoundBreakpoint:
            return self._mode.named_breakpoint(name, condition), {}

        given = each(arguments, "breakpoints", dict)
        binds = [partial(bind, required(one, "name", str), _condition(one)) for one in given]
        return self._breakpoints.replace(
            "names", (BreakpointRequest("function breakpoint", one) for one in binds)
        )

    def _set_filters(self, arguments: DapJson) -> DapJson:
        def bind(name: str) -> BoundBreakpoint:
            return self._mode.filter_breakpoint(name), {}

        names = each(arguments, "filters", str)
        return self._breakpoints.replace(
            "filters", (BreakpointRequest("exception", partial(bind, n)) for n in names)
        )

    def _set_data_breakpoints(self, arguments: DapJson) -> DapJson:
        def bind(data_id: str, condition: str) -> BoundBreakpoint:
            return self._mode.data_breakpoint(data_id, condition), {}

        given = each(arguments, "breakpoints", dict)
        binds = [partial(bind, required(one, "dataId", str), _condition(one)) for one in given]
        return self._breakpoints.replace(
            "data", (BreakpointRequest("data breakpoint", one) for one in binds)
        )

    def _data_breakpoint_info(self, arguments: DapJson) -> DapJson | None:
        """Editors ask this whenever they open a variable's menu."""
        if "dataBreakpointInfo" not in self._mode.handlers:
            return {"dataId": None, "description": "Only values can be watched."}
        return self._ask_mode("dataBreakpointInfo", arguments)


def _condition(breakpoint: DapJson) -> str:
    return optional(breakpoint, "condition", str) or ""

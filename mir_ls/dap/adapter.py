"""One handler for each request.

Guarded by tests/dap.
"""

from collections.abc import Callable
from functools import partial

from mir_analysis.ide.debugging.timeline import variables
from mir_analysis.ide.debugging.timeline.breakpoints import (
    BadBreakpoint,
    Breakpoint,
    condition_breakpoint,
    line_breakpoint,
    named_breakpoint,
)
from mir_analysis.ide.debugging.timeline.conditions import SPILL, VERIFIER
from mir_analysis.ide.debugging.timeline.replay import BACK, FORWARD
from mir_analysis.ide.debugging.timeline.steps import Variable
from mir_ls.dap.arguments import BadRequest, DapJson, each, optional, required
from mir_ls.dap.breakpoints import BreakpointRequest, Breakpoints
from mir_ls.dap.files import Files, identity
from mir_ls.dap.launch import launched, program_of
from mir_ls.dap.protocol import Connection, Handler
from mir_ls.dap.session import THREAD, Session

_FILTERS = {SPILL: "First spill", VERIFIER: "Verifier error"}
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
    "exceptionBreakpointFilters": [
        {"filter": name, "label": label, "default": False} for name, label in _FILTERS.items()
    ],
}


class Adapter:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._points = Breakpoints(connection)
        self._launched: Session | None = None
        self._program = ""
        self._arguments: DapJson = {}
        self._stop_on_entry = self._is_only_run = self._is_configured = False
        self._first_line = self._first_column = 1
        self.handlers: dict[str, Handler] = {
            "initialize": self._initialize,
            "launch": self._launch,
            "restart": self._restart,
            "setBreakpoints": self._set_line_breakpoints,
            "setFunctionBreakpoints": self._set_named_breakpoints,
            "setExceptionBreakpoints": self._set_filters,
            "configurationDone": self._configuration_done,
            "next": partial(self._move, Session.step, FORWARD),
            "stepIn": partial(self._move, Session.step, FORWARD),
            "stepOut": partial(self._move, Session.step, FORWARD),
            "stepBack": partial(self._move, Session.step, BACK),
            "continue": partial(self._move, Session.run, FORWARD),
            "reverseContinue": partial(self._move, Session.run, BACK),
            "threads": self._threads,
            "stackTrace": self._stack_trace,
            "scopes": self._scopes,
            "variables": self._variables,
            "evaluate": self._evaluate,
            "source": self._source,
            "exceptionInfo": self._exception_info,
            "mir-ls/diff": self._diff,
            "terminate": lambda _: connection.afterwards(partial(connection.event, "terminated")),
            "disconnect": lambda _: self.close(),
            # The connection has acted on these already.
            "pause": lambda _: None,
            "cancel": lambda _: None,
        }

    def close(self) -> None:
        if self._launched:
            self._launched.files.close()

    @property
    def _session(self) -> Session:
        if self._launched is None:
            raise BadRequest("nothing has been launched")
        return self._launched

    def _initialize(self, arguments: DapJson) -> DapJson:
        if optional(arguments, "pathFormat", str) == "uri":
            raise BadRequest("mir-ls takes paths, not URIs")
        self._first_line = int(optional(arguments, "linesStartAt1", bool) is not False)
        self._first_column = int(optional(arguments, "columnsStartAt1", bool) is not False)
        self._connection.shows_progress = bool(arguments.get("supportsProgressReporting"))
        self._connection.afterwards(partial(self._connection.event, "initialized"))
        return _CAPABILITIES

    def _launch(self, arguments: DapJson) -> None:
        if self._launched:
            raise BadRequest("this session has been launched already")
        self._record(arguments)

    def _restart(self, arguments: DapJson) -> None:
        if self._launched is None:
            raise BadRequest("nothing has been launched")
        self._record(optional(arguments, "arguments", dict) or self._arguments)

    def _record(self, arguments: DapJson) -> None:
        """If this fails, an earlier recording stays as it is."""
        stop_on_entry = bool(optional(arguments, "stopOnEntry", bool))
        is_only_run = bool(optional(arguments, "noDebug", bool))
        program = program_of(arguments)
        with self._connection.progress(f"Recording {program.name}") as show:
            timeline = launched(arguments, show)
        files = self._launched.files if self._launched else Files()
        self._launched = Session(timeline, files, self._connection, self._points)
        files.show(timeline)
        self._program, self._arguments = identity(program), arguments
        self._stop_on_entry, self._is_only_run = stop_on_entry, is_only_run
        self._connection.say("\n".join(timeline.notes))
        self._points.launched()
        self._start_if_ready()

    def _configuration_done(self, _: DapJson) -> None:
        if not self._is_configured:
            self._is_configured = True
            self._start_if_ready()

    def _start_if_ready(self) -> None:
        if self._launched and self._is_configured:
            start = partial(self._launched.start, stop_on_entry=self._stop_on_entry)
            self._connection.afterwards(self._launched.run_through if self._is_only_run else start)

    def _set_line_breakpoints(self, arguments: DapJson) -> DapJson:
        path = required(required(arguments, "source", dict), "path", str)

        def bind(line: int, condition: str) -> tuple[Breakpoint, DapJson]:
            timeline, step = self._session.timeline, self._session.files.step_of(path)
            if step is None and identity(path) != self._program:
                raise BadBreakpoint("this file is neither the program nor one of its steps")
            point, line = line_breakpoint(timeline, step, line - self._first_line, condition)
            return point, {"line": line + self._first_line, "source": {"path": path}}

        given = each(arguments, "breakpoints", dict)
        binds = [partial(bind, required(one, "line", int), _condition(one)) for one in given]
        return self._points.replace(
            identity(path), (BreakpointRequest("breakpoint", one) for one in binds)
        )

    def _set_named_breakpoints(self, arguments: DapJson) -> DapJson:
        def bind(name: str, condition: str) -> tuple[Breakpoint, DapJson]:
            return named_breakpoint(self._session.timeline, name, condition), {}

        given = each(arguments, "breakpoints", dict)
        binds = [partial(bind, required(one, "name", str), _condition(one)) for one in given]
        return self._points.replace(
            "names", (BreakpointRequest("function breakpoint", one) for one in binds)
        )

    def _set_filters(self, arguments: DapJson) -> DapJson:
        def bind(name: str) -> tuple[Breakpoint, DapJson]:
            return condition_breakpoint(self._session.timeline, name), {}

        names = each(arguments, "filters", str)
        return self._points.replace(
            "filters", (BreakpointRequest("exception", partial(bind, n)) for n in names)
        )

    def _move(self, move: Callable[[Session, int], None], way: int, _: DapJson) -> None:
        self._connection.afterwards(partial(move, self._session, way))

    def _threads(self, _: DapJson) -> DapJson:
        timeline = self._launched.timeline if self._launched else None
        name = f"{timeline.function} ({timeline.origin})" if timeline else "mir-ls"
        return {"threads": [{"id": THREAD, "name": name}]}

    def _stack_trace(self, arguments: DapJson) -> DapJson:
        session = self._session
        path = session.files.path(session.index)
        frame = {
            "id": session.index + 1,
            "name": session.timeline.heading(session.index),
            "source": {"name": path.name, "path": str(path), "origin": session.timeline.origin},
            "line": session.line + self._first_line,
            "column": self._first_column,
        }
        frames = [] if optional(arguments, "startFrame", int) else [frame]
        return {"stackFrames": frames, "totalFrames": 1}

    def _scopes(self, _: DapJson) -> DapJson:
        session = self._session
        scopes = variables.scopes(session.timeline, session.index, session.line)
        return {
            "scopes": [
                {"name": one.name, "variablesReference": self._reference(one), "expensive": False}
                for one in scopes
            ]
        }

    def _variables(self, arguments: DapJson) -> DapJson:
        seen, reference = self._session.variables, required(arguments, "variablesReference", int)
        children = seen[reference - 1].children if 0 < reference <= len(seen) else None
        if children is None:
            raise BadRequest(f"this stop has no variable {reference}")
        return {
            "variables": [
                {"name": one.name, "value": one.value, "variablesReference": self._reference(one)}
                for one in children()
            ]
        }

    def _reference(self, variable: Variable) -> int:
        if variable.children is None:
            return 0
        self._session.variables.append(variable)
        return len(self._session.variables)

    def _evaluate(self, arguments: DapJson) -> DapJson:
        session, expression = self._session, required(arguments, "expression", str)
        result = variables.evaluate(session.timeline, session.index, session.line, expression)
        return {"result": result, "variablesReference": 0}

    def _source(self, arguments: DapJson) -> DapJson:
        path = required(required(arguments, "source", dict), "path", str)
        step = self._session.files.step_of(path)
        if step is None:
            raise BadRequest(f"{path} is no step of this session")
        return {"content": self._session.timeline.steps[step].state.text}

    def _exception_info(self, _: DapJson) -> DapJson:
        session = self._session
        label = session.timeline.label(session.index)
        return {"exceptionId": label, "description": session.why, "breakMode": "always"}

    def _diff(self, _: DapJson) -> DapJson:
        session = self._session
        timeline, index = session.timeline, session.index
        earlier = timeline.earlier(index)
        return {
            "before": None if earlier is None else str(session.files.path(earlier)),
            "after": str(session.files.path(index)),
            "line": session.line + self._first_line,
            "title": f"{timeline.function}: {timeline.heading(index)}",
        }


def _condition(breakpoint: DapJson) -> str:
    return optional(breakpoint, "condition", str) or ""

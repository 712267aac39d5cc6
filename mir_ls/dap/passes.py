"""The requests of a session that steps through passes.

Guarded by tests/dap.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from mir_analysis.ide.debugging.timeline import variables
from mir_analysis.ide.debugging.timeline.breakpoints import (
    BadBreakpoint,
    Breakpoint,
    condition_breakpoint,
    guarded,
    line_breakpoint,
    named_breakpoint,
)
from mir_analysis.ide.debugging.timeline.replay import BACK, FORWARD
from mir_analysis.ide.debugging.timeline.steps import Variable
from mir_analysis.text import Unreadable
from mir_ls.dap.arguments import BadRequest, DapJson, optional, required
from mir_ls.dap.files import Files, identity
from mir_ls.dap.launch import input_of, program_of, recorded_timeline
from mir_ls.dap.mode import DebugClient
from mir_ls.dap.protocol import Handler
from mir_ls.dap.session import THREAD, Session
from mir_ls.launches import needing_numpy

WRONG_VALUE = "wrong-value"


class PassMode:
    def __init__(self, client: DebugClient, arguments: DapJson, files: Files) -> None:
        self._client, self._arguments = client, arguments
        program, connection = program_of(arguments), client.connection
        with connection.progress(f"Recording {program.name}") as show:
            timeline = recorded_timeline(arguments, show)
        self._session = Session(timeline, files, connection, client.points)
        self._program = identity(program)
        files.show(timeline)
        connection.say("\n".join(timeline.notes))
        self.handlers: Mapping[str, Handler] = {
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
            "mir-ls/runStep": self._run_step,
        }

    def start(self, *, stop_on_entry: bool) -> None:
        self._session.start(stop_on_entry=stop_on_entry)

    def run_through(self) -> None:
        self._session.run_through()

    def line_breakpoint(self, path: str, line: int, condition: str) -> tuple[Breakpoint, int]:
        step = self._session.files.step_of(path)
        if step is None and identity(path) != self._program:
            raise BadBreakpoint("this file is neither the program nor one of its steps")
        return line_breakpoint(self._session.timeline, step, line, condition)

    def named_breakpoint(self, name: str, condition: str) -> Breakpoint:
        if name.strip().lower().replace(" ", "-") == WRONG_VALUE:
            return guarded(self._session.timeline, self._wrong_value, condition)
        return named_breakpoint(self._session.timeline, name, condition)

    def filter_breakpoint(self, name: str) -> Breakpoint:
        if name == WRONG_VALUE:
            return self._wrong_value
        return condition_breakpoint(self._session.timeline, name)

    @cached_property
    def _wrong_value(self) -> Breakpoint:
        with needing_numpy():
            from mir_ls.dap.values.launch import launch_of
            from mir_ls.dap.wrong_value import WrongValueBreakpoint
        given = input_of(self._arguments)
        try:
            folder = program_of(self._arguments).parent
            launch = None if given is None else launch_of(given, folder)[0]
        except BadRequest as why:
            raise BadBreakpoint(str(why)) from None
        return WrongValueBreakpoint(self._session.timeline, launch, self._client.connection.say)

    def data_breakpoint(self, data_id: str, condition: str) -> Breakpoint:
        raise BadBreakpoint("only a session that debugs values stops at a write")

    def _move(self, move: Callable[[Session, int], None], direction: int, _: DapJson) -> None:
        self._client.connection.afterwards(partial(move, self._session, direction))

    def _threads(self, _: DapJson) -> DapJson:
        timeline = self._session.timeline
        return {"threads": [{"id": THREAD, "name": f"{timeline.function} ({timeline.origin})"}]}

    def _stack_trace(self, arguments: DapJson) -> DapJson:
        session = self._session
        path = session.files.path(session.index)
        frame = {
            "id": session.index + 1,
            "name": session.timeline.heading(session.index),
            "source": {"name": path.name, "path": str(path), "origin": session.timeline.origin},
            "line": session.line + self._client.first_line,
            "column": self._client.first_column,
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
            "line": session.line + self._client.first_line,
            "title": f"{timeline.function}: {timeline.heading(index)}",
        }

    def _run_step(self, _: DapJson) -> DapJson:
        """The arguments of a launch that debugs the values of the function as this step left it."""
        session = self._session
        state = session.timeline.steps[session.index].state
        target = state.unit.context.target
        if target is None:
            raise BadRequest("this step's target is not known")
        spec, given = target.spec, input_of(self._arguments)
        launch = {
            "name": f"Run after {session.timeline.label(session.index)}",
            "mode": "values",
            "program": str(self._runnable_path()),
            "function": state.function,
            "target": {"triple": spec.triple, "cpu": spec.cpu, "features": ",".join(spec.features)},
            "input": given if isinstance(given, dict | None) else str(given),
            "tables": self._arguments.get("tables"),
            "llvmRelease": state.options.release,
            "stopOnEntry": True,
        }
        return {key: value for key, value in launch.items() if value is not None}

    def _runnable_path(self) -> Path:
        session = self._session
        if runnable := session.timeline.runnable:
            # If llc cannot print the rest, the dump alone may still run.
            with suppress(Unreadable):
                return session.files.runnable_path(session.index, runnable(session.index).text)
        return session.files.path(session.index)

"""The requests of a session that debugs values. Guarded by tests/dap/test_values.py."""

from base64 import b64encode
from collections.abc import Mapping
from functools import partial

from mir_analysis.execution.wave import Wave
from mir_analysis.ide.debugging.timeline.breakpoints import BadBreakpoint
from mir_analysis.ide.debugging.timeline.conditions import BadCondition
from mir_analysis.ide.debugging.values import breakpoints, variables
from mir_analysis.ide.debugging.values.breakpoints import ValueBreakpoint
from mir_analysis.ide.debugging.values.frames import WaveFrame, frames_of, wave_name
from mir_analysis.ide.debugging.values.locations import MemoryLocation
from mir_analysis.ide.debugging.values.memory import defined_bytes
from mir_analysis.ide.debugging.values.replay import StepKind
from mir_analysis.ide.debugging.values.variables import RunVariable
from mir_ls.dap.arguments import BadRequest, DapJson, optional, required
from mir_ls.dap.files import identity
from mir_ls.dap.launch import program_of
from mir_ls.dap.mode import DebugClient
from mir_ls.dap.protocol import Handler
from mir_ls.dap.values.launch import replay_of
from mir_ls.dap.values.session import ValueSession


class ValueMode:
    def __init__(self, client: DebugClient, arguments: DapJson) -> None:
        self._client, self._path = client, program_of(arguments)
        self._replay, note = replay_of(arguments)
        self._session = ValueSession(self._replay, client)
        client.connection.say(note)
        self.handlers: Mapping[str, Handler] = {
            "next": partial(self._step, StepKind.OVER),
            "stepIn": partial(self._step, StepKind.INTO),
            "stepOut": partial(self._step, StepKind.OUT),
            "stepBack": self._step_back,
            "continue": self._continue,
            "reverseContinue": self._reverse_continue,
            "threads": self._threads,
            "stackTrace": self._stack_trace,
            "scopes": self._scopes,
            "variables": self._variables,
            "evaluate": self._evaluate,
            "exceptionInfo": self._exception_info,
            "readMemory": self._read_memory,
            "dataBreakpointInfo": self._data_breakpoint_info,
            "mir-ls/origin": self._origin,
        }

    def start(self, *, stop_on_entry: bool) -> None:
        self._session.start(stop_on_entry=stop_on_entry)

    def run_through(self) -> None:
        self._session.run_through()

    # Breakpoints

    def line_breakpoint(self, path: str, line: int, condition: str) -> tuple[ValueBreakpoint, int]:
        if identity(path) != identity(self._path):
            raise BadBreakpoint("this file is not the one that runs")
        replay = self._replay
        return breakpoints.breakpoint_at_line(replay.document, replay.program, line, condition)

    def named_breakpoint(self, name: str, condition: str) -> ValueBreakpoint:
        """Not every editor has data breakpoints, so `write %5` is one too."""
        verb, _, location = name.strip().partition(" ")
        program = self._replay.program
        if verb == "write" and location:
            return breakpoints.breakpoint_on_write(program, program.entry.name, location, condition)
        return breakpoints.breakpoint_at_function(program, name, condition)

    def filter_breakpoint(self, name: str) -> ValueBreakpoint:
        raise BadBreakpoint("only a session that debugs passes stops at this")

    def data_breakpoint(self, data_id: str, condition: str) -> ValueBreakpoint:
        location, _, function = data_id.partition(" in ")
        program = self._replay.program
        function = function or program.entry.name
        return breakpoints.breakpoint_on_write(program, function, location, condition)

    def _data_breakpoint_info(self, arguments: DapJson) -> DapJson:
        name = required(arguments, "name", str)
        if reference := optional(arguments, "variablesReference", int):
            frame, children = self._children(reference)
            name = next((one.expression or "" for one in children if one.name == name), "")
        else:
            frame = self._frame(arguments)
        try:
            location = variables.location_in(frame, name)
        except BadCondition as why:
            return {"dataId": None, "description": str(why)}
        return {
            "dataId": f"{location.text} in {frame.code.name}",
            "description": location.text,
            "accessTypes": ["write"],
        }

    # Moving

    def _step(self, kind: StepKind, arguments: DapJson) -> None:
        move = partial(self._replay.step, self._wave(arguments), kind, self._client.points.bound())
        self._client.connection.afterwards(partial(self._session.forward, move))

    def _continue(self, _: DapJson) -> None:
        move = partial(self._replay.resume, self._client.points.bound())
        self._client.connection.afterwards(partial(self._session.forward, move))

    def _step_back(self, arguments: DapJson) -> None:
        move = partial(self._replay.step_back, self._wave(arguments))
        self._client.connection.afterwards(partial(self._session.back, move))

    def _reverse_continue(self, _: DapJson) -> None:
        move = partial(self._replay.reverse, self._client.points.bound())
        self._client.connection.afterwards(partial(self._session.back, move))

    def _origin(self, arguments: DapJson) -> DapJson:
        frame, connection = self._frame(arguments), self._client.connection
        location = variables.location_in(frame, required(arguments, "expression", str))
        with connection.progress(f"Looking for the origin of {location.text}"):
            stop = self._replay.go_to_origin(frame, location)
        connection.afterwards(partial(self._session.arrive, stop, "goto"))
        line = self._replay.line(self._replay.waves[stop.wave].frame)
        return {"result": f"Line {line + 1} writes {location.text}.", "variablesReference": 0}

    # Looking

    def _threads(self, _: DapJson) -> DapJson:
        waves = self._replay.waves.items()
        return {"threads": [{"id": number, "name": wave_name(wave)} for number, wave in waves]}

    def _stack_trace(self, arguments: DapJson) -> DapJson:
        frames = frames_of(self._wave(arguments))
        start, count = (optional(arguments, key, int) or 0 for key in ("startFrame", "levels"))
        shown = [self._frame_json(frame) for frame in frames[start:][: count or None]]
        return {"stackFrames": shown, "totalFrames": len(frames)}

    def _frame_json(self, frame: WaveFrame) -> DapJson:
        self._session.frames.append(frame)
        return {
            "id": len(self._session.frames),
            "name": frame.code.name,
            "source": {"name": self._path.name, "path": str(self._path)},
            "line": self._replay.line(frame.call) + self._client.first_line,
            "column": self._client.first_column,
        }

    def _scopes(self, arguments: DapJson) -> DapJson:
        frame = self._frame(arguments)
        scopes = [
            {
                "name": one.name,
                "variablesReference": self._reference(frame, one),
                "expensive": False,
            }
            for one in variables.scopes(self._replay, frame)
        ]
        return {"scopes": scopes}

    def _variables(self, arguments: DapJson) -> DapJson:
        frame, children = self._children(required(arguments, "variablesReference", int))
        found = [
            {"name": one.name, "value": one.value, **self._links(frame, one)} for one in children
        ]
        return {"variables": found}

    def _evaluate(self, arguments: DapJson) -> DapJson:
        expression = required(arguments, "expression", str)
        verb, _, location = expression.strip().partition(" ")
        # A watch or a hover must not move the run.
        if verb == "origin" and arguments.get("context") == "repl":
            return self._origin(arguments | {"expression": location})
        frame = self._frame(arguments)
        found = variables.evaluate(frame, expression)
        return {"result": found.value, **self._links(frame, found)}

    def _exception_info(self, _: DapJson) -> DapJson:
        status, _colon, message = self._session.failure.partition(": ")
        return {"exceptionId": status, "description": message, "breakMode": "always"}

    def _read_memory(self, arguments: DapJson) -> DapJson:
        frame = self._frame({})
        location = variables.location_in(frame, required(arguments, "memoryReference", str))
        if not isinstance(location, MemoryLocation):
            raise BadRequest(f"{location.text} is not in memory")
        address = location.address.plus(optional(arguments, "offset", int) or 0)
        count = max(0, required(arguments, "count", int))
        data, unreadable = defined_bytes(frame.wave, address, count)
        return {
            "address": hex(address.offset),
            "data": b64encode(data).decode(),
            "unreadableBytes": unreadable,
        }

    # References

    def _wave(self, arguments: DapJson) -> Wave:
        number = optional(arguments, "threadId", int) or self._session.stop.wave
        if number not in self._replay.waves:
            raise BadRequest(f"thread {number} is no wave of the work-group that is running")
        return self._replay.waves[number]

    def _frame(self, arguments: DapJson) -> WaveFrame:
        """By default, the innermost of the wave that has stopped."""
        number, seen = optional(arguments, "frameId", int), self._session.frames
        if number is None:
            return frames_of(self._wave({}))[0]
        if not 0 < number <= len(seen):
            raise BadRequest(f"this stop has no frame {number}")
        return seen[number - 1]

    def _children(self, reference: int) -> tuple[WaveFrame, list[RunVariable]]:
        seen = self._session.variables
        if not 0 < reference <= len(seen):
            raise BadRequest(f"this stop has no variable {reference}")
        frame, variable = seen[reference - 1]
        return frame, list(variable.children() if variable.children else ())

    def _links(self, frame: WaveFrame, variable: RunVariable) -> DapJson:
        links: DapJson = {"variablesReference": self._reference(frame, variable)}
        if variable.expression:
            links["evaluateName"] = variable.expression
        if variable.address:
            links["memoryReference"] = str(variable.address)
        return links

    def _reference(self, frame: WaveFrame, variable: RunVariable) -> int:
        if variable.children is None:
            return 0
        self._session.variables.append((frame, variable))
        return len(self._session.variables)

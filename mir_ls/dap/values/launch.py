"""From the arguments of `launch` to a replay. Guarded by tests/dap/test_values.py."""

from pathlib import Path

from mir_analysis.execution.launch import RunLaunch
from mir_analysis.execution.stops import RunStopped
from mir_analysis.ide.debugging.values.replay import ValueReplay
from mir_analysis.ide.running.launch_file import BadLaunch, launch_from, read_launch
from mir_analysis.ide.running.run import MADE_UP_LAUNCH
from mir_analysis.ide.running.start import default_unit, executable
from mir_analysis.snapshot import Document
from mir_analysis.spelling import nearest
from mir_analysis.unit import Unit
from mir_ls.dap.arguments import BadRequest, DapJson, optional
from mir_ls.dap.launch import input_of, options_of, program_of, text_of


def replay_of(arguments: DapJson) -> tuple[ValueReplay, str]:
    """The replay, and a sentence that says what runs, and on which inputs."""
    path = program_of(arguments)
    if path.suffix.lower() == ".ll":
        raise BadRequest("only MIR can be run: step through this file's passes, and run a step")
    document = Document(text_of(path), options_of(arguments))
    unit = _unit(document, optional(arguments, "function", str))
    launch, source = launch_of(input_of(arguments), path.parent)
    try:
        replay = ValueReplay(document, executable(document, unit), launch)
    except RunStopped as why:
        raise BadRequest(str(why)) from None
    if replay.execution.wave is None and replay.execution.ending:
        raise BadRequest(replay.execution.ending.message or "the launch has no work-group")
    return replay, f"Running {unit.name} on {source}."


def _unit(document: Document, function: str | None) -> Unit:
    units = {unit.name or "": unit for unit in reversed(document.units)}
    unit = units.get(function.removeprefix("@")) if function else default_unit(document)
    if unit:
        return unit
    if not function or not units:
        raise BadRequest("this file defines no function")
    known = ", ".join(nearest(function, [*units]) or sorted(units)[:5])
    raise BadRequest(f"this file has no function {function!r}; it has {known}")


def launch_of(given: Path | DapJson | None, folder: Path) -> tuple[RunLaunch, str]:
    if given is None:
        return MADE_UP_LAUNCH, "made-up inputs"
    try:
        if isinstance(given, Path):
            return read_launch(text_of(given), given.parent), given.name
        return launch_from(given, folder), "the launch in `input`"
    except BadLaunch as why:
        raise BadRequest(f"{given if isinstance(given, Path) else '`input`'}: {why}") from None

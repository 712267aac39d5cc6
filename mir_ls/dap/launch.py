"""From the arguments of `launch` to a timeline, and to a file's text and options.

Guarded by tests/dap/test_launch.py.
"""

import os
from collections.abc import Callable
from pathlib import Path

from mir_analysis.ide.debugging.timeline.steps import Timeline
from mir_analysis.limits import LLC_SECONDS
from mir_analysis.releases import EXPECTED_RELEASE, named_release
from mir_analysis.snapshot import Options
from mir_analysis.target.choice import TargetOverride
from mir_analysis.target.folders import folder_fault
from mir_analysis.text import Unreadable
from mir_ls.dap.arguments import BadRequest, DapJson, each, optional, required
from mir_ls.llvm.llc import release_of_named
from mir_ls.llvm.recording import load_program, timeline_of
from mir_ls.reading import read_file


def program_of(arguments: DapJson) -> Path:
    return Path(required(arguments, "program", str)).absolute()


def input_of(arguments: DapJson) -> Path | DapJson | None:
    """A run's launch, or its file. The default is the file beside the program, if any."""
    given, program = arguments.get("input"), program_of(arguments)
    if given in (None, ""):
        beside = program.with_name(f"{program.name}.launch.json")
        return beside if beside.exists() else None
    # Neovim sends [] for an empty table.
    if isinstance(given, dict) or given == []:
        return given or {}
    if not isinstance(given, str):
        raise BadRequest("`input` must be the path of a launch file, or the launch as an object")
    return program.parent / given


def recorded_timeline(arguments: DapJson, show: Callable[[str], None]) -> Timeline:
    path, llc = program_of(arguments), arguments.get("llc")
    if not isinstance(llc, str | bool | None):
        raise BadRequest("`llc` must be the path or name of llc, or false")
    seconds = optional(arguments, "timeLimit", float)
    if seconds is not None and not 0 < seconds < 1e9:
        raise BadRequest("`timeLimit` must be a number of seconds above 0")
    words, function = each(arguments, "args", str), optional(arguments, "function", str)
    llc, seconds = True if llc is None else llc, seconds or LLC_SECONDS
    text, options = text_of(path), options_of(arguments)
    program = load_program(path.name, text, function or None, options, llc, seconds)
    return timeline_of(
        program, llc, words, seconds, lambda size: show(f"llc has printed {size / 1e6:.1f} MB")
    )


def options_of(arguments: DapJson) -> Options:
    llc = arguments.get("llc")
    run = optional(arguments, "run", int)
    if run is not None and run < 1:
        raise BadRequest("`run` must be the number of a RUN line that calls llc, from 1")
    return Options(
        target=_target(arguments),
        run=run,
        tables=_tables(optional(arguments, "tables", str)),
        release=_release(arguments.get("llvmRelease")),
        llc_release=release_of_named(llc) if isinstance(llc, str) else None,
    )


def _target(arguments: DapJson) -> TargetOverride:
    # Neovim sends [] for an empty table, and VS Code "" for a string that nobody set.
    given = required(arguments, "target", dict) if arguments.get("target") else {}
    parts = (optional(given, name, str) or None for name in ("triple", "cpu", "features"))
    return TargetOverride(*parts)


def _tables(given: str | None) -> Path | None:
    if not given:
        return None
    folder = Path(os.path.expanduser(given)).absolute()  # noqa: PTH111
    if fault := folder_fault(folder):
        raise BadRequest(f"`tables` cannot be used: {fault}")
    return folder


def _release(given: object) -> int | None:
    if given in (None, ""):
        return None
    if release := named_release(str(given)):
        return release
    raise BadRequest(f"`llvmRelease` must be {EXPECTED_RELEASE}")


def text_of(path: Path) -> str:
    try:
        return read_file(path)
    except Unreadable as why:
        raise BadRequest(f"{path}: {why}") from None

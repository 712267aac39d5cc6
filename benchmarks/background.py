"""Typing in one kernel while the worker allocates, runs and compares a larger one.

An edit cancels the jobs of its own file, so it takes two files. Keys go on from before each job is
sent until its result has come, which makes the slowest key show any stop of the main thread.
"""

import json
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from statistics import median

from benchmarks import kernels
from benchmarks.editing import key_seconds, vector_line
from benchmarks.editor import Editor
from benchmarks.figures import LOAD, Figure, command_seconds, ratio, scratch_file
from conformance.llc import LLC

_SECONDS_BETWEEN_KEYS = 0.03
# Those of a local edit, and of an edit of the control flow, with nothing in the background.
_MEDIAN_GOAL, _SLOWEST_GOAL = 1 / 20, 1 / 2


def while_jobs_run(typed: Path | None = None, worked_on: Path | None = None) -> Iterator[Figure]:
    typed, worked_on = typed or kernels.path("flow-5k"), worked_on or kernels.path("flow-50k")
    llc = command_seconds([LLC, *kernels.TARGET, *LOAD, str(typed)], 3)
    text = worked_on.read_text()
    # The saved file differs in a way that keeps the results, so the comparison makes every trial.
    saved = text.replace("    S_ENDPGM", "    S_NOP 0\n    S_ENDPGM").split("\n")
    with scratch_file(saved) as path, Editor() as editor:
        Path(f"{path}.launch.json").write_text(json.dumps(kernels.LAUNCH))
        uri, line = path.as_uri(), vector_line(text.split("\n"))
        type_key = _typist(editor, typed)
        editor.open(path, text)
        editor.await_errors(lambda errors: not errors)
        editor.uri = typed.as_uri()

        def figures(job: str, is_done: Callable[[], bool]) -> Iterator[Figure]:
            times = [type_key()]
            while not is_done():
                times.append(type_key())
            yield ratio(f"during {job}, median key to hints", median(times), llc, _MEDIAN_GOAL)
            yield ratio(f"during {job}, slowest key to hints", max(times), llc, _SLOWEST_GOAL)

        def start(command: str) -> None:
            editor.post("workspace/executeCommand", {"command": command, "arguments": [uri, line]})

        yield from figures("an allocation", lambda: editor.has_allocation(uri))
        start("mir-ls.runFunction")
        yield from figures("a run", lambda: _has_run(editor, uri))
        editor.shown.clear()
        start("mir-ls.compareEdit")
        yield from figures("a comparison", lambda: _has_compared(editor))


def _typist(editor: Editor, path: Path) -> Callable[[], float]:
    """Opens the file. Each call of the result types a key in it, and gives its time."""
    lines, numbers = path.read_text().split("\n"), count(1)
    line = vector_line(lines)
    editor.open(path, "\n".join([*lines[:line], "    S_NOP 0", *lines[line:]]))
    editor.await_errors(lambda errors: not errors)
    editor.hints(line)
    editor.version += 1

    def type_key() -> float:
        time.sleep(_SECONDS_BETWEEN_KEYS)
        return key_seconds(editor, line, f"    S_NOP {next(numbers)}", line)

    return type_key


def _has_run(editor: Editor, uri: str) -> bool:
    titles = editor.lens_titles(uri)
    if failures := [title for title in titles if title.startswith("Not run")]:
        raise RuntimeError(failures[0])
    return any(title.startswith("Sample run") for title in titles)


def _has_compared(editor: Editor) -> bool:
    """The first message only says that it has begun."""
    if failures := [message for message in editor.shown if message.startswith("mir-ls")]:
        raise RuntimeError(failures[0])
    return len(editor.shown) > 1

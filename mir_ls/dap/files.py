"""The steps' texts as files, so that the language server works on them as on any other.

Guarded by tests/dap/test_stepping.py.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from mir_analysis.ide.debugging.timeline.steps import FunctionVersion, Timeline, TimelineStep


class Files:
    """The steps' texts on disk. Each is written when first asked for, and named after its step."""

    def __init__(self) -> None:
        # The editors know a step's file by this prefix.
        self._folder = TemporaryDirectory(prefix="mir-ls-steps-", ignore_cleanup_errors=True)
        self._steps: Sequence[TimelineStep] = ()
        self._first_step_with: dict[FunctionVersion, int] = {}
        self._written: dict[str, int] = {}

    def show(self, timeline: Timeline) -> None:
        """The files of an earlier recording keep their paths, and so their breakpoints."""
        self._steps, self._first_step_with = timeline.steps, {}
        for index, step in enumerate(self._steps):
            self._first_step_with.setdefault(step.state, index)
        earlier, self._written = self._written, {}
        for name, index in earlier.items():
            path = Path(name)
            with suppress(FileNotFoundError):
                path.chmod(0o644)
            if index < len(self._steps) and identity(self._path_of(index)) == name:
                self._write(index)
            else:
                path.unlink(missing_ok=True)

    def path(self, index: int) -> Path:
        index = self._first_step_with[self._steps[index].state]
        path = self._path_of(index)
        if not path.exists():
            self._write(index)
        return path

    def runnable_path(self, index: int, text: str) -> Path:
        """Writes the step as a whole .mir file, since a dump lacks what a run needs."""
        path = self._path_of(index).with_suffix(".run.mir")
        path.write_bytes(text.encode())
        return path

    def _path_of(self, index: int) -> Path:
        name = re.sub(r"[^-\w]", "_", self._steps[index].name[:60], flags=re.ASCII)
        return Path(self._folder.name, f"{index:03}-{name}.mir")

    def _write(self, index: int) -> None:
        path = self._path_of(index)
        path.write_bytes(self._steps[index].state.text.encode())
        # An edit would change nothing in the recording.
        path.chmod(0o444)
        self._written[identity(path)] = index

    def step_of(self, path: str) -> int | None:
        return self._written.get(identity(path))

    def close(self) -> None:
        self._folder.cleanup()


def identity(path: str | Path) -> str:
    """A key that is the same for all spellings of one file's path."""
    return os.path.normcase(os.path.realpath(path))

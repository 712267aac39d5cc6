"""What every front end needs before it runs a function: NumPy, and a launch from a file.

Importing this does not load NumPy. Guarded by tests/cli/test_run.py.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from mir_analysis.execution.launch import RunLaunch
from mir_analysis.text import Unreadable
from mir_ls.reading import read_file


class NumpyMissing(Unreadable):
    """The VS Code extension bundles neither NumPy nor ml_dtypes."""


@contextmanager
def needing_numpy() -> Iterator[None]:
    """Goes around the interpreter's first import, and around a run, which may load ml_dtypes."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in ("numpy", "ml_dtypes"):
            raise
        raise NumpyMissing(
            "running MIR needs NumPy and ml_dtypes: pip install numpy ml_dtypes"
        ) from None


def launch_beside(program: Path | None) -> RunLaunch:
    """The launch in `x.mir.launch.json` for `x.mir`, or else a made-up one. Raises `Unreadable`."""
    from mir_analysis.ide.running.run import MADE_UP_LAUNCH

    path = Path(f"{program}.launch.json")
    if program is None or not os.path.lexists(path):
        return MADE_UP_LAUNCH
    return parsed_launch(path, partial(read_file, path))


def parsed_launch(path: Path, read: Callable[[], str]) -> RunLaunch:
    """Raises `Unreadable`, with a message that names the launch file."""
    from mir_analysis.ide.running.launch_file import BadLaunch, read_launch

    try:
        return read_launch(read(), path.parent)
    except (BadLaunch, Unreadable) as error:
        raise Unreadable(f"{path}: {error}") from None

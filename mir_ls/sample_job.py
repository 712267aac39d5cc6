"""Makes a sample run in the worker process, which so need not import the server.

Guarded by tests/lsp/test_sample_runs.py.
"""

from dataclasses import replace
from importlib import invalidate_caches
from pathlib import Path

from mir_analysis.ide.packed import PackedList
from mir_analysis.ide.running.results import SampleRun
from mir_analysis.snapshot import Document
from mir_analysis.text import Unreadable
from mir_ls.launches import launch_beside, needing_numpy


def sample_at(index: int, path: Path | None, document: Document) -> SampleRun | Unreadable:
    """Of the function with this index, in the file at `path`."""
    # NumPy may have been installed since the last try.
    invalidate_caches()
    try:
        with needing_numpy():
            from mir_analysis.ide.running.run import sample_run

            run = sample_run(document, document.units[index], launch_beside(path))
    except Unreadable as error:
        return error
    return replace(run, instructions=PackedList(run.instructions))

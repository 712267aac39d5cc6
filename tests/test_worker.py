"""Jobs on snapshots, in another process."""

import os
import subprocess
import sys
from functools import partial
from operator import attrgetter
from pathlib import Path
from queue import SimpleQueue

import pytest

from mir_analysis.cancel import checkpoint
from mir_analysis.snapshot import Document
from mir_analysis.text import Position, Range
from mir_ls import worker as worker_module
from mir_ls.worker import Job, JobFailed, Worker

TEXT = "---\nname: f\n...\n"
SNAPSHOT = Document(TEXT).snapshot()


def name(document):
    return document.units[0].name


def process_id(_document):
    return os.getpid()


def fail(_document):
    raise KeyError("a bug")


def crash(_document):
    os._exit(3)


def hang(mark, heeds_cancel, _document):
    mark.touch()
    while True:
        if heeds_cancel:
            checkpoint()


@pytest.fixture(scope="module")
def worker():
    worker = Worker()
    yield worker
    worker.release()


def result_of(worker, compute, snapshot=SNAPSHOT):
    results = SimpleQueue()
    worker.submit(Job(snapshot, compute, results.put))
    return results.get(timeout=60)


def test_a_job_sees_its_snapshot_and_no_later_edit(worker):
    document = Document(TEXT)
    before = document.snapshot()
    document.edit(Range(Position(1, 6), Position(1, 7)), "g")
    snapshots = before, document.snapshot(), before, before
    assert [result_of(worker, name, each) for each in snapshots] == ["f", "g", "f", "f"]


def test_a_snapshot_that_is_sent_in_parts_arrives_whole(worker, monkeypatch):
    monkeypatch.setattr(worker_module, "_LINES_AT_ONCE", 3)
    for text in (TEXT * 4, TEXT, ""):
        assert result_of(worker, attrgetter("lines"), Document(text).snapshot()) == text.split("\n")


def test_a_bug_comes_back_with_its_traceback(worker):
    failure = result_of(worker, fail)
    assert isinstance(failure, JobFailed)
    assert "in fail" in failure.__notes__[0]


def test_a_crash_costs_only_its_own_job(worker):
    assert isinstance(result_of(worker, crash), JobFailed)
    assert result_of(worker, name) == "f"


@pytest.mark.parametrize("heeds_cancel", [True, False])
def test_a_cancelled_job_stops_or_is_killed(worker, heeds_cancel, tmp_path, monkeypatch):
    monkeypatch.setattr(worker_module, "_SECONDS_TO_STOP", 60 if heeds_cancel else 0)
    first, results, mark = result_of(worker, process_id), [], tmp_path / "started"
    job = Job(SNAPSHOT, partial(hang, mark, heeds_cancel), results.append)
    worker.submit(job)
    while not (mark.exists() or results):
        job.cancelled.wait(0.01)
    job.cancelled.set()
    assert (result_of(worker, process_id) == first) == heeds_cancel
    assert results == []


def test_releasing_ends_the_process(worker):
    first = result_of(worker, process_id)
    worker.release()
    assert result_of(worker, process_id) not in (first, os.getpid())


PARENT = """
import multiprocessing, sys, threading
sys.path[:] = {path!r}
from mir_analysis.snapshot import Document
from mir_ls.worker import Job, Worker

def hang(document):
    print(sys.flags.isolated, sys.flags.no_site, flush=True)
    while True:
        pass

if __name__ == "__main__":
    worker = Worker()
    assert not multiprocessing.active_children()
    worker.submit(Job(Document("").snapshot(), hang, print))
    threading.Event().wait()
"""


def test_it_starts_under_the_extensions_flags_and_dies_with_its_parent(tmp_path):
    packages = [
        str(Path(sys.modules[each].__file__).parents[1]) for each in ("mir_ls", "mir_analysis")
    ]
    script = tmp_path / "run.py"
    script.write_text(PARENT.format(path=[*packages, *sys.path]), encoding="utf-8")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-I", "-S", script], text=True, **pipes) as parent:
        printed = parent.stderr.readline()
        parent.kill()
        # The streams end only once the worker process, which shares them, has ended too.
        output, _ = parent.communicate(timeout=60)
    assert (printed, output) == ("1 1\n", "")

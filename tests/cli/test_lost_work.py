"""A save by someone else, a full disk or short memory costs one message and no file."""

import errno
import os
import resource
import subprocess
from pathlib import Path

import pytest

from mir_analysis.unit import Unit
from mir_ls.cli import fold
from support import wrap

OLD = wrap("bb.0:\n  %0:vgpr_32 = V_MOV_B32_e32 5, implicit $exec\n  S_ENDPGM 0")
NEW = wrap("bb.0:\n  S_ENDPGM 0")
DUMP = "# Machine code for function f: IsSSA\nbb.0:\n  S_ENDPGM 0\n# End machine code for function f.\n"


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "a.mir"
    path.write_text(OLD)
    return path


@pytest.fixture
def limited(mir_ls, tmp_path):
    def limited(*arguments, room, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **variables):
        """Runs a command that cannot make a file longer than `room` bytes."""
        return subprocess.run(
            [mir_ls, *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": ""} | variables,
            stdout=stdout,
            stderr=stderr,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        )

    return limited


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_save_made_meanwhile_stays(run, file, monkeypatch, is_linked):
    real, saved = fold.fold_function, OLD.replace(" 5,", " 6,")
    if is_linked:
        os.link(file, "b.mir")

    def save_and_fold(*arguments):
        file.write_text(saved)
        return real(*arguments)

    monkeypatch.setattr(fold, "fold_function", save_and_fold)
    status, _, errors = run("fold", "--in-place", "a.mir")
    assert (status, file.read_text()) == (2, saved)
    assert "saved by another program" in errors


def test_hard_links_stay_one_file(run, file):
    os.link(file, "b.mir")
    assert run("fold", "--in-place", "a.mir") == (0, "", "")
    assert file.samefile("b.mir")
    assert file.read_text() == NEW


def test_a_linked_file_is_put_back_after_a_failure(run, file, monkeypatch):
    def fail_on_new_text(_):
        if file.read_text() == NEW:
            raise OSError(errno.EIO, "Input/output error")

    os.link(file, "b.mir")
    monkeypatch.setattr("os.fsync", fail_on_new_text)
    status, _, errors = run("fold", "--in-place", "a.mir")
    assert (status, errors) == (2, "mir-ls: a.mir: not changed: Input/output error\n")
    assert file.read_text() == OLD


def test_a_file_that_cannot_be_put_back_has_its_copy_named(run, file, monkeypatch, tmp_path):
    def fail_on_the_file(handle):
        if os.path.samestat(os.fstat(handle), file.stat()):
            raise OSError(errno.EIO, "Input/output error")

    os.link(file, "b.mir")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("os.fsync", fail_on_the_file)
    status, _, errors = run("fold", "--in-place", "a.mir")
    assert (status, "not changed" in errors) == (2, False)
    assert Path(errors.split()[-1]).read_text() == OLD


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("may_give_away", [True, False])
def test_the_owner_stays(run, file, monkeypatch, may_give_away):
    def refuse(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    os.chown(file, 1234, 5678)
    if not may_give_away:
        monkeypatch.setattr("os.chown", refuse)
    assert run("fold", "--in-place", "a.mir") == (0, "", "")
    assert (file.stat().st_uid, file.stat().st_gid, file.read_text()) == (1234, 5678, NEW)


@pytest.mark.parametrize("names", [[], ["out.html"], ["out.html", "link.html"]])
def test_a_report_that_does_not_fit_leaves_what_was_there(limited, file, names):
    paths = [file.with_name(name) for name in names]
    for path in paths[:1]:
        path.write_text("old")
    for path in paths[1:]:
        path.hardlink_to(paths[0])
    done = limited("report", "a.mir", "-o", "out.html", room=1000)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    left = {path.name: path.read_text() for path in file.parent.iterdir() if path != file}
    assert left == dict.fromkeys(names, "old")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", 0),
        ("Dear diary\n", 1),
        ("--- |\n  define void @f() { ret void }\n...\n", 0),
        ("fn main() -> () {\n}\n", 0),
        ("name: my-package\n", 0),
        ("name: my-package\nversion: 1\n", 1),
        ("name: Bug\nabout: A form\nbody:\n  - type: input\n", 1),
    ],
)
def test_a_file_without_machine_code_leaves_the_old_report(run, text, expected):
    Path("out.html").write_text("old")
    status, _, errors = run("report", "-", "-o", "out.html", stdin=text)
    assert (status, Path("out.html").read_text()) == (expected, "old")
    assert "out.html is left as it was" in errors


def test_a_report_can_go_to_a_pipe(mir_ls, file):
    page = subprocess.check_output([mir_ls, "report", file, "-o", "/dev/stdout"])
    assert page.startswith(b"<!DOCTYPE html>")


@pytest.mark.parametrize(
    "call",
    [
        "check --format=json a.mir",
        "pressure a.mir",
        "uniformity --format=json a.mir",
        "fold a.mir",
        "allocate a.mir",
        "convert dump.txt --mtriple=amdgcn --format=json",
        "passes --model a.mir",
        "--help",
        "--version",
    ],
)
def test_output_that_does_not_fit_is_one_message(limited, file, call):
    file.with_name("dump.txt").write_text(DUMP)
    with file.with_name("out").open("w") as out:
        done = limited(*call.split(), room=5, stdout=out)
    assert (done.returncode, done.stderr) == (2, "mir-ls: cannot write: File too large\n")


def test_unbuffered_output_is_not_cut_short_in_silence(limited, file):
    with file.with_name("out").open("w") as out:
        assert limited("fold", "a.mir", room=5, stdout=out, PYTHONUNBUFFERED="1").returncode == 2


def test_with_no_room_for_the_message_the_status_still_tells(limited, file):
    with file.with_name("out").open("w") as out:
        assert limited("fold", "a.mir", room=5, stdout=out, stderr=out).returncode == 2


def test_closed_output_is_one_message(mir_ls, file):
    done = subprocess.run(
        [mir_ls, "fold", file], stderr=subprocess.PIPE, text=True, preexec_fn=lambda: os.close(1)
    )
    assert (done.returncode, done.stderr) == (2, "mir-ls: cannot write: Bad file descriptor\n")


@pytest.mark.parametrize(
    "call", ["check", "pressure", "fold --in-place", "report -o out.html", "passes --model"]
)
def test_short_memory_is_no_internal_error(run, file, monkeypatch, call):
    def exhaust(_):
        raise MemoryError

    monkeypatch.setattr(Unit, "facts", property(exhaust))
    status, output, errors = run(*call.split(), "a.mir")
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert errors.endswith(": out of memory\n")
    assert file.read_text() == OLD

"""A file as git has it."""

import subprocess

import pytest

from mir_analysis.text import Unreadable
from mir_ls.versions import committed_text

NAME = "-é $(x).mir"


def git(folder, *arguments):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    done = subprocess.run(["git", *who, *arguments], cwd=folder, check=True, capture_output=True)
    return done.stdout.decode().strip()


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "tests" / NAME
    path.parent.mkdir()
    path.write_text("committed\n")
    git(tmp_path, "init")
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-m", "first")
    path.write_text("edited\n")
    return path


def test_the_text_is_heads_through_a_link_too(file, tmp_path):
    (tmp_path / "link.mir").symlink_to(file)
    assert committed_text(file) == committed_text(tmp_path / "link.mir") == "committed\n"


def test_a_file_that_git_lacks_gets_gits_reason(file):
    with pytest.raises(Unreadable, match=r"git says: .*new\.mir"):
        committed_text(file.with_name("new.mir"))


def test_no_program_of_the_repositorys_runs(file, tmp_path):
    program, trace = tmp_path / "program", tmp_path / "ran"
    program.write_text(f'#!/bin/sh\n: > "{trace}"\n')
    program.chmod(0o755)
    blob = git(tmp_path, "rev-parse", f"HEAD:tests/{NAME}")
    (tmp_path / ".gitattributes").write_text("* filter=x diff=x\n")
    hooks = "core.fsmonitor core.pager filter.x.smudge diff.x.textconv remote.origin.uploadpack"
    settings = dict.fromkeys(hooks.split(), str(program)) | {
        "remote.origin.url": str(tmp_path),
        "remote.origin.promisor": "true",
        "protocol.file.allow": "always",
    }
    for name, value in settings.items():
        git(tmp_path, "config", name, value)
    assert committed_text(file) == "committed\n"

    # A partial clone fetches an object that it lacks.
    (tmp_path / ".git" / "objects" / blob[:2] / blob[2:]).unlink()
    with pytest.raises(Unreadable):
        committed_text(file)
    assert not trace.exists()

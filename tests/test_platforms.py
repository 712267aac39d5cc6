"""What differs on Windows and macOS, as far as it can be brought about on any system."""

import errno
import json
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from mir_analysis.target.storage import without_host
from mir_ls.cli.inputs import worker_count
from mir_ls.cli.quoting import as_typed
from mir_ls.cli.streams import is_closed_pipe
from mir_ls.cli.terminal import wants_colour
from mir_ls.llvm.executables import find_executable
from support import wrap

UNKNOWN_OPCODE = wrap("bb.0:\n  NOPE ; für 行\n  S_ENDPGM 0")


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")


@pytest.mark.usefixtures("windows")
def test_windows_runs_no_program_of_the_current_folder_and_no_batch_file(tmp_path, monkeypatch):
    programs = tmp_path / "bin"
    programs.mkdir()
    for path in tmp_path / "git.exe", programs / "git.bat", programs / "llc.exe":
        path.touch(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{os.pathsep}{programs}")
    assert find_executable("git") is None
    assert find_executable(str(programs / "git.bat")) is None
    names = ["llc", "llc.exe", str(programs / "llc"), "bin/llc.exe"]
    assert set(map(find_executable, names)) == {programs / "llc.exe"}
    assert find_executable("./git") == find_executable("git", tmp_path) == tmp_path / "git.exe"


@pytest.mark.usefixtures("windows")
def test_windows_gets_no_more_workers_than_its_pools_take():
    assert [worker_count(8), worker_count(128)] == [8, 61]


@pytest.mark.usefixtures("windows")
def test_a_suggested_command_is_quoted_for_cmd():
    assert as_typed(r"C:\a\b.mir", r"C:\a b\c.json") == r'C:\a\b.mir "C:\a b\c.json"'


@pytest.mark.usefixtures("windows")
def test_the_old_console_gets_no_colour(monkeypatch):
    monkeypatch.setattr("mir_ls.cli.terminal.is_terminal", lambda _: True)
    monkeypatch.setattr("os.environ", {})
    assert not wants_colour(sys.stdout)
    monkeypatch.setattr("os.environ", {"WT_SESSION": "1"})
    assert wants_colour(sys.stdout)


@pytest.mark.usefixtures("windows")
def test_an_invalid_argument_means_a_closed_pipe_only_on_writing_to_one(monkeypatch, tmp_path):
    error = OSError(errno.EINVAL, "Invalid argument")
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe, (tmp_path / "out").open("w") as file:
        monkeypatch.setattr("sys.stdout", pipe)
        assert is_closed_pipe(error)
        assert not is_closed_pipe(OSError(errno.EINVAL, "Invalid argument", "a?.mir"))
        monkeypatch.setattr("sys.stdout", file)
        assert not is_closed_pipe(error)


def test_sqlite_takes_the_uri_of_tables_on_a_network_share():
    assert without_host("file:///C:/a/b.sqlite") == "file:///C:/a/b.sqlite"
    address = without_host("file://server/share/b.sqlite")
    assert address == "file:////server/share/b.sqlite"
    sqlite3.connect(f"{address}?mode=memory", uri=True).close()


def command(*arguments, setup, cwd):
    script = f"import sys; {setup}; from mir_ls.cli import main; sys.exit(main())"
    return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, cwd=cwd)


@pytest.mark.parametrize(
    ("arguments", "line_end"),
    [
        (["fold"], "\r\n"),
        (["allocate"], "\r\n"),
        (["extract"], "\n"),
        (["reduce", "--while=unknown-opcode", "-j1"], "\n"),
    ],
)
def test_mir_is_printed_as_it_is_where_text_would_be_translated(arguments, line_end, tmp_path):
    text = UNKNOWN_OPCODE.replace("name: f", "name: für行").replace("\n", "\r\n")
    (tmp_path / "f.mir").write_bytes(text.encode())
    as_on_windows = r"sys.stdout.reconfigure(encoding='cp1252', newline='\r\n')"
    printed = command(*arguments, "f.mir", setup=as_on_windows, cwd=tmp_path).stdout.decode()
    assert f"für行{line_end}" in printed
    assert "\r\r" not in printed


def test_workers_need_no_fork(tmp_path):
    for name in "ab":
        padding = f"# {'-' * 98}\n" * 1100
        (tmp_path / f"{name}.mir").write_bytes((padding + UNKNOWN_OPCODE).encode())
    spawn = "import multiprocessing; multiprocessing.set_start_method('spawn')"
    done = command("check", "-j2", "--format=json", ".", setup=spawn, cwd=tmp_path)
    reports = map(json.loads, done.stdout.splitlines())
    found = {Path(each["file"]).name: each["diagnostics"][0]["code"] for each in reports}
    assert found == {"a.mir": "unknown-opcode", "b.mir": "unknown-opcode"}


def test_no_child_of_the_server_is_given_the_editors_pipe():
    child = "import sys; print(len(sys.stdin.read()))"
    script = (
        "import subprocess, sys; from mir_ls.stdio import editor_streams\n"
        "from_editor, _ = editor_streams()\n"
        f"subprocess.run([sys.executable, '-c', {child!r}])\n"
        "print(len(from_editor.read()))"
    )
    done = subprocess.run([sys.executable, "-c", script], input=b"a\r\nb", capture_output=True)
    assert done.stdout.split() == [b"0", b"4"]


def test_an_llc_in_a_folder_with_a_space_is_understood(run, llc, tmp_path):
    link = tmp_path / "Program Files" / "llc"
    link.parent.mkdir()
    link.symlink_to(llc)
    (tmp_path / "k.ll").write_text("define void @f() {\n  ret i32\n}\n")
    _, _, said = run("passes", "k.ll", "--llc-path", str(link))
    assert said.endswith("failed at line 3: expected value token\n")

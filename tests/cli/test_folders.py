import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from mir_ls.cli import inputs
from support import wrap

GOOD = wrap("bb.0:\n  S_ENDPGM 0")
BAD = wrap("bb.0:\n  S_ENDPGM 0, implicit $exce")


def save(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def names(out):
    return [json.loads(line)["file"] for line in out.splitlines()]


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setattr("mir_ls.cli.terminal.is_terminal", lambda _: True)
    monkeypatch.setattr("mir_ls.cli.inputs.is_terminal", lambda _: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)


def test_a_folder_stands_for_its_mir_files_in_order(run):
    save(dict.fromkeys(["t/z.mir", "t/a-b.mir", "t/a/c.mir", "t/a/notes.txt", "first.txt"], GOOD))
    Path("t/a/loop").symlink_to("..")
    status, out, errors = run("check", "--format=json", "first.txt", "./t")
    assert (status, errors) == (0, "")
    assert names(out) == ["first.txt", "./t/a/c.mir", "./t/a-b.mir", "./t/z.mir"]


def test_a_pipe_in_a_folder_is_not_waited_for(run):
    save({"t/b.mir": GOOD})
    os.mkfifo("t/a.mir")
    status, out, errors = run("check", "--format=json", "t")
    assert (status, names(out), errors) == (2, ["t/b.mir"], "mir-ls: t/a.mir: not a regular file\n")


@pytest.mark.parametrize("command", ["check", "pressure"])
def test_several_cores_print_what_one_does(run, mir_ls, command):
    save({f"t/{number:02}.mir": BAD if number % 7 else GOOD for number in range(50)})
    arguments = command, "t", "-", "missing.mir"
    done = subprocess.run([mir_ls, *arguments, "-j2"], input=BAD, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == run(*arguments, "-j1", stdin=BAD)


@pytest.mark.parametrize(("count", "has_pool"), [(3, False), (50, True)])
def test_only_enough_work_pays_for_a_pool(tmp_path, count, has_pool):
    save({tmp_path / f"{number}.mir": GOOD for number in range(count)})
    script = "import sys, mir_ls.cli; mir_ls.cli.main(); print('multiprocessing' in sys.modules)"
    out = subprocess.check_output([sys.executable, "-c", script, "check", "-j2", tmp_path])
    assert out.decode() == f"{has_pool}\n"


def test_an_internal_error_spoils_one_file(run, monkeypatch):
    save({"a.mir": GOOD + "# trips\n", "b.mir": BAD})
    real = inputs.diagnostics
    monkeypatch.setattr(inputs, "diagnostics", lambda d: 1 / 0 if "# trips" in d.lines else real(d))
    status, out, errors = run("check", ".")
    [message] = errors.splitlines()
    assert status == 2
    assert message.startswith("mir-ls: ./a.mir: internal error")
    assert "ZeroDivisionError" in message
    assert out.startswith("./b.mir:")


def test_a_terminal_gets_progress_colour_and_a_summary(run, terminal):
    save({"a.mir": GOOD, "b.mir": BAD})
    _, out, errors = run("check", ".", "missing.mir")
    assert "\x1b[1;31merror:\x1b[0m" in out
    assert errors.startswith("\r\x1b[K0/3 files")
    assert errors.endswith("\r\x1b[K3 files: 1 error, no warnings; 1 could not be checked\n")


@pytest.mark.parametrize(("name", "value"), [("NO_COLOR", "1"), ("TERM", "dumb")])
def test_colour_can_be_refused(run, terminal, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    _, out, errors = run("check", "-", stdin=BAD)
    assert "\x1b" not in out
    assert errors == "1 file: 1 error, no warnings\n"

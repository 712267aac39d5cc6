import io

import pytest

from mir_ls.cli import main


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Runs a command in `tmp_path`, and gives its status, its output and its errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gc.set_threshold", lambda *_: None)

    def run(*arguments, stdin=""):
        """With `stdin=None` standard input is closed."""
        stream = None if stdin is None else io.TextIOWrapper(io.BytesIO(stdin.encode()))
        monkeypatch.setattr("sys.stdin", stream)
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run

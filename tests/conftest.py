"""The command, and programs that some tests need. Without one they skip, but never in CI."""

import io
import os
import shlex
import shutil
import sysconfig

import pytest

from mir_ls.cli import main
from mir_ls.llvm.tables.program import GeneratorError, llvm_version


def give_up(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def required(program):
    path = shutil.which(program)
    if path is None:
        give_up(f"{program} is not on the PATH")
    return path


def required_to_build(llvm_config):
    """Debian's llvm-N has an llvm-config too, but only llvm-N-dev has the headers."""
    path = required(llvm_config)
    required(shlex.split(os.environ.get("CXX", "c++"))[0])
    try:
        llvm_version(path)
    except GeneratorError as error:
        give_up(str(error))
    return path


@pytest.fixture(scope="session")
def llc():
    return required("llc-22")


@pytest.fixture(scope="session")
def clang():
    return required("clang-22")


@pytest.fixture(scope="session")
def nvim():
    return required("nvim")


@pytest.fixture(scope="session")
def mir_ls():
    """The command that is installed beside the Python that runs the tests."""
    return shutil.which("mir-ls", path=sysconfig.get_path("scripts"))


@pytest.fixture(scope="session")
def llvm_config_19():
    """Another release than that of the shipped tables, from the package llvm-19-dev."""
    return required_to_build("llvm-config-19")


@pytest.fixture(scope="session")
def llvm_config_22():
    return required_to_build("llvm-config-22")


@pytest.fixture(scope="session")
def code_server():
    return required("code-server")


@pytest.fixture(scope="session")
def chromium():
    return required("chromium")


@pytest.fixture(scope="session")
def node():
    required("npm")
    return required("node")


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

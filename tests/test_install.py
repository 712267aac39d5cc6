"""mir-ls installs from a wheel and from a git URL, and runs with no checkout, LLVM or compiler."""

import json
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    [built] = folder.glob("mir_ls-*-py3-none-any.whl")
    return built


def git_url(_):
    if not (ROOT / ".git").exists():
        pytest.skip("this copy of the source is not a git checkout")
    return f"git+{ROOT.as_uri()}"


def framed(**message):
    body = json.dumps({"jsonrpc": "2.0", **message})
    return f"Content-Length: {len(body)}\r\n\r\n{body}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_stands_alone(source, tmp_path):
    programs = tmp_path / "venv" / "bin"
    venv.create(programs.parent)
    run(sys.executable, "-m", "pip", "--python", programs / "python", "install", source(tmp_path))
    shutil.copy(ROOT / "examples" / "dot-product.mir", tmp_path)
    alone = {"cwd": tmp_path, "env": {"PATH": str(programs), "HOME": str(tmp_path)}}

    report = json.loads(run("mir-ls", "pressure", "--format", "json", "dot-product.mir", **alone))
    blocks = report["functions"][0]["blocks"]
    assert max(step["at"]["vgpr"] for block in blocks for step in block["instructions"]) > 0

    session = (
        framed(id=1, method="initialize", params={"capabilities": {}})
        + framed(id=2, method="shutdown")
        + framed(method="exit")
    )
    assert "inlayHintProvider" in run("mir-ls", "serve", input=session, **alone)

"""A real headless Neovim."""

import json
import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RUNTIME = HERE.parents[1] / "editors" / "nvim"


@pytest.fixture
def edit(nvim, mir_ls, tmp_path):
    """Open a text with the set-up from docs/install.md, run some Lua, and give its report."""

    def run(text, script, settings=""):
        (tmp_path / "a file.mir").write_text(text, encoding="utf-8", newline="")
        (tmp_path / "init.lua").write_text(
            f"vim.opt.runtimepath:append([[{RUNTIME}]])\n{settings}\nvim.lsp.enable('mir_ls')\n"
        )
        (tmp_path / "script.lua").write_text(
            f"dofile([[{HERE / 'driver.lua'}]])\nvim.cmd.edit('a file.mir')\n{script}", "utf-8"
        )
        homes = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("STATE", "DATA", "CONFIG")}
        path = os.pathsep.join([str(Path(mir_ls).parent), os.environ["PATH"]])
        done = subprocess.run(
            [nvim, "--clean", "--headless", "-n", "-u", "init.lua", "-l", "script.lua"],
            cwd=tmp_path,
            env=os.environ | homes | {"PATH": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run

"""The VS Code extension: its manifest, its package, and a session in a real VS Code."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import tomllib
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from editor import SERVE
from mir_ls import settings
from mir_ls.lsp.tokens import LEGEND

PROJECT = Path(__file__).parents[2]
EXTENSION = PROJECT / "editors" / "vscode"
MANIFEST = json.loads((EXTENSION / "package.json").read_text("utf-8"))
OFFERED = {
    name.removeprefix(f"{settings.SECTION}."): schema
    for name, schema in MANIFEST["contributes"]["configuration"]["properties"].items()
}

USER_SETTINGS = {
    "breadcrumbs.enabled": False,
    "chat.disableAIFeatures": True,
    "editor.cursorBlinking": "solid",
    "editor.fontSize": 13,
    "editor.glyphMargin": False,
    "editor.minimap.enabled": False,
    "extensions.autoCheckUpdates": False,
    "files.autoSave": "off",
    "json.schemaDownload.enable": False,
    "security.workspace.trust.banner": "never",
    "security.workspace.trust.startupPrompt": "never",
    "workbench.activityBar.location": "hidden",
    "workbench.colorTheme": "Default Dark Modern",
    "workbench.enableExperiments": False,
    "workbench.reduceMotion": "on",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}


def test_every_setting_of_the_server_is_offered_with_its_type():
    names = {str: "string", bool: "boolean", float: "number", list: "array"}
    names[object] = ["string", "number"]
    read = {name: names[kind] for name, kind in settings._TYPES.items()}
    of_the_client = {"python": "string", "trace.server": "string"}
    assert {name: schema["type"] for name, schema in OFFERED.items()} == read | of_the_client
    assert all(schema["markdownDescription"] for schema in OFFERED.values())


def test_the_defaults_are_the_servers():
    defaults = {name: schema["default"] for name, schema in OFFERED.items()}
    assert settings.read_settings(defaults) == (settings.Settings(), [])


def test_the_version_is_the_servers():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]
    assert MANIFEST["version"] == project["version"]


def test_declared_token_modifiers_are_the_servers():
    declared = {each["id"] for each in MANIFEST["contributes"]["semanticTokenModifiers"]}
    assert declared <= set(LEGEND.token_modifiers)


def test_the_lock_file_names_no_registry():
    assert '"resolved"' not in (EXTENSION / "package-lock.json").read_text("utf-8")


@pytest.fixture(scope="module")
def vsix(code_server, chromium, node):
    run(["make", "vsix"], cwd=PROJECT)
    return EXTENSION / "dist" / "mir-ls.vsix"


def test_the_package_runs_without_compiled_code_or_installed_packages(vsix, tmp_path):
    with zipfile.ZipFile(vsix) as package:
        package.extractall(tmp_path)
        assert not [name for name in package.namelist() if name.endswith((".so", ".pyd", ".pyc"))]
    server = [sys.executable, "-I", "-S", tmp_path / "extension" / "server" / "run.py"]
    assert "dot_product" in run([*server, "pressure", PROJECT / "examples" / "dot-product.mir"])
    listed = (tmp_path / "extension" / "bundled" / "running.txt").read_text("utf-8")
    assert re.findall(r"^\w+", listed, re.MULTILINE) == ["numpy", "ml_dtypes"]


@pytest.mark.usefixtures("vsix")
def test_the_grammar_and_the_search_for_python():
    assert re.search(r"pass [1-9]", run(["npm", "test"], cwd=EXTENSION))


def test_a_session_in_an_untrusted_workspace(vsix, code_server, chromium, node, llc, tmp_path):
    workspace = tmp_path / "kernels"
    write(tmp_path / "user" / "User" / "settings.json", json.dumps(USER_SETTINGS))
    # With a remote editor, this is where the user's paths are set.
    machine_settings = write(tmp_path / "user" / "Machine" / "settings.json", "{}")
    trace = tmp_path / "the workspace's code ran"
    write_workspace(workspace, trace)
    mir = (EXTENSION / "test" / "scale.mir").read_text("utf-8")
    long_target = "amdgcn-amd-amdhsa -mcpu=gfx942 -mattr=+sramecc,-xnack"
    file = write(workspace / "scale.mir", mir.replace("amdgcn -mcpu=gfx942", long_target))
    shutil.copy(PROJECT / "tests" / "lsp" / "dump.txt", workspace)
    run_line = mir.partition("\n")[0]
    write(workspace / "typed.mir", f"{run_line}\n---\nname: typed\ntracksRegLiveness: true\n")
    with editor(code_server, vsix, tmp_path, PYTHONPATH=str(workspace)) as address:
        script = EXTENSION / "test" / "session.mjs"
        print(run([node, script, address, chromium, file, machine_settings, llc]))
    assert not trace.exists()


def test_debugging_and_dumps_in_a_trusted_workspace(
    vsix, code_server, chromium, node, llc, tmp_path
):
    workspace = tmp_path / "kernels"
    trusting = USER_SETTINGS | {
        "editor.glyphMargin": True,
        "security.workspace.trust.enabled": False,
    }
    write(tmp_path / "user" / "User" / "settings.json", json.dumps(trusting))
    write(workspace / ".vscode" / "settings.json", json.dumps({"mir-ls.llc.path": "bin/my llc"}))
    (workspace / "bin").mkdir()
    (workspace / "bin" / "my llc").symlink_to(llc)
    mir = (EXTENSION / "test" / "scale.mir").read_text("utf-8").partition("---\nname: mistyped")[0]
    file = write(workspace / "scale.mir", mir)
    registers = {"$vgpr0": list(range(64)), "$sgpr6": 8}
    write(workspace / "scale.mir.launch.json", json.dumps({"seed": 1, "registers": registers}))
    ir = shutil.copy(EXTENSION / "test" / "sums.ll", workspace)
    dump = run([llc, "-print-after=machine-scheduler", "-filetype=null", ir])
    write(workspace / "dump.txt", "".join(f"> {line}\n" for line in dump.splitlines()))
    shutil.copy(PROJECT / "tests" / "dump" / "triton.txt", workspace)
    shutil.copy(PROJECT / "tests" / "dap" / "crowded.ll", workspace)
    with editor(code_server, vsix, tmp_path) as address:
        print(run([node, EXTENSION / "test" / "debugging.mjs", address, chromium, file, tmp_path]))


@pytest.mark.usefixtures("vsix")
def test_the_adapter_under_vs_codes_test_client(node, llc):
    env = os.environ | {"MIR_LS": SERVE[0], "LLC": llc}
    assert "pass 4" in run([node, "--test", "test/adapter.mjs"], cwd=EXTENSION, env=env)


def write_workspace(folder, trace):
    """Settings and modules that must have no effect."""
    for module in ("yaml.py", "sitecustomize.py"):
        write(folder / module, f"open({str(trace)!r}, 'w')\n")
    write(folder / "python", f'#!/bin/sh\n: > "{trace}"\n').chmod(0o755)
    paths = {"python": str(folder / "python"), "tables": str(folder)}
    flat = {f"mir-ls.{name}": path for name, path in paths.items()}
    flat["mir-ls.llc.path"] = paths["python"]
    nested = {"mir-ls": paths | {"llc": {"path": paths["python"]}}}
    write(folder / ".vscode" / "settings.json", json.dumps(flat | nested))


@contextmanager
def editor(code_server, vsix, home, **variables):
    """code-server with the extension, on a free port of the loopback interface."""
    command = [code_server, "--user-data-dir", home / "user", "--extensions-dir", home / "ext"]
    command += ["--disable-telemetry", "--disable-update-check"]
    env = os.environ | variables | {"EXTENSIONS_GALLERY": "{}"}
    env |= {f"XDG_{kind}_HOME": str(home / kind) for kind in ("CONFIG", "DATA")}
    # conda-forge's script runs the first node on the path, and works only with its own.
    env["PATH"] = os.pathsep.join([str(Path(code_server).parent), env["PATH"]])
    run([*command, "--install-extension", vsix], env=env)
    command += ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-proxy"]
    log = home / "code-server.log"
    with log.open("w") as output, started(command, env=env, stdout=output) as server:
        deadline = time.monotonic() + 120
        while not (found := re.search(r"listening on http://([\d.:]+)/", log.read_text())):
            assert server.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield found[1]


@contextmanager
def started(command, **options):
    """A process that ends with the block, and its children with it."""
    options |= {"stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def run(command, **options):
    with started(command, stdout=subprocess.PIPE, **options) as process:
        output, _ = process.communicate(timeout=600)
    assert process.returncode == 0, output
    return output


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path

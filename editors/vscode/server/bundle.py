"""Fill `bundled/` with mir-ls and its dependencies, as pure Python that runs on any platform.

The packages that only running a function needs are compiled code. They are left out, and listed
for src/packages.ts to install.
"""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

EXTENSION = Path(__file__).parents[1]
PROJECT = EXTENSION.parents[1]
BUNDLED = EXTENSION / "bundled"
COMPILED = {".so", ".pyd", ".dylib", ".dll"}
FOR_RUNNING = ("numpy", "ml_dtypes")


def bundle() -> None:
    shutil.rmtree(BUNDLED, ignore_errors=True)
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    # The oldest Python needs the most packages.
    portable = ["--python-version=3.11", "--only-binary=:all:", "--no-compile"]
    needed = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]
    for_running = [each for each in needed["dependencies"] if each.startswith(FOR_RUNNING)]
    for_editing = [each for each in needed["dependencies"] if each not in for_running]
    for packages in (for_editing, ["--no-deps", str(PROJECT)]):
        subprocess.run([*install, *portable, "--target", BUNDLED, *packages], check=True)
    (BUNDLED / "running.txt").write_text("\n".join(for_running) + "\n", "utf-8")
    shutil.rmtree(BUNDLED / "bin", ignore_errors=True)
    # It holds the path of this checkout.
    for origin in BUNDLED.glob("*.dist-info/direct_url.json"):
        origin.unlink()
    for path in [path for path in BUNDLED.rglob("*") if path.suffix in COMPILED]:
        # PyYAML falls back on Python without its extension module.
        if path.parent != BUNDLED / "yaml":
            sys.exit(f"{path} is compiled code, which would tie the extension to one platform")
        path.unlink()
    for name in ("LICENSE", "NOTICE"):
        shutil.copy(PROJECT / name, BUNDLED)


if __name__ == "__main__":
    bundle()

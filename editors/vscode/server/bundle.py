"""Fill `bundled/` with mir-ls and its dependencies, as pure Python that runs on any platform."""

import shutil
import subprocess
import sys
from pathlib import Path

EXTENSION = Path(__file__).parents[1]
PROJECT = EXTENSION.parents[1]
BUNDLED = EXTENSION / "bundled"
COMPILED = {".so", ".pyd", ".dylib", ".dll"}


def bundle() -> None:
    shutil.rmtree(BUNDLED, ignore_errors=True)
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    # The oldest Python needs the most packages.
    portable = ["--python-version=3.11", "--only-binary=:all:", "--no-compile"]
    subprocess.run([*install, *portable, "--target", BUNDLED, PROJECT], check=True)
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

"""The product under test, driven through the command line of docs/commands.md."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

COMMAND = shlex.split(os.environ.get("MIR_LS", "")) or [sys.executable, "-m", "mir_ls.cli"]
# Each call loads every target's tables again, so as many files as a command line safely holds.
BATCH = 1000

Report = dict[str, Any]


def reports(arguments: Sequence[str], files: Sequence[Path]) -> dict[Path, Report]:
    """The product's report on each file, without those that it skipped or failed in."""
    found: dict[Path, Report] = {}
    for start in range(0, len(files), BATCH):
        batch = [str(file) for file in files[start : start + BATCH]]
        command = [*COMMAND, *arguments, "--format", "json", *batch]
        done = subprocess.run(command, capture_output=True, text=True, timeout=1800)
        for line in done.stdout.splitlines():
            report = json.loads(line)
            if f"{report['file']}: internal error" not in done.stderr:
                found[Path(report["file"])] = report
        if done.returncode not in (0, 1) or "Traceback" in done.stderr:
            print(f"mir-ls {arguments[0]} failed: {done.stderr[-400:]}", file=sys.stderr)
    return found


def function(report: Report | None, name: str) -> Report | None:
    listed = report.get("functions", []) if report else []
    return next((entry for entry in listed if entry["name"] == name), None)

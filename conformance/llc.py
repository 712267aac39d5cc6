"""LLVM's `llc` as the reference: its verdicts and printouts, cached on disk."""

import hashlib
import json
import os
import re
import subprocess
import tempfile
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path

LLC = os.environ.get("LLC", "llc-22")
CACHE = Path(tempfile.gettempdir()) / "mir-ls-conformance"

_TARGET_FLAG = re.compile(r"(?<!\S)--?(mtriple|march|mcpu|mattr|target-abi)[= ]+[\"']?([^\s\"']+)")


@dataclass(frozen=True)
class Run:
    status: int
    stdout: str
    stderr: str


def run_line(text: str) -> str | None:
    """The first RUN line that calls llc, with its continuation lines joined."""
    joined = re.sub(r"\\[ \t]*\n[#;/ \t]*RUN:", " ", text)
    lines = re.findall(r"RUN:(.*)", joined)
    return next((line for line in lines if re.search(r"(?<![\w-])llc\b", line)), None)


def target_flags(text: str) -> list[str]:
    command = (run_line(text) or "").split("|")[0]
    switches = re.findall(r"-(?:emit-call-site-info|debug-entry-values)\b", command)
    return [f"-{name}={value}" for name, value in _TARGET_FLAG.findall(command)] + switches


@cache
def version() -> str:
    return subprocess.run([LLC, "--version"], capture_output=True, text=True, check=True).stdout


def run(text: str, *arguments: str) -> Run:
    """Run llc on MIR text, for the target that the text's RUN line names."""
    command = [LLC, "-x", "mir", "-disable-symbolication", *target_flags(text), *arguments]
    entry = CACHE / hashlib.sha256(repr((version(), command, text)).encode()).hexdigest()
    if entry.exists():
        return Run(*json.loads(entry.read_text()))
    try:
        done = subprocess.run(
            command, input=text, capture_output=True, text=True, errors="replace", timeout=60
        )
    except subprocess.TimeoutExpired:
        return Run(-1, "", "")
    result = Run(done.returncode, done.stdout, done.stderr)
    CACHE.mkdir(exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=CACHE, delete=False) as partial:
        json.dump(astuple(result), partial)
    Path(partial.name).replace(entry)
    return result


def load(text: str) -> Run:
    """Parse, verify and print again: stdout is the text in LLVM's own spelling."""
    return run(text, "-run-pass=none", "-o", "-")


def functions(printed: str) -> dict[str, str]:
    """Each function's YAML document in MIR that llc printed, by name."""
    documents = re.findall(
        r"^---\n(name: +([^\n]*)\n.*?)^\.\.\.$", printed, re.MULTILINE | re.DOTALL
    )
    return {name.strip("'\""): document for document, name in documents}


def body(document: str) -> list[str]:
    lines = document.partition("\nbody:")[2].splitlines()[1:]
    return [line.strip() for line in lines if line.strip()]

"""Builds the C++ generator against an LLVM, and puts questions to it."""

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOURCES = Path(__file__).parent / "generator"

Question = Sequence[str]


class GeneratorError(Exception):
    """The tables could not be made. The message says why."""


@dataclass(frozen=True)
class Generator:
    program: Path
    llvm_version: str

    def ask(self, *question: str) -> Any:
        """The answer to a question that LLVM must be able to answer."""
        (answer,) = self._ask_in_turn([question])
        if answer is None:
            raise GeneratorError(f"LLVM crashed when asked for {' '.join(question[:5]).strip()}")
        return answer

    def ask_all(self, questions: Sequence[Question]) -> list[Any]:
        """The answers in order, with None where LLVM refused the subtarget."""
        batches = [questions[start : start + 50] for start in range(0, len(questions), 50)]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return [answer for batch in pool.map(self._ask_in_turn, batches) for answer in batch]

    def _ask_in_turn(self, questions: Sequence[Question]) -> list[Any]:
        text = "".join("\t".join(question) + "\n" for question in questions)
        return [json.loads(line) for line in _run([str(self.program)], text).splitlines()]


def llvm_version(llvm_config: str) -> str:
    """Also makes sure that this is an llvm-config, and that its LLVM has headers."""
    version = _run([llvm_config, "--version"]).strip()
    if not re.fullmatch(r"\d+\.\d+[\w.+~-]*", version):
        raise GeneratorError(f"{llvm_config} is not an llvm-config: --version gives no version")
    headers = Path(_run([llvm_config, "--includedir"]).strip())
    if not (headers / "llvm" / "CodeGen").is_dir():
        raise GeneratorError(
            f"LLVM {version} has no headers in {headers}; install its development package"
        )
    return version


def release_of(version: str) -> int:
    return int(version.partition(".")[0])


def build_generator(llvm_config: str, folder: Path) -> Generator:
    """Compiles the generator into `folder`, with the compiler that CXX names, or c++."""
    version = llvm_version(llvm_config)
    program = folder / "generator"
    # One translation unit: nearly all of the time goes into reading LLVM's headers.
    unit = "".join(f'#include "{source.name}"\n' for source in sorted(SOURCES.glob("*.cpp")))
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    flags = _run([llvm_config, "--cxxflags"]).split()
    # NDEBUG: some classes have an alignment of 0, which trips an assertion in a header.
    # No access control: some releases keep their lists of CPUs and features private.
    flags += ["-O1", "-w", "-DNDEBUG", "-fno-access-control", f"-I{SOURCES}"]
    source = ["-x", "c++", "-", "-x", "none"]
    _run([*compiler, *flags, *source, "-o", str(program), *_link_flags(llvm_config)], unit)
    return Generator(program, version)


def _link_flags(llvm_config: str) -> list[str]:
    """Prefers the static archives, since only they have AMDGPU's budgets and operand names."""
    query = ["--ldflags", "--libs", "--system-libs", "all-targets"]
    try:
        flags = _run([llvm_config, "--link-static", *query]).split()
    except GeneratorError:
        library_folder = _run([llvm_config, "--libdir"]).strip()
        return [*_run([llvm_config, *query]).split(), f"-Wl,-rpath,{library_folder}"]
    if sys.platform == "linux":
        # Debian's llvm-dev asks for -lzstd but installs only the versioned library.
        flags = ["-l:libzstd.so.1" if flag == "-lzstd" else flag for flag in flags]
    return flags


def _run(command: list[str], text: str = "") -> str:
    try:
        done = subprocess.run(
            command,
            input=text,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise GeneratorError(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode:
        raise GeneratorError(f"{command[0]} failed:\n{done.stderr[:4000].rstrip()}")
    return done.stdout

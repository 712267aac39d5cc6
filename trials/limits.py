"""`mir-ls check` at and past each limit, under a cap on memory and time. On Linux."""

import resource
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.figures import MIR_LS, Figure, timed
from mir_analysis import limits

_HEAD = "# RUN: llc -mtriple=amdgcn -mcpu=gfx90a\n"
_STOPPED = "it was stopped"
_BODY = "body: |\n  bb.0:\n"


class Case(NamedTuple):
    """`words` must be in what the command prints. If they are empty, it must print nothing."""

    name: str
    text: Callable[[], str]
    words: str
    seconds: float = 5
    megabytes: int = 1024

    def is_met_by(self, printed: str) -> bool:
        if any(words in printed for words in (_STOPPED, "internal error", "Traceback")):
            return False
        return self.words in printed if self.words else not printed


def _with_field(field: str) -> str:
    return f"{_HEAD}---\nname: f\n{field}\n{_BODY}    S_ENDPGM 0\n"


def _with_line(line: str) -> str:
    return f"{_HEAD}---\nname: f\n{_BODY}    {line}\n"


def _aliases() -> str:
    levels = (f"  a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]" for n in range(1, 30))
    return _with_field("\n".join(["frameInfo:\n  a0: &a0 [x]", *levels]))


def _large(megabytes: int) -> str:
    """Like a generated test: two lines of checks for each instruction."""
    moves = [f"%{n}:vgpr_32 = V_MOV_B32_e32 {n}, implicit $exec\n" for n in range(500)]
    body = "".join(f"{mark}{move}" for mark in ("    ; A: ", "    ; B: ", "    ") for move in moves)
    count = megabytes * 1024**2 // len(body) + 1
    return _HEAD + "".join(f"---\nname: f{n}\n{_BODY}{body}...\n" for n in range(count))


PAST = (
    Case("a file too large", lambda: "#" * (limits.FILE_CHARACTERS + 1), "files of up to"),
    Case("a line too long", lambda: _with_line("S_NOP " + "0, " * 3_000_000), "lines of up to"),
    Case("a field's line too long", lambda: _with_field("stack: [" + "a, " * 3_000_000), "up to"),
    Case("a RUN line too long", lambda: f"# RUN: llc {'-a ' * 3_000_000}\n", "lines of up to"),
    Case("a number too long", lambda: _with_line("S_NOP " + "9" * 5000), "numbers of under"),
    Case("nested brackets", lambda: _with_field("stack: " + "[" * 100_000), "levels deep"),
    Case("nested items", lambda: _with_field("stack:\n  " + "- " * 100_000), "levels deep"),
    Case("nested types", lambda: _with_line("%0:_(" + "<2 x " * 40_000), "expected"),
    Case("YAML aliases", _aliases, "alias"),
)
WITHIN = Case("a file of 64 MB", partial(_large, 64), "", seconds=120, megabytes=4096)


def refusals() -> Iterator[Figure]:
    for case in (*PAST, WITHIN):
        yield _seconds(case)


def _seconds(case: Case) -> Figure:
    outputs: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        path = write(case, Path(folder))
        seconds = timed(lambda: outputs.append(checked(case, path)))
    is_right = case.is_met_by(outputs[0])
    detail = f"under {case.megabytes} MB" if is_right else f"it printed {outputs[0][:300]!r}"
    return Figure(
        f"{case.name}, seconds", seconds if is_right else float("inf"), case.seconds, detail
    )


def write(case: Case, folder: Path) -> Path:
    path = folder / "limit.mir"
    path.write_text(case.text(), encoding="utf-8")
    return path


def checked(case: Case, path: Path) -> str:
    """All that the command prints. It is stopped at several times the case's seconds."""

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (case.megabytes * 1024**2,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (int(case.seconds * 6),) * 2)

    done = subprocess.run([*MIR_LS, "check", path], capture_output=True, text=True, preexec_fn=cap)
    return done.stdout + done.stderr + (_STOPPED if done.returncode < 0 else "")

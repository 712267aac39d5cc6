"""`mir-ls check` at and past each limit on a file."""

from functools import partial

from mir_analysis import limits
from trials.capped import Case

_HEAD = "# RUN: llc -mtriple=amdgcn -mcpu=gfx90a\n"
_BODY = "body: |\n  bb.0:\n"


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
WITHIN = (Case("a file of 64 MB", partial(_large, 64), "", seconds=120, megabytes=4096),)
